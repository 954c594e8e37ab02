# Generated from charts/rayberth by `make manifests`.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rayberth-webhook
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: webhook
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rayberth-webhook
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
  # It patches one only to give a RayService's cluster its group labels back.
  - {apiGroups: [ray.io], resources: [rayclusters], verbs: [get, list, watch, patch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [zz-rayberth]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rayberth-webhook}
subjects:
  - {kind: ServiceAccount, name: rayberth-webhook, namespace: "rayberth"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rayberth-webhook
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: webhook
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [rayberth-webhook-tls], verbs: [get, update]}
  # To replace that Secret if it is deleted. Kubernetes cannot limit creation by name.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rayberth-webhook
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rayberth-webhook}
subjects:
  - {kind: ServiceAccount, name: rayberth-webhook, namespace: "rayberth"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rayberth-scheduler
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: scheduler
---
# What the extender needs beyond kube-scheduler's own roles, which Kubernetes keeps up with each version and
# with the API server's feature gates.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rayberth-scheduler
rules:
  - {apiGroups: [ray.io], resources: [rayclusters, rayjobs], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [list, watch]}
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, resourceclaims, resourceclaimtemplates, deviceclasses, devicetaintrules]
    verbs: [list, watch]
  # To lift its scheduling gate, to have a pod tolerate a node that is closed for it, and to keep a Job from
  # counting an evicted pod as failed.
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-kube-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: "rayberth"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "rayberth-scheduler"}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: "rayberth"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-volume-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: "rayberth"}
---
# Only an Event tells Karpenter's spot interruptions from its routine work, and Events on nodes are kept here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: rayberth-node-events, namespace: default}
rules:
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rayberth-scheduler
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: scheduler
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [rayberth-scheduler], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [rayberth-history], verbs: [list, watch, patch]}
  # To replace that ConfigMap if it is deleted. Kubernetes cannot limit creation by name.
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: rayberth-node-events, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rayberth-node-events}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: "rayberth"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rayberth-scheduler
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rayberth-scheduler}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: "rayberth"}
---
# The right to close a node to other schedulers while it is being cleared, and the policy that confines it to
# that one taint. A rollback takes rights away before it stops the extender, which could then not open its nodes
# again. So Helm keeps these, and the Job rayberth-ungate deletes them after an uninstall.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rayberth-close-nodes
  annotations:
    helm.sh/resource-policy: keep
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-close-nodes
  annotations:
    helm.sh/resource-policy: keep
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rayberth-close-nodes}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: "rayberth"}
  - {kind: ServiceAccount, name: rayberth-ungate, namespace: "rayberth"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: rayberth-close-nodes
  annotations:
    helm.sh/resource-policy: keep
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
    - name: by-rayberth
      expression: >-
        request.userInfo.username in [
        'system:serviceaccount:rayberth:rayberth-scheduler',
        'system:serviceaccount:rayberth:rayberth-ungate']
  variables:
    - {name: specs, expression: "[dyn(oldObject.spec), dyn(object.spec)]"}
    - {name: metas, expression: "[dyn(oldObject.metadata), dyn(object.metadata)]"}
    - {name: taints, expression: "variables.specs.map(s, has(s.taints) ? s.taints : [])"}
  validations:
    - message: rayberth may change no taint but rayberth.io/clearing
      expression: >-
        variables.taints[0].filter(t, t.key != 'rayberth.io/clearing') ==
        variables.taints[1].filter(t, t.key != 'rayberth.io/clearing')
    - message: the effect of rayberth.io/clearing must be NoSchedule
      expression: variables.taints[1].all(t, t.key != 'rayberth.io/clearing' || t.effect == 'NoSchedule')
    - message: rayberth may change nothing in a node's spec but its taint
      expression: >-
        variables.specs.all(a, variables.specs.all(b, a.all(k, k == 'taints' || (k in b && a[k] == b[k]))))
    - message: rayberth may not change a node's metadata
      expression: >-
        variables.metas.all(a, variables.metas.all(b,
        ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(k, !(k in a) || (k in b && a[k] == b[k]))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: rayberth-close-nodes
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: rayberth-close-nodes
  validationActions: [Deny]
---
# The right to requeue a RayJob or a Job and to note how long a job has waited, and the policy that confines it to that.
# Helm keeps these as it keeps rayberth-close-nodes, so that an extender that stops can still resume its jobs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rayberth-requeue
  annotations:
    helm.sh/resource-policy: keep
rules:
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: [get, list, patch]}
  - {apiGroups: [ray.io], resources: [rayclusters], verbs: [patch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-requeue
  annotations:
    helm.sh/resource-policy: keep
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rayberth-requeue}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: "rayberth"}
  - {kind: ServiceAccount, name: rayberth-ungate, namespace: "rayberth"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: rayberth-requeue
  annotations:
    helm.sh/resource-policy: keep
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [UPDATE], resources: [rayjobs, rayclusters]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [jobs]}
  matchConditions:
    - name: by-rayberth
      expression: >-
        request.userInfo.username in [
        'system:serviceaccount:rayberth:rayberth-scheduler',
        'system:serviceaccount:rayberth:rayberth-ungate']
  variables:
    - {name: specs, expression: "[dyn(oldObject), dyn(object)].map(o, has(o.spec) ? o.spec : {})"}
    - {name: metas, expression: "[dyn(oldObject.metadata), dyn(object.metadata)]"}
    - {name: notes, expression: "variables.metas.map(m, has(m.annotations) ? m.annotations : {})"}
  validations:
    - message: rayberth may change nothing in a spec but a RayJob's suspend, or a Job's
      expression: >-
        variables.specs.all(a, variables.specs.all(b, a.all(k,
        (k == 'suspend' && request.kind.kind != 'RayCluster') || (k in b && a[k] == b[k]))))
    - message: rayberth may change no annotation but its own
      expression: >-
        variables.notes.all(a, variables.notes.all(b, a.all(k,
        k.startsWith('status.rayberth.io/') || (k in b && a[k] == b[k]))))
    - message: rayberth may not change a job's other metadata
      expression: >-
        variables.metas.all(a, variables.metas.all(b,
        ['labels', 'finalizers', 'ownerReferences'].all(k, !(k in a) || (k in b && a[k] == b[k]))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: rayberth-requeue
  annotations:
    helm.sh/resource-policy: keep
spec:
  policyName: rayberth-requeue
  validationActions: [Deny]
---
# The highest priority that is not the system's, whose classes GKE allows outside kube-system only with a quota.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: rayberth
value: 1000000000
preemptionPolicy: Never
description: For rayberth's own servers. No workload preempts them, and they preempt none.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rayberth-config
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: config
data:
  config.yaml: |
    {}
  scheduler-config.yaml: |
    # A second kube-scheduler, with `rayberth extender` beside it on loopback.
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    leaderElection:
      leaderElect: true
      resourceNamespace: "rayberth"
      resourceName: rayberth-scheduler
    clientConnection:
      qps: 200
      burst: 400
    profiles:
      # Sees every node, as a rule that only the extender knows requires.
      - schedulerName: "rayberth"
        percentageOfNodesToScore: 100
        plugins: &plugins
          # Each rank outweighs all below it together. First come a pod's own preferences, 400 points for the least
          # of them. Then the extender's choice, 200 points. Last is the emptiest node (LeastAllocated), at most 100
          # points, which decides for a pod that is not packed.
          score:
            disabled:
              - name: NodeResourcesBalancedAllocation
              - name: ImageLocality
            enabled:
              - {name: TaintToleration, weight: 2000}
              - {name: NodeAffinity, weight: 400}
              - {name: InterPodAffinity, weight: 400}
              - {name: PodTopologySpread, weight: 400}
              - {name: NodeResourcesFit, weight: 1}
        pluginConfig:
          - &no-default-spread
            name: PodTopologySpread
            args: {defaultingType: List}
          - name: DefaultPreemption
            args: {minCandidateNodesPercentage: 100}
      # Looks at only a sample of the nodes, which is several times cheaper on a large cluster.
      - schedulerName: rayberth-sampled
        percentageOfNodesToScore: 3
        plugins: *plugins
        pluginConfig:
          - *no-default-spread
    extenders:
      - urlPrefix: http://127.0.0.1:8888
        filterVerb: filter
        prioritizeVerb: prioritize
        preemptVerb: preempt
        weight: 2
        nodeCacheCapable: true
        httpTimeout: 10s
      # A gang's bind requests stay open until all its members have arrived.
      - urlPrefix: http://127.0.0.1:8888
        bindVerb: bind
        nodeCacheCapable: true
        httpTimeout: 90s
---
# The extender fills it. An upgrade leaves what it holds, since the chart sets no data.
apiVersion: v1
kind: ConfigMap
metadata:
  name: rayberth-history
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: history
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rayberth-webhook
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: webhook
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: rayberth
      app.kubernetes.io/component: webhook
---
# The replicas fill this in. It is here so that uninstalling removes it.
apiVersion: v1
kind: Secret
metadata:
  name: rayberth-webhook-tls
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: webhook-tls
---
apiVersion: v1
kind: Service
metadata:
  name: rayberth-webhook
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: webhook
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rayberth-webhook
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: webhook
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: rayberth
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/name: rayberth
      annotations:
        checksum/config: 28d1f2772d51b0a661c0ec25c16f5965ec6ae5413abc5c6a904755abb56d980c
        prometheus.io/port: "8080"
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: rayberth-webhook
      securityContext: {"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}}
      priorityClassName: rayberth
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: rayberth
              app.kubernetes.io/component: webhook
      containers:
        - name: webhook
          image: "rayberth:0.2.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - webhook
            - --config=/etc/rayberth/config.yaml
            - --log-level=info
            - --listen=:8443
            - --metrics-listen=:8080
            - --shutdown-delay=10
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {"limits":{"memory":"256Mi"},"requests":{"cpu":"50m","memory":"64Mi"}}
          volumeMounts:
            - {name: config, mountPath: /etc/rayberth, readOnly: true}
      volumes:
        - {name: config, configMap: {name: rayberth-config}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rayberth-scheduler
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: scheduler
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: rayberth
      app.kubernetes.io/component: scheduler
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rayberth-scheduler
  namespace: "rayberth"
  labels:
    app.kubernetes.io/name: rayberth
    app.kubernetes.io/component: scheduler
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: rayberth
      app.kubernetes.io/component: scheduler
  template:
    metadata:
      labels:
        app.kubernetes.io/component: scheduler
        app.kubernetes.io/name: rayberth
      annotations:
        checksum/config: 28d1f2772d51b0a661c0ec25c16f5965ec6ae5413abc5c6a904755abb56d980c
        prometheus.io/port: "8080"
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: rayberth-scheduler
      securityContext: {"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}}
      priorityClassName: rayberth
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: rayberth
              app.kubernetes.io/component: scheduler
      # As a sidecar, the extender starts before kube-scheduler and stops after it.
      initContainers:
        - name: extender
          restartPolicy: Always
          image: "rayberth:0.2.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - extender
            - --config=/etc/rayberth/config.yaml
            - --log-level=info
            - --metrics-listen=:8080
            - --lease=rayberth/rayberth-scheduler
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: 8080}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 8080}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {"limits":{"memory":"1Gi"},"requests":{"cpu":"50m","memory":"128Mi"}}
          volumeMounts:
            - {name: config, mountPath: /etc/rayberth, readOnly: true}
      containers:
        - name: kube-scheduler
          image: "registry.k8s.io/kube-scheduler:v1.34.3"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          command:
            - kube-scheduler
            - --config=/etc/rayberth/scheduler-config.yaml
            - --authentication-skip-lookup
          readinessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {"requests":{"cpu":"100m","memory":"256Mi"}}
          volumeMounts:
            - {name: config, mountPath: /etc/rayberth, readOnly: true}
      volumes:
        - {name: config, configMap: {name: rayberth-config}}
