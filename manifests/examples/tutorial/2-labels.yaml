apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: train
  annotations:
    rayberth.io/autoscaler-labels: "true"
spec:
  rayVersion: "2.54.0"
  enableInTreeAutoscaling: true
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
    - groupName: gpu
      replicas: 2
      minReplicas: 2
      maxReplicas: 4
      rayStartParams: {}
      template:
        metadata:
          annotations:
            rayberth.io/market-type: spot
            rayberth.io/gpu-model: H100
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0-gpu
              resources:
                limits: {cpu: "32", memory: 256Gi, nvidia.com/gpu: "8"}
