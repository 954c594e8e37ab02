# Generated from charts/rayberth by `make manifests`.
---
# Configurations run in order of name, so this one comes after other webhooks.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: zz-rayberth
  annotations:
    # AKS would edit the selectors, and each upgrade under Helm 4 would then be a conflict.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: pods.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/pods}
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    objectSelector:
      matchExpressions:
        - {key: ray.io/node-type, operator: In, values: [head, worker]}
  # The same hook again, failing closed: a placement rule must not be dropped in silence.
  - name: placed-pods.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/pods}
    failurePolicy: Fail
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    objectSelector:
      matchExpressions:
        - {key: ray.io/node-type, operator: In, values: [head, worker]}
    matchConditions:
      - name: has-a-placement-annotation
        expression: >-
          has(object.metadata.annotations) &&
          object.metadata.annotations[?'rayberth.io/inject'].orValue('') != 'false' &&
          object.metadata.annotations.exists(key, key == 'status.rayberth.io/cluster-rules' ||
          key.startsWith('rayberth.io/') &&
          !(key in ['rayberth.io/inject', 'rayberth.io/copy-pod-labels', 'rayberth.io/copy-node-labels']))
  # Pods that are not Ray's come here only if they ask to.
  - name: other-placed-pods.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/pods}
    failurePolicy: Fail
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","rayberth"]}]}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    objectSelector:
      matchExpressions:
        - {key: ray.io/node-type, operator: DoesNotExist}
    matchConditions:
      - name: has-not-opted-out
        expression: object.metadata.?annotations[?'rayberth.io/inject'].orValue('') != 'false'
      - name: is-not-of-its-node
        expression: >-
          !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['DaemonSet', 'Node'])
      - name: has-a-placement-annotation
        expression: >-
          has(object.metadata.annotations) &&
          object.metadata.annotations.exists(key, key.matches('^(?i)rayberth[.]io/') &&
          !(key in ['rayberth.io/inject', 'rayberth.io/copy-pod-labels', 'rayberth.io/copy-node-labels',
          'rayberth.io/drain-seconds']))
  - name: bindings.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/bindings}
    failurePolicy: Ignore
    timeoutSeconds: 2
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings]}
    # A Binding has its pod's name but not its labels.
    matchConditions:
      - name: is-named-like-a-ray-pod
        expression: object.metadata.name.contains('-worker') || object.metadata.name.contains('-head')
    namespaceSelector: {"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["kube-system","rayberth"]}]}
  - name: rayclusters.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/rayclusters}
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayclusters]}
  # The hook above marks the templates of a cluster that starts whole, so that its pods fail closed. This one
  # is called only if that did not happen, and refuses a cluster that would be left without its marks.
  - name: whole-rayclusters.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/rayclusters}
    failurePolicy: Fail
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayclusters]}
    matchConditions:
      - name: starts-whole
        expression: >-
          !has(object.metadata.deletionTimestamp) &&
          (object.metadata.?annotations[?'rayberth.io/gang'].orValue('false') != 'false' ||
          object.metadata.?annotations[?'rayberth.io/required-topology'].hasValue() ||
          object.metadata.?annotations[?'rayberth.io/preferred-topology'].hasValue())
      - name: lacks-a-mark
        expression: >-
          !([object.?spec.?headGroupSpec.orValue({})] + object.?spec.?workerGroupSpecs.orValue([])).all(group,
          group.?template.?metadata.?annotations[?'status.rayberth.io/cluster-rules'].hasValue())
      - name: is-not-older-than-its-rule
        expression: >-
          oldObject == null ||
          oldObject.?spec.?headGroupSpec.?template.?metadata.?annotations[?'status.rayberth.io/cluster-rules'].hasValue() ||
          !(oldObject.metadata.?annotations[?'rayberth.io/gang'].orValue('false') != 'false' ||
          oldObject.metadata.?annotations[?'rayberth.io/required-topology'].hasValue() ||
          oldObject.metadata.?annotations[?'rayberth.io/preferred-topology'].hasValue())
  # These two refuse mistyped annotations, and patch only what Kueue manages.
  - name: rayjobs.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/rayjobs}
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayjobs]}
  - name: rayservices.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/rayservices}
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayservices]}
  # The same hooks again, failing closed: without our rules Kueue could pick a flavor that they exclude.
  - name: kueue-rayclusters.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/rayclusters}
    failurePolicy: Fail
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE], resources: [rayclusters]}
    objectSelector:
      matchExpressions:
        - {key: kueue.x-k8s.io/queue-name, operator: Exists}
        - {key: ray.io/originated-from-crd, operator: DoesNotExist}
    matchConditions:
      - name: has-a-rule-on-nodes
        expression: >-
          ([object.?spec.?headGroupSpec.orValue({})] +
          object.?spec.?workerGroupSpecs.orValue([])).exists(group,
          group.?template.?metadata.?annotations[?'rayberth.io/inject'].orValue('') != 'false' &&
          ['market-type', 'zone', 'region', 'gpu-model'].exists(rule,
          group.?template.?metadata.?annotations[?('rayberth.io/' + rule)].hasValue()))
  - name: kueue-rayjobs.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/rayjobs}
    failurePolicy: Fail
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE], resources: [rayjobs]}
    objectSelector:
      matchExpressions:
        - {key: kueue.x-k8s.io/queue-name, operator: Exists}
        - {key: ray.io/originated-from-crd, operator: DoesNotExist}
    matchConditions:
      - name: has-a-rule-on-nodes
        expression: >-
          ([object.?spec.?rayClusterSpec.?headGroupSpec.orValue({})] +
          object.?spec.?rayClusterSpec.?workerGroupSpecs.orValue([])).exists(group,
          group.?template.?metadata.?annotations[?'rayberth.io/inject'].orValue('') != 'false' &&
          ['market-type', 'zone', 'region', 'gpu-model'].exists(rule,
          group.?template.?metadata.?annotations[?('rayberth.io/' + rule)].hasValue()))
  - name: kueue-rayservices.rayberth.io
    clientConfig:
      service: {namespace: "rayberth", name: rayberth-webhook, path: /mutate/rayservices}
    failurePolicy: Fail
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE], resources: [rayservices]}
    objectSelector:
      matchExpressions:
        - {key: kueue.x-k8s.io/queue-name, operator: Exists}
        - {key: ray.io/originated-from-crd, operator: DoesNotExist}
    matchConditions:
      - name: has-a-rule-on-nodes
        expression: >-
          ([object.?spec.?rayClusterConfig.?headGroupSpec.orValue({})] +
          object.?spec.?rayClusterConfig.?workerGroupSpecs.orValue([])).exists(group,
          group.?template.?metadata.?annotations[?'rayberth.io/inject'].orValue('') != 'false' &&
          ['market-type', 'zone', 'region', 'gpu-model'].exists(rule,
          group.?template.?metadata.?annotations[?('rayberth.io/' + rule)].hasValue()))
