# A cluster that starts whole: its head, two trainers and four rollout workers, or none of them.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: tune
  annotations:
    rayberth.io/gang: "true"
spec:
  rayVersion: "2.54.0"
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
    - groupName: train
      replicas: 2
      template:
        metadata:
          annotations:
            rayberth.io/gpu-model: H100
            rayberth.io/required-topology: example.com/rack
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0-gpu
              resources:
                limits: {cpu: "32", memory: 256Gi, nvidia.com/gpu: "8"}
    - groupName: rollout
      replicas: 4
      template:
        metadata:
          annotations:
            rayberth.io/gpu-model: L4
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0-gpu
              resources:
                limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
