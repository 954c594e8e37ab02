apiVersion: v1
kind: Pod
metadata:
  name: old-main-worker
  namespace: default
  labels:
    ray.io/cluster: old
    ray.io/node-type: worker
    ray.io/group: main
  annotations:
    rayberth.io/required-topology: rack
    rayberth.io/zone: z-1
    status.rayberth.io/labels: "{\"rack\":\"r1\"}"
    status.rayberth.io/zone: z-1
    status.rayberth.io/node: r1-0
spec:
  containers:
  - name: ray
    image: rayproject/ray:2.54.0
    command:
    - /bin/bash
    - "-c"
    - "--"
    args:
    - ray start --address=head:6379 --block
    resources:
      limits:
        nvidia.com/gpu: "8"
    env:
    - name: RAY_NODE_MARKET_TYPE
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.annotations['status.rayberth.io/market-type']
    - name: RAY_NODE_ZONE
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.annotations['status.rayberth.io/zone']
    - name: RAY_NODE_REGION
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.annotations['status.rayberth.io/region']
    - name: RAY_OVERRIDE_LABELS
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.annotations['status.rayberth.io/labels']
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - z-1
  schedulerName: rayberth
  nodeName: r1-0
