# One of the nodes in nodes.yaml.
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
