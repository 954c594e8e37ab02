# A node for heads, and three spot nodes of 8 GPUs in two racks.
apiVersion: v1
kind: Node
metadata:
  name: cpu-1
  labels:
    karpenter.sh/capacity-type: on-demand
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels:
    example.com/rack: r1
    karpenter.sh/capacity-type: spot
    nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels:
    example.com/rack: r1
    karpenter.sh/capacity-type: spot
    nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-3
  labels:
    example.com/rack: r2
    karpenter.sh/capacity-type: spot
    nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
