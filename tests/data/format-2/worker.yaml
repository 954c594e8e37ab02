apiVersion: v1
kind: Pod
metadata:
  name: old-worker
  namespace: default
  labels:
    ray.io/cluster: old
    ray.io/node-type: worker
    ray.io/group: main
  annotations:
    status.rayberth.io/cluster-rules: gang=true,required-topology=rack
    status.rayberth.io/labels: "{}"
  ownerReferences:
  - apiVersion: ray.io/v1
    kind: RayCluster
    name: old
    uid: old
    controller: true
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
  schedulerName: rayberth
  schedulingGates:
  - name: rayberth.io/queue
