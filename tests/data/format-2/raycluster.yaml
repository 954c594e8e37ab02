apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: old
  namespace: default
  annotations:
    rayberth.io/gang: "true"
    rayberth.io/required-topology: rack
spec:
  rayVersion: "2.54.0"
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      spec:
        containers:
        - name: ray
          image: rayproject/ray:2.54.0
      metadata:
        annotations:
          status.rayberth.io/cluster-rules: gang=true
  workerGroupSpecs:
  - groupName: main
    replicas: 2
    minReplicas: 2
    maxReplicas: 2
    template:
      spec:
        containers:
        - name: ray
          image: rayproject/ray:2.54.0
          resources:
            limits:
              nvidia.com/gpu: "8"
      metadata:
        annotations:
          status.rayberth.io/cluster-rules: gang=true
