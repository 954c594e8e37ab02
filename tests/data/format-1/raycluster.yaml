apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: old
  namespace: default
  annotations:
    rayberth.io/autoscaler-labels: "true"
    status.rayberth.io/group-labels: "{\"main\":{\"ray.io/availability-zone\":\"z-1\"}}"
spec:
  rayVersion: "2.54.0"
  enableInTreeAutoscaling: true
  headGroupSpec:
    template:
      spec:
        containers:
        - name: ray
          image: rayproject/ray:2.54.0
  workerGroupSpecs:
  - groupName: main
    replicas: 3
    minReplicas: 3
    maxReplicas: 8
    template:
      metadata:
        annotations:
          rayberth.io/required-topology: rack
          rayberth.io/zone: z-1
          status.rayberth.io/group-labels: ray.io/availability-zone=z-1
      spec:
        containers:
        - name: ray
          image: rayproject/ray:2.54.0
          resources:
            limits:
              nvidia.com/gpu: "8"
    labels:
      ray.io/availability-zone: z-1
