# Objects with every field that rayberth decodes, for the test that gives each a wrong type.
pod:
  apiVersion: v1
  kind: Pod
  metadata:
    name: a-worker
    namespace: d
    uid: a
    resourceVersion: "1"
    creationTimestamp: "2026-01-01T00:00:00Z"
    deletionTimestamp: null
    labels: {ray.io/node-type: worker, ray.io/cluster: c, ray.io/group: main, ray.io/worker-group-replica-name: r}
    annotations: {rayberth.io/required-topology: rack, rayberth.io/gpu-model: A100, status.rayberth.io/zone: z-1}
    ownerReferences: [{kind: RayCluster, name: c, uid: c, controller: true}]
  spec:
    nodeName: ""
    schedulerName: rayberth
    priority: 1
    preemptionPolicy: Never
    activeDeadlineSeconds: 60
    hostNetwork: true
    schedulingGates: [{name: rayberth.io/queue}]
    nodeSelector: {topology.kubernetes.io/zone: z-1}
    tolerations: [{key: k, operator: Equal, value: v, effect: NoSchedule}]
    overhead: {cpu: 10m}
    resources: {requests: {cpu: "4"}, limits: {memory: 4Gi}}
    resourceClaims: [{name: gpu, resourceClaimTemplateName: t}, {name: other, resourceClaimName: o}]
    topologySpreadConstraints:
      - {topologyKey: rack, whenUnsatisfiable: ScheduleAnyway, labelSelector: &selector {
          matchLabels: {ray.io/cluster: c}, matchExpressions: [{key: ray.io/group, operator: In, values: [main]}]}}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: rack, operator: In, values: [r0]}]
              matchFields: [{key: metadata.name, operator: In, values: [n0]}]
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchExpressions: [{key: rack, operator: Exists}]}}
      podAffinity: &pods
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {a: b}}}]
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, podAffinityTerm: {topologyKey: rack, labelSelector: *selector}}
      podAntiAffinity: *pods
    initContainers: [{name: side, restartPolicy: Always, resources: {requests: {cpu: "1"}}}]
    containers:
      - name: ray
        image: rayproject/ray:2.54.0
        command: [/bin/bash, -c]
        args: [ray start --block]
        ports: [{containerPort: 1, hostPort: 0}]
        env: [{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        resources: {requests: {cpu: "1"}, limits: {nvidia.com/gpu: "1"}}
  status:
    phase: Pending
    startTime: "2026-01-01T00:00:00Z"
    nominatedNodeName: n0
    resourceClaimStatuses: [{name: gpu, resourceClaimName: g}]
    resources: {requests: {cpu: "5"}}
    allocatedResources: {cpu: "5"}
    conditions:
      - {type: PodScheduled, status: "False", reason: Unschedulable, message: m, lastTransitionTime: "2026-01-01T00:00:00Z"}
      - {type: PodResizePending, status: "True", reason: Infeasible}
    containerStatuses:
      - {name: ray, state: {waiting: {reason: ContainerCreating}}, allocatedResources: {cpu: "1"}, resources: {requests: {cpu: "1"}}}
    initContainerStatuses: [{name: side, state: {waiting: {reason: PodInitializing}}, allocatedResources: {cpu: "1"}}]
node:
  apiVersion: v1
  kind: Node
  metadata: {name: n0, uid: n0, resourceVersion: "1", labels: {rack: r0}, annotations: {a: b}, deletionTimestamp: null}
  spec: {providerID: "aws:///z-1/i-1", unschedulable: false, taints: [{key: k, value: v, effect: NoSchedule}]}
  status:
    allocatable: {cpu: "8", pods: "9", nvidia.com/gpu: "8"}
    capacity: {cpu: "8"}
    conditions: [{type: Ready, status: "True", message: m}]
rayCluster:
  apiVersion: ray.io/v1
  kind: RayCluster
  metadata:
    name: c
    namespace: d
    uid: c
    resourceVersion: "1"
    annotations: {rayberth.io/gang: "true", rayberth.io/autoscaler-labels: "true"}
  spec:
    rayVersion: 2.54.0
    enableInTreeAutoscaling: true
    suspend: false
    upgradeStrategy: {type: None}
    autoscalerOptions: {version: v2}
    headGroupSpec: {rayStartParams: {num-cpus: "0"}, template: {spec: {containers: [{name: ray}]}}}
    workerGroupSpecs:
      - groupName: main
        replicas: 1
        minReplicas: 1
        maxReplicas: 2
        numOfHosts: 1
        suspend: false
        labels: {a: b}
        resources: {CPU: "1"}
        rayStartParams: {num-gpus: "1", resources: '"{}"'}
        template:
          metadata: {labels: {a: b}, annotations: {rayberth.io/gang-size: "2"}}
          spec:
            priority: 1
            nodeSelector: {topology.kubernetes.io/zone: z-1}
            tolerations: [{key: k}]
            containers: [{name: ray, image: "rayproject/ray:2.54.0", resources: {limits: {nvidia.com/gpu: "1"}}}]
rayJob: {kind: RayJob, metadata: {uid: j, resourceVersion: "1"}, spec: {activeDeadlineSeconds: 60}}
budget:
  kind: PodDisruptionBudget
  metadata: {namespace: d, uid: b, resourceVersion: "1"}
  spec: {selector: *selector}
  status: {disruptionsAllowed: 1}
deviceClass:
  kind: DeviceClass
  metadata: {name: gpu.nvidia.com, resourceVersion: "1"}
  spec: {extendedResourceName: nvidia.com/gpu, selectors: &cel [{cel: {expression: "device.driver == 'gpu.nvidia.com'"}}]}
slice:
  kind: ResourceSlice
  metadata: {name: s, resourceVersion: "1"}
  spec:
    driver: gpu.nvidia.com
    nodeName: n0
    pool: {name: n0, generation: 1}
    devices:
      - name: gpu-0
        attributes: {type: {string: gpu}, productName: {string: NVIDIA L4}}
        capacity: {memory: {value: 24Gi}}
        consumesCounters: [{counterSet: card-0}]
        taints: [{effect: None}]
claimTemplate:
  kind: ResourceClaimTemplate
  metadata: {name: t, namespace: d, resourceVersion: "1"}
  spec: {spec: {devices: {requests: [{firstAvailable: [{deviceClassName: gpu.nvidia.com, count: 2}]}]}}}
claim:
  kind: ResourceClaim
  metadata: {name: g, namespace: d, resourceVersion: "1", ownerReferences: [{kind: Pod, uid: a, controller: true}]}
  spec:
    devices:
      constraints: [{matchAttribute: a/b}]
      requests:
        - exactly: {deviceClassName: gpu.nvidia.com, count: 1, allocationMode: ExactCount, adminAccess: false, capacity: null, selectors: *cel}
  status:
    allocation:
      devices: {results: [{driver: gpu.nvidia.com, pool: n0, device: gpu-0, adminAccess: false, shareID: null}]}
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [n0]}]}]}
