# A pod that has filled gpu-2 since 9:00, and will for three hours at most.
apiVersion: v1
kind: Pod
metadata:
  name: notebook
  namespace: default
  creationTimestamp: "2026-03-02T09:00:00Z"
  annotations:
    rayberth.io/max-runtime: 3h
spec:
  nodeName: gpu-2
  containers:
    - name: notebook
      image: example.com/notebook
      resources:
        limits: {nvidia.com/gpu: "8"}
