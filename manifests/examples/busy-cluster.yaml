# A busy cluster, as `kubectl get nodes,pods,rayclusters,configmaps -A -o yaml` would show it, cut down to the fields
# that rayberth reads. Try: rayberth status -f manifests/examples/busy-cluster.yaml -o html >status.html
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: rayberth-config, namespace: rayberth}
    data: {config.yaml: "topology: {levels: [example.com/block, example.com/rack]}"}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-01, labels:
     &r1 {example.com/block: b1, example.com/rack: r1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}, status: &gpus8 {allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"},
     conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-02T09:40:00Z"}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-02, labels: *r1}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-03, labels: *r1}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-04, labels: *r1}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-05, labels:
     &r2 {example.com/block: b1, example.com/rack: r2, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-06, labels: *r2}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-07, labels: *r2}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-08, labels: *r2}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-09, labels:
     &r3 {example.com/block: b1, example.com/rack: r3, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-10, labels: *r3}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-11, labels: *r3}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-12, labels: *r3},
     spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-01, labels:
     &r4 {example.com/block: b2, example.com/rack: r4, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-02, labels: *r4}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-03, labels: *r4}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-04, labels: *r4}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-05, labels:
     &r5 {example.com/block: b2, example.com/rack: r5, nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-06, labels: *r5}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-07, labels: *r5}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-08, labels: *r5}, spec: {unschedulable: true}, status: *gpus8}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-01, labels:
     &r6 {example.com/block: b2, example.com/rack: r6, nvidia.com/gpu.product: NVIDIA-L4}}, status: &gpus4 {allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "4"},
     conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-02T09:40:00Z"}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-02, labels: *r6}, status: *gpus4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-03, labels: *r6}, status: *gpus4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-04, labels: *r6}, status: *gpus4}
  - {apiVersion: v1, kind: Node, metadata: {name: cpu-01, labels: &cpu {example.com/pool: cpu}}, status: &gpus0 {allocatable: {cpu: "96", memory: 1Ti, pods: "110"},
     conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-02T09:40:00Z"}]}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: finetune-7b-2af23
      namespace: nlp
      uid: finetune-7b-2af23
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 4h}
      ownerReferences: [{kind: RayJob, name: finetune-7b, uid: finetune-7b, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 2}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: finetune-7b-2af23-head, labels: &head {ray.io/node-type: head, ray.io/group: headgroup},
     <<: &finetune-7b {namespace: nlp, creationTimestamp: "2026-03-02T08:00:00Z",
       ownerReferences: [{kind: RayCluster, name: finetune-7b-2af23, uid: finetune-7b-2af23, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: &ray0 [{name: ray, resources: {limits: {cpu: "2"}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: finetune-7b-2af23-worker-0, <<: *finetune-7b, labels: &worker {ray.io/node-type: worker, ray.io/group: workers},
     annotations: &h100-rack {rayberth.io/gpu-model: H100, rayberth.io/required-topology: example.com/rack}}, spec: {schedulerName: rayberth, nodeName: h100-01, containers: &ray8 [{name: ray, resources: {limits: {cpu: "64", nvidia.com/gpu: "8"}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: finetune-7b-2af23-worker-1, <<: *finetune-7b, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, nodeName: h100-02, containers: *ray8}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: nightly-eval-f8de5
      namespace: nlp
      uid: nightly-eval-f8de5
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 1h}
      ownerReferences: [{kind: RayJob, name: nightly-eval, uid: nightly-eval, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 1}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: nightly-eval-f8de5-head, labels: *head,
     <<: &nightly-eval {namespace: nlp, creationTimestamp: "2026-03-02T09:25:00Z",
       ownerReferences: [{kind: RayCluster, name: nightly-eval-f8de5, uid: nightly-eval-f8de5, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: nightly-eval-f8de5-worker-0, <<: *nightly-eval, labels: *worker,
     annotations: &h100 {rayberth.io/gpu-model: H100}}, spec: {schedulerName: rayberth, nodeName: h100-04, containers: &ray4 [{name: ray, resources: {limits: {cpu: "32", nvidia.com/gpu: "4"}}}]}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: chat-aa8af
      namespace: serving
      uid: chat-aa8af
      annotations: {rayberth.io/gang: "true"}
      ownerReferences: [{kind: RayService, name: chat, uid: chat, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 1}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: chat-aa8af-head, labels: *head,
     <<: &chat {namespace: serving, creationTimestamp: "2026-02-24T03:40:00Z",
       ownerReferences: [{kind: RayCluster, name: chat-aa8af, uid: chat-aa8af, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: chat-aa8af-worker-0, <<: *chat, labels: *worker,
     annotations: *h100}, spec: {schedulerName: rayberth, nodeName: h100-05, containers: &ray2 [{name: ray, resources: {limits: {cpu: "16", nvidia.com/gpu: "2"}}}]}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: notebook
      namespace: vision
      uid: notebook
      annotations: {rayberth.io/gang: "true"}
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 1}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: notebook-head, labels: *head,
     <<: &notebook {namespace: vision, creationTimestamp: "2026-03-01T08:40:00Z",
       ownerReferences: [{kind: RayCluster, name: notebook, uid: notebook, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: notebook-worker-0, <<: *notebook, labels: *worker,
     annotations: *h100}, spec: {schedulerName: rayberth, nodeName: h100-07, containers: &ray1 [{name: ray, resources: {limits: {cpu: "8", nvidia.com/gpu: "1"}}}]}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: reward-model-65fa6
      namespace: nlp
      uid: reward-model-65fa6
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 12h}
      ownerReferences: [{kind: RayJob, name: reward-model, uid: reward-model, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 2}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: reward-model-65fa6-head, labels: *head,
     <<: &reward-model {namespace: nlp, creationTimestamp: "2026-03-02T06:00:00Z",
       ownerReferences: [{kind: RayCluster, name: reward-model-65fa6, uid: reward-model-65fa6, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: reward-model-65fa6-worker-0, <<: *reward-model, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, nodeName: h100-09, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: reward-model-65fa6-worker-1, <<: *reward-model, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, nodeName: h100-10, containers: *ray8}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: ablation-89b4f
      namespace: vision
      uid: ablation-89b4f
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 6h}
      ownerReferences: [{kind: RayJob, name: ablation, uid: ablation, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 1}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: ablation-89b4f-head, labels: *head,
     <<: &ablation {namespace: vision, creationTimestamp: "2026-03-02T08:50:00Z",
       ownerReferences: [{kind: RayCluster, name: ablation-89b4f, uid: ablation-89b4f, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: ablation-89b4f-worker-0, <<: *ablation, labels: *worker,
     annotations: *h100}, spec: {schedulerName: rayberth, nodeName: h100-11, containers: &ray3 [{name: ray, resources: {limits: {cpu: "24", nvidia.com/gpu: "3"}}}]}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: segmenter-d7362
      namespace: vision
      uid: segmenter-d7362
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 3h}
      ownerReferences: [{kind: RayJob, name: segmenter, uid: segmenter, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 2}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: segmenter-d7362-head, labels: *head,
     <<: &segmenter {namespace: vision, creationTimestamp: "2026-03-02T07:25:00Z",
       ownerReferences: [{kind: RayCluster, name: segmenter-d7362, uid: segmenter-d7362, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: segmenter-d7362-worker-0, <<: *segmenter, labels: *worker,
     annotations: &a100-rack {rayberth.io/gpu-model: A100, rayberth.io/required-topology: example.com/rack}}, spec: {schedulerName: rayberth, nodeName: a100-01, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: segmenter-d7362-worker-1, <<: *segmenter, labels: *worker,
     annotations: *a100-rack}, spec: {schedulerName: rayberth, nodeName: a100-02, containers: *ray8}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: embeddings-d92c3
      namespace: search
      uid: embeddings-d92c3
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 24h}
      ownerReferences: [{kind: RayJob, name: embeddings, uid: embeddings, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 4}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: embeddings-d92c3-head, labels: *head,
     <<: &embeddings {namespace: search, creationTimestamp: "2026-03-02T03:00:00Z",
       ownerReferences: [{kind: RayCluster, name: embeddings-d92c3, uid: embeddings-d92c3, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: embeddings-d92c3-worker-0, <<: *embeddings, labels: *worker,
     annotations: &a100 {rayberth.io/gpu-model: A100}}, spec: {schedulerName: rayberth, nodeName: a100-03, containers: &ray6 [{name: ray, resources: {limits: {cpu: "48", nvidia.com/gpu: "6"}}}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: embeddings-d92c3-worker-1, <<: *embeddings, labels: *worker,
     annotations: *a100}, spec: {schedulerName: rayberth, nodeName: a100-05, containers: *ray6}}
  - {apiVersion: v1, kind: Pod, metadata: {name: embeddings-d92c3-worker-2, <<: *embeddings, labels: *worker,
     annotations: *a100}, spec: {schedulerName: rayberth, nodeName: a100-06, containers: *ray6}}
  - {apiVersion: v1, kind: Pod, metadata: {name: embeddings-d92c3-worker-3, <<: *embeddings, labels: *worker,
     annotations: *a100}, spec: {schedulerName: rayberth, nodeName: a100-07, containers: *ray6}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: transcribe-762bf
      namespace: serving
      uid: transcribe-762bf
      annotations: {rayberth.io/gang: "true"}
      ownerReferences: [{kind: RayService, name: transcribe, uid: transcribe, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 3}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: transcribe-762bf-head, labels: *head,
     <<: &transcribe {namespace: serving, creationTimestamp: "2026-02-16T12:20:00Z",
       ownerReferences: [{kind: RayCluster, name: transcribe-762bf, uid: transcribe-762bf, controller: true}]}},
     spec: {schedulerName: rayberth, nodeName: cpu-01, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: transcribe-762bf-worker-0, <<: *transcribe, labels: *worker,
     annotations: &l4 {rayberth.io/gpu-model: L4}}, spec: {schedulerName: rayberth, nodeName: l4-01, containers: *ray3}}
  - {apiVersion: v1, kind: Pod, metadata: {name: transcribe-762bf-worker-1, <<: *transcribe, labels: *worker,
     annotations: *l4}, spec: {schedulerName: rayberth, nodeName: l4-02, containers: *ray3}}
  - {apiVersion: v1, kind: Pod, metadata: {name: transcribe-762bf-worker-2, <<: *transcribe, labels: *worker,
     annotations: *l4}, spec: {schedulerName: rayberth, nodeName: l4-03, containers: *ray3}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: pretrain-70b-d8bdb
      namespace: nlp
      uid: pretrain-70b-d8bdb
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 8h}
      ownerReferences: [{kind: RayJob, name: pretrain-70b, uid: pretrain-70b, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 4}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: pretrain-70b-d8bdb-head, labels: *head,
     <<: &pretrain-70b {namespace: nlp, creationTimestamp: "2026-03-02T08:05:00Z",
       ownerReferences: [{kind: RayCluster, name: pretrain-70b-d8bdb, uid: pretrain-70b-d8bdb, controller: true}]}},
     spec: {schedulerName: rayberth, nodeSelector: *cpu, schedulingGates: &queue [{name: rayberth.io/queue}], containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: pretrain-70b-d8bdb-worker-0, <<: *pretrain-70b, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: pretrain-70b-d8bdb-worker-1, <<: *pretrain-70b, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: pretrain-70b-d8bdb-worker-2, <<: *pretrain-70b, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: pretrain-70b-d8bdb-worker-3, <<: *pretrain-70b, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: ranker-2c1a3
      namespace: search
      uid: ranker-2c1a3
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 3h}
      ownerReferences: [{kind: RayJob, name: ranker, uid: ranker, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 2}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: ranker-2c1a3-head, labels: *head,
     <<: &ranker {namespace: search, creationTimestamp: "2026-03-02T09:15:00Z",
       ownerReferences: [{kind: RayCluster, name: ranker-2c1a3, uid: ranker-2c1a3, controller: true}]}},
     spec: {schedulerName: rayberth, nodeSelector: *cpu, schedulingGates: *queue, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: ranker-2c1a3-worker-0, <<: *ranker, labels: *worker,
     annotations: *a100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: ranker-2c1a3-worker-1, <<: *ranker, labels: *worker,
     annotations: *a100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: video-diffusion
      namespace: vision
      uid: video-diffusion
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 6h}
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 3}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: video-diffusion-head, labels: *head,
     <<: &video-diffusion {namespace: vision, creationTimestamp: "2026-03-02T09:00:00Z",
       ownerReferences: [{kind: RayCluster, name: video-diffusion, uid: video-diffusion, controller: true}]}},
     spec: {schedulerName: rayberth, nodeSelector: *cpu, schedulingGates: *queue, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: video-diffusion-worker-0, <<: *video-diffusion, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: video-diffusion-worker-1, <<: *video-diffusion, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: video-diffusion-worker-2, <<: *video-diffusion, labels: *worker,
     annotations: *h100-rack}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: lr-sweep-bdfa5
      namespace: nlp
      uid: lr-sweep-bdfa5
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 12h}
      ownerReferences: [{kind: RayJob, name: lr-sweep, uid: lr-sweep, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 3}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: lr-sweep-bdfa5-head, labels: *head,
     <<: &lr-sweep {namespace: nlp, creationTimestamp: "2026-03-02T09:20:00Z",
       ownerReferences: [{kind: RayCluster, name: lr-sweep-bdfa5, uid: lr-sweep-bdfa5, controller: true}]}},
     spec: {schedulerName: rayberth, nodeSelector: *cpu, schedulingGates: *queue, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: lr-sweep-bdfa5-worker-0, <<: *lr-sweep, labels: *worker,
     annotations: *h100}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: lr-sweep-bdfa5-worker-1, <<: *lr-sweep, labels: *worker,
     annotations: *h100}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}
  - {apiVersion: v1, kind: Pod, metadata: {name: lr-sweep-bdfa5-worker-2, <<: *lr-sweep, labels: *worker,
     annotations: *h100}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray8}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: detector-21aed
      namespace: vision
      uid: detector-21aed
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 6h}
      ownerReferences: [{kind: RayJob, name: detector, uid: detector, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 2}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: detector-21aed-head, labels: *head,
     <<: &detector {namespace: vision, creationTimestamp: "2026-03-02T09:34:00Z",
       ownerReferences: [{kind: RayCluster, name: detector-21aed, uid: detector-21aed, controller: true}]}},
     spec: {schedulerName: rayberth, nodeSelector: *cpu, schedulingGates: *queue, containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: detector-21aed-worker-0, <<: *detector, labels: *worker,
     annotations: *l4}, spec: {schedulerName: rayberth, schedulingGates: *queue, containers: *ray2}}

  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: reindex-5432c
      namespace: search
      uid: reindex-5432c
      annotations: {rayberth.io/gang: "true", rayberth.io/max-runtime: 2h}
      ownerReferences: [{kind: RayJob, name: reindex, uid: reindex, controller: true}]
    spec: {workerGroupSpecs: [{groupName: workers, replicas: 1}]}
  - {apiVersion: v1, kind: Pod, metadata: {name: reindex-5432c-head, labels: *head,
     <<: &reindex {namespace: search, creationTimestamp: "2026-03-02T09:28:00Z",
       ownerReferences: [{kind: RayCluster, name: reindex-5432c, uid: reindex-5432c, controller: true}]}},
     spec: {schedulerName: rayberth, nodeSelector: *cpu, schedulingGates: &admission [{name: kueue.x-k8s.io/admission}], containers: *ray0}}
  - {apiVersion: v1, kind: Pod, metadata: {name: reindex-5432c-worker-0, <<: *reindex, labels: *worker,
     annotations: *a100}, spec: {schedulerName: rayberth, schedulingGates: *admission, containers: *ray8}}
