# Each case changes a sound cluster: autoscaling, a head with num-cpus 0, and one worker of 4 CPUs that can grow to 5.
#   worker, container      merged into the worker group and its Ray container
#   second                 merged into a second worker group
#   head, head-container   merged into a head of 4 CPUs, with no start parameters
#   cluster                merged into the whole object
#   beside, config         other objects in the input, and the configuration
#   finds                  the findings, each as its rule and a piece of its text. Without it, there are none

sound: {}
fractional CPU limit:
  worker: {rayStartParams: {num-cpus: '1', num-gpus: '2'}}
  container: {resources: {limits: {cpu: 500m, amd.com/gpu: 2}}}

# What KubeRay rejects.
resources and num-gpus:
  worker: {resources: {disk: '1'}, rayStartParams: {num-gpus: '1'}}
  container: &one-gpu {resources: {limits: {nvidia.com/gpu: 1}}}
  finds: ['resources-twice Remove num-gpus from rayStartParams, and set GPU: "1" in resources']
resources and every parameter:
  worker:
    resources: {CPU: '2'}
    rayStartParams: {num-cpus: '3', memory: '1000000000', resources: '"{\"a\": 2}"'}
  finds: ['resources-twice set a: "2" and memory: "1000000000" in resources']
resources twice on the head:
  head: {resources: {ingress: '1'}, rayStartParams: {num-cpus: '0'}}
  finds: [resources-twice the head's resources]
resources beside other parameters: {worker: {resources: {a: '1'}, rayStartParams: {object-store-memory: '100000000'}}}
empty resources: {worker: {resources: {}, rayStartParams: {num-cpus: '2'}}}
number in resources: {worker: {resources: {CPU: 2}}, finds: ['invalid-spec CPU: "2"']}
minimum above maximum: {worker: {minReplicas: 6}, finds: ['invalid-spec maxReplicas: 6']}
two groups of one name: {second: {groupName: main}, finds: [invalid-spec same name]}
suspended with autoscaling: {second: {suspend: true}, finds: [invalid-spec suspended]}
idle timeout under v1:
  worker: {idleTimeoutSeconds: 5, template: {spec: {restartPolicy: Always}}}
  finds: ['invalid-spec restartPolicy: "Never"']
autoscaler version twice:
  head: &idle-head {rayStartParams: {num-cpus: '0'}}
  head-container: {env: [{name: RAY_enable_autoscaler_v2, value: '1'}]}
  cluster: {spec: {autoscalerOptions: {version: v2}}}
  finds: [invalid-spec and so is autoscalerOptions.version]
label by name in labelRefs:
  worker:
    labels: {rack: a, team: b}
    labelRefs: [{name: rack, valueFrom: {nodeRef: {fieldPath: "metadata.labels['example.com/rack']"}}}]
  finds: [label-twice Remove rack from labels]
label by default name in labelRefs:
  worker:
    labels: {example.com/rack: a}
    labelRefs: [{valueFrom: {nodeRef: {fieldPath: "metadata.labels['example.com/rack']"}}}]
  finds: [label-twice example.com/rack]
labelRefs under another name:
  worker:
    labels: {example.com/rack: a}
    labelRefs: [{name: rack, valueFrom: {nodeRef: {fieldPath: "metadata.labels['example.com/rack']"}}}]

# The head.
head beside two workers:
  head: {}
  worker: &two {replicas: 2}
  finds: ['head-runs-tasks Set num-cpus: "0" in the head''s rayStartParams']
head with half of the CPUs: {head: {}}
head with no worker up: {head: {}, worker: {replicas: 0}}
head whose workers are not ready: {head: {}, worker: *two, cluster: {status: {desiredWorkerReplicas: 2}}}
head with resources:
  head: {resources: {ingress: '1'}}
  worker: *two
  finds: ['head-runs-tasks Set CPU: "0" in the head''s resources']
head with the only GPU: {head: {}, head-container: *one-gpu, worker: {replicas: 5}}
head with the only TPU: {head: {}, head-container: {resources: {limits: {google.com/tpu: 4}}}, worker: *two}
head with one GPU of five:
  head: {}
  head-container: *one-gpu
  worker: {replicas: 4}
  container: *one-gpu
  finds: ['head-runs-tasks Set num-cpus: "0" and num-gpus: "0"']
head whose GPU the model needs:
  head: {}
  head-container: *one-gpu
  worker: {replicas: 3}
  container: *one-gpu
  cluster: {spec: {entrypoint: vllm serve m --tensor-parallel-size 2 --pipeline-parallel-size=2}}
head beside one replica of many hosts: {head: {}, worker: {numOfHosts: 4}, finds: [head-runs-tasks 4 CPU]}
head with an override:
  head: *idle-head
  head-container: {env: [{name: RAY_OVERRIDE_RESOURCES, value: '{"CPU": 2}'}]}
  finds: ['head-runs-tasks env[0]']

# Values of start parameters.
JSON with no quotes:
  worker: {rayStartParams: {resources: '{"a": 2}'}}
  finds: ['start-value resources: "''{\"a\":2}''"']
JSON with no quotes or spaces: {worker: {rayStartParams: {resources: '{"a":2}'}}, finds: [start-value not a JSON object]}
JSON in bare double quotes: {worker: {rayStartParams: {resources: '"{"a": 2}"'}}, finds: [start-value not a JSON object]}
JSON with single quotes: {worker: {rayStartParams: {resources: "\"{'a': 2}\""}}, finds: [start-value not a JSON object]}
JSON with an open quote: {worker: {rayStartParams: {resources: '''{"a": 2}'}}, finds: [start-value one word]}
JSON that braces expand: {worker: {rayStartParams: {resources: '{\"a\":1,\"b\":2}'}}, finds: [start-value one word]}
JSON for the shell alone: {worker: {rayStartParams: {resources: '{\"a\":1}'}}, finds: [start-value autoscaler crashes]}
JSON for the shell with no autoscaler:
  worker: {rayStartParams: {resources: '{\"a\":1}'}}
  cluster: &fixed {spec: {enableInTreeAutoscaling: false}}
JSON in double quotes: {worker: {rayStartParams: {resources: '"{\"a\": 1, \"accelerator_type:L4\": 1}"'}}}
JSON in single quotes: {worker: {rayStartParams: {resources: '''{"a": 1, "b": 2}'''}}}
JSON with a line end: {worker: {rayStartParams: {resources: "'{\"a\": 1}'\n"}}, finds: [start-value one word]}
pairs for JSON: {worker: {rayStartParams: {resources: 'a=1,b=2'}}, finds: ['start-value \"b\":2']}
fraction of a resource: {worker: {rayStartParams: {resources: '''{"a": 0.5}'''}}, finds: [start-value whole number]}
float for the autoscaler: {worker: {rayStartParams: {resources: '''{"a": 1.0}'''}}, finds: [start-value integer amounts]}
string for an amount: {worker: {rayStartParams: {resources: '''{"a": "1"}'''}}, finds: [start-value whole number]}
GPU as a custom resource:
  worker: {rayStartParams: {resources: '''{"GPU": 1, "a": 1}'''}}
  container: *one-gpu
  finds: ['start-value num-gpus: "1"']
fraction in resources: {worker: {resources: {a: 500m, CPU: 1500m}}, finds: ['start-value a: "1"']}
object store in resources: {worker: {resources: {object_store_memory: 1G}}, finds: [start-value object-store-memory]}
quantity of CPUs: {worker: {rayStartParams: {num-cpus: 1500m}}, finds: ['start-value num-cpus: "2"']}
fraction of a GPU: {worker: {rayStartParams: {num-gpus: '0.5'}}, container: *one-gpu, finds: [start-value whole]}
quantity of memory: {worker: {rayStartParams: {memory: 4Gi}}, finds: ['start-value "4294967296"']}
quantity of object store: {worker: {rayStartParams: {object-store-memory: 2GB}}, finds: ['start-value "2000000000"']}
empty amount: {worker: {rayStartParams: {num-cpus: ''}}, finds: [start-value Remove num-cpus]}
amount with underscores: {worker: {rayStartParams: {memory: '1_000_000_000'}}}
variable for the autoscaler: {worker: {rayStartParams: {num-cpus: $CPUS}}, finds: [start-value no shell]}
variable with no autoscaler: {worker: {rayStartParams: {num-cpus: $CPUS}}, cluster: *fixed}
mistyped option: {worker: {rayStartParams: {num_cpus: '2'}}, finds: [start-value Write num-cpus in place of num_cpus]}
switch with a value: {worker: {rayStartParams: {disable-usage-stats: '1'}}, finds: ['start-value "true"']}
system config with no quotes:
  head: {rayStartParams: {num-cpus: '0', system-config: '{"task_retry_delay_ms": 5}'}}
  finds: [start-value system-config]
system config with JSON in it:
  head: {rayStartParams: {num-cpus: '0', system-config: '{"object_spilling_config": "{\"type\": \"filesystem\"}"}'}}
  finds: [start-value Set system-config]
command for a value: {worker: {rayStartParams: {node-ip-address: '`echo 127.0.0.1`'}}}
object store in megabytes: {worker: {rayStartParams: {object-store-memory: '2000'}}, finds: [start-value at least 75 MiB]}
word for a switch: {head: {rayStartParams: {num-cpus: '0', include-dashboard: enabled}}, finds: [start-value the value that was meant]}
JSON with curly quotes: {worker: {rayStartParams: {resources: '“{\“a\”: 1}”'}}, finds: ['start-value {\"a\":1}']}
path with a space: {worker: {rayStartParams: {temp-dir: /tmp/a b}}, finds: ['start-value "''/tmp/a b''"']}

# The command.
generated command by its variable:
  worker: &overwritten
    rayStartParams: {resources: '"{\"a\": 1}"'}
    template: &overwrite {metadata: {annotations: {ray.io/overwrite-container-cmd: 'true'}}}
  container: {command: [bash, -c], args: ['ulimit -n 65536; $KUBERAY_GEN_RAY_START_CMD']}
  finds: ['resources-quoting eval "$KUBERAY_GEN_RAY_START_CMD"']
generated command after exec:
  worker: {resources: {a: '1'}, template: *overwrite}
  container: {command: [bash, -c, 'exec ${KUBERAY_GEN_RAY_START_CMD}']}
  finds: ['resources-quoting eval "exec $KUBERAY_GEN_RAY_START_CMD"']
generated command through eval:
  worker: *overwritten
  container: {command: [bash, -c], args: ['eval "$KUBERAY_GEN_RAY_START_CMD"']}
generated command from the kubelet:
  worker: *overwritten
  container: {command: [bash, -c], args: ['$(KUBERAY_GEN_RAY_START_CMD)']}
option after the generated command:
  worker: {template: *overwrite}
  container: {command: [bash, -c], args: ['$KUBERAY_GEN_RAY_START_CMD --num-cpus=16']}
  finds: [cpus-above-limit 16 CPU, own-ray-start CPU]
own head with no CPUs:
  head: {}
  head-container: {command: [bash, -c], args: [ray start --head --num-cpus=0 --block]}
  worker: *two
own head that ignores its parameter:
  head: *idle-head
  head-container: {command: [bash, -c], args: [ray start --head --block]}
  finds: [own-ray-start Use --num-cpus=0]
own head beside workers:
  head: {}
  head-container: {command: [ray, start, --head, --num-cpus, '2', --block]}
  cluster: *fixed
  finds: [head-runs-tasks Use --num-cpus=0]
own command that agrees:
  worker: {rayStartParams: {num-cpus: '4', block: 'true'}}
  container: {command: [bash, -c], args: ['ray start --address=$RAY_ADDRESS --block']}
own command with hidden options:
  worker: {rayStartParams: {num-cpus: '2'}}
  container: {command: [bash, -c], args: ['ray start $OPTIONS --block']}
own command that the autoscaler does not see:
  container: {command: [bash, -c], args: ['ray start --resources=''{"a": 1}'' --block']}
  finds: [own-ray-start autoscaler believes the spec]
own command in a nested shell:
  worker: {rayStartParams: {resources: '''{"a": 1}''', object-store-memory: '100000000'}, labels: {team: a}}
  container: {command: [sh, -c], args: ['echo ray start; bash -lc "ray start --block"']}
  finds: ['own-ray-start a, --object-store-memory, labels']
own command with bare JSON:
  container: {command: [bash, -c], args: ['ray start --resources={"a": 1} --block']}
  cluster: *fixed
  finds: ['start-value Use ''--resources={"a":1}''']
own command above the limit:
  container: {command: [bash, -c], args: ["set -e\nray start \\\n  --num-gpus 2 \\\n  --block"], <<: *one-gpu}
  cluster: *fixed
  finds: [gpus-above-limit Use --num-gpus=1]

# Containers.
sidecar first:
  worker: {template: {spec: {containers: [&logs {name: logs, image: 'fluent/fluent-bit:3'}, &ray {name: ray, image: 'rayproject/ray:2.54.0', resources: {limits: {cpu: 4}}}]}}}
  finds: ['sidecar-first Move template.spec.containers[1] to the top']
proxy before an image of one's own:
  worker: {template: {spec: {containers: [{name: auth, image: example.com/oauth2-proxy}, {name: app, image: example.com/app}]}}}
  finds: ['sidecar-first num-cpus: "1"']
unknown container before Ray:
  worker: {template: {spec: {containers: [{name: agent, image: example.com/agent}, *ray]}}}
  finds: [sidecar-first "agent"]
sidecar second: {worker: {template: {spec: {containers: [*ray, *logs]}}}}
sidecar with Ray's image:
  worker:
    template:
      spec:
        containers:
          - {name: main, image: example.com/app, resources: {limits: {cpu: 4}}}
          - {name: tail, image: 'rayproject/ray:2.54.0', command: [tail, -f, /tmp/log]}

# Amounts.
GPU nodes with no GPU:
  worker: {template: &on-l4 {spec: {nodeSelector: {cloud.google.com/gke-accelerator: nvidia-l4}}}}
  finds: [gpus-undeclared claims every GPU]
GPU taint with no GPU: {worker: {template: {spec: {tolerations: [{key: nvidia.com/gpu}]}}}, finds: [gpus-undeclared tolerates]}
GPU nodes, all in sight:
  worker: {template: *on-l4}
  container: {securityContext: {privileged: true}, env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]}
  finds: [gpus-undeclared claims every GPU]
GPU nodes, all hidden: {worker: {template: *on-l4}, container: {env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]}}
GPU nodes with none wanted: {worker: {template: *on-l4, rayStartParams: {num-gpus: '0'}}}
GPU nodes with a share: {worker: {template: *on-l4}, container: {resources: {limits: {aliyun.com/gpu-mem: 8}}}, cluster: *fixed}
GPUs above the limit:
  worker: {rayStartParams: {num-gpus: '2'}}
  container: {resources: {limits: {nvidia.com/gpu: 1}, requests: {nvidia.com/gpu: 1}}}
  finds: [gpus-above-limit limit is 1]
GPUs with only a network adapter:
  worker: &told-one {rayStartParams: {num-gpus: '1'}}
  container: {resources: {limits: {rdma/hca_shared: 1, vpc.amazonaws.com/efa: 1, hugepages-2Mi: 1Gi}}}
  finds: [gpus-above-limit limit is 0]
GPU by memory: {worker: *told-one, container: {resources: {limits: {aliyun.com/gpu-mem: 8}}}}
GPU by cores: {worker: *told-one, container: {resources: {limits: {tencent.com/vcuda-core: 50}}}}
GPU of Intel: {worker: *told-one, container: {resources: {limits: {gpu.intel.com/i915: 1}}}}
GPU named for its model: {worker: *told-one, container: {resources: {limits: {nvidia.com/A100: 1}}}}
GPU under an unknown name: {worker: *told-one, container: {resources: {limits: {example.com/card: 1}}}}
GPU by annotation: {worker: {<<: *told-one, template: {metadata: {annotations: {gpu-fraction: '0.5'}}}}}
GPU by variable: {worker: *told-one, container: {env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]}}
CPUs above the limit: {worker: {resources: {CPU: '16'}}, finds: [cpus-above-limit 16 CPU]}
lower-case cpu: {worker: {resources: {cpu: '4'}}, finds: [resource-name Write CPU]}
GPU under its Kubernetes name: {worker: {resources: {nvidia.com/gpu: '1'}}, container: *one-gpu, finds: [resource-name Write GPU]}

# The autoscaler.
no CPU amount: {container: &bare {resources: null}, finds: [autoscaler-no-cpu no group scales]}
no CPU amount on the head: {head: {}, head-container: *bare, finds: ['autoscaler-no-cpu num-cpus: "0"']}
no CPU amount beside resources: {worker: {resources: {a: '1'}}, container: *bare, finds: ['autoscaler-no-cpu CPU: "1" in resources']}
only a lower-case cpu: {worker: {resources: {cpu: '4'}}, container: *bare, finds: [autoscaler-no-cpu CPU, resource-name CPU]}
CPU request alone: {container: {resources: {limits: null, requests: {cpu: 2}}}}
no CPU amount with no autoscaler: {container: *bare, cluster: *fixed}
autoscaling with no groups: {head: {}, cluster: {spec: {workerGroupSpecs: null}}, finds: [autoscaler-fails workerGroupSpecs]}
TPU slice:
  worker: {numOfHosts: 2, template: {spec: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v4-podslice, cloud.google.com/gke-tpu-topology: 2x2x2}}}}
  container: &tpu {resources: {limits: {google.com/tpu: 4}}}
TPU that the autoscaler names otherwise:
  worker: {numOfHosts: 4, template: {spec: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice, cloud.google.com/gke-tpu-topology: 4x4}}}}
  container: *tpu
TPU newer than Ray:
  worker: {template: {spec: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu7x, cloud.google.com/gke-tpu-topology: 2x2x1}}}}
  container: *tpu
  finds: [autoscaler-fails tpu7x]
MIG: {container: &mig {resources: {limits: {nvidia.com/mig-1g.5gb: 2}}}, finds: ['mig-not-counted num-gpus: "2"']}
MIG declared: {worker: {rayStartParams: {num-gpus: '2'}}, container: *mig}
MIG beside resources: {worker: {resources: {a: '1'}}, container: *mig, finds: ['mig-not-counted GPU: "2" in resources']}
Neuron devices:
  container: &neuron {resources: {limits: {aws.amazon.com/neuron: 1}}}
  finds: ['accelerator-not-counted \"neuron_cores\":2']
Neuron cores beside a custom resource:
  worker: {rayStartParams: {resources: '"{\"a\": 1}"'}}
  container: {resources: {limits: {aws.amazon.com/neuroncore: 3}}}
  finds: ['accelerator-not-counted {\"a\":1,\"neuron_cores\":3}']
Neuron declared: {worker: {resources: {neuron_cores: '2'}}, container: *neuron}
Neuron with no autoscaler: {container: *neuron, cluster: *fixed}
Neuron that cannot grow: {worker: {minReplicas: 1, maxReplicas: 1}, container: *neuron}
Gaudi: {container: {resources: {limits: {habana.ai/gaudi: 8}}}, finds: ['accelerator-not-counted \"HPU\":8']}
Ascend: {container: {resources: {limits: {huawei.com/Ascend910: 2}}}, finds: ['accelerator-not-counted \"NPU\":2']}
time-sliced GPU: {container: {resources: {limits: {nvidia.com/gpu.shared: 1}}}, finds: ['accelerator-not-counted num-gpus: "1"']}
virtual GPU:
  container: {resources: {limits: {volcano.sh/vgpu-memory: 3000, volcano.sh/vgpu-number: 2}}}
  finds: ['accelerator-not-counted num-gpus: "2"']
unknown device: {container: {resources: {limits: {example.com/fpga: 1}}}, finds: ['accelerator-not-counted \"fpga\":1']}
unknown device beside a GPU: {container: {resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 3000, example.com/x: 1}}}}
network adapters: {container: {resources: {limits: {nvidia.com/rdma_a: 1, nvidia.com/hostdev: 1, aliyun.com/erdma: 1, intel.com/sriov_netdevice: 1}}}}
no worker and no autoscaler: {worker: &none {replicas: 0}, cluster: *fixed, finds: [never-scales waits for ever]}
GPU group that nothing starts:
  head: {}
  worker: *none
  container: {resources: {limits: {cpu: null, nvidia.com/gpu: 1}}}
  cluster: *fixed
  finds: ['never-scales enableInTreeAutoscaling: true in spec, and set num-cpus: "1"']
parked group: {second: *none, cluster: *fixed}
minimum that starts workers: {worker: {replicas: 0, minReplicas: 1}, cluster: *fixed}
no CPU anywhere: {worker: {rayStartParams: {num-cpus: '0'}}, finds: [never-scales no worker that does]}
workers with only a GPU: {worker: {rayStartParams: {num-cpus: '0'}}, container: *one-gpu}
head alone with no CPU: {worker: {replicas: 0, maxReplicas: 0}, finds: ['never-scales num-cpus: "4"']}

# Dynamic Resource Allocation.
claim that the input lacks:
  worker: {template: &claims {spec: {resourceClaims: [{name: dev, resourceClaimTemplateName: one}]}}}
  container: &claimed {resources: {claims: [{name: dev}]}}
  finds: [accelerator-not-counted no GPU for the claim]
claim of two GPUs:
  worker: {template: *claims}
  container: *claimed
  beside: &two-gpus
    - kind: ResourceClaimTemplate
      metadata: {name: one}
      spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpu.nvidia.com, count: 2}}]}}}
  finds: ['accelerator-not-counted num-gpus: "2"']
claim declared: {worker: {template: *claims, rayStartParams: {num-gpus: '2'}}, container: *claimed, beside: *two-gpus}
claim declared and not shown: {worker: {template: *claims, rayStartParams: {num-gpus: '8'}}, container: *claimed}
claim below num-gpus:
  worker: {template: *claims, rayStartParams: {num-gpus: '4'}}
  container: *claimed
  beside: *two-gpus
  finds: [gpus-above-limit claims 2]
claim on GPU nodes with no autoscaler:
  worker: {template: {spec: {tolerations: [{key: nvidia.com/gpu}], resourceClaims: [{name: dev, resourceClaimName: one}]}}}
  container: *claimed
  cluster: *fixed
claim of a compute domain:
  worker: {template: *claims}
  container: *claimed
  beside: [{kind: ComputeDomain, metadata: {name: x}, spec: {channel: {resourceClaimTemplate: {name: one}}}}]
claim of a compute domain by its class:
  worker: {template: *claims}
  container: *claimed
  beside:
    - kind: ResourceClaimTemplate
      metadata: {name: one}
      spec: {spec: {devices: {requests: [{name: a, deviceClassName: compute-domain-default-channel.nvidia.com}]}}}
claim of a compute domain by its name:
  worker: {template: {spec: {resourceClaims: [{name: dev, resourceClaimTemplateName: imex-channel-0}]}}}
  container: *claimed
claim of a class that selects adapters:
  worker: {template: *claims}
  container: *claimed
  beside:
    - {kind: DeviceClass, metadata: {name: fast}, spec: {selectors: [{cel: {expression: device.driver == "dra.net"}}]}}
    - kind: ResourceClaimTemplate
      metadata: {name: one}
      spec: {spec: {devices: {requests: [{name: a, exactly: {deviceClassName: fast}}]}}}

# Labels.
labels as a parameter: {worker: {rayStartParams: {labels: 'a=b,c=d'}}, finds: ['start-params-labels a: "b" and c: "d" in labels']}
labels as JSON for an old Ray:
  worker: {rayStartParams: {labels: '"{\"a\": \"b\"}"'}}
  cluster: {spec: {rayVersion: 2.39.0}}
  finds: [start-params-labels RAY_OVERRIDE_LABELS]
wrong key as a parameter:
  worker: {rayStartParams: {labels: ray.io/zone=a}}
  finds: [start-params-labels top-level, label-key ray.io/availability-zone=a]
short key: {worker: {labels: {ray.io/region: r}}, finds: [label-key Write ray.io/availability-region]}
wrong key and value: {worker: {labels: {ray.io/market_type: Spot}}, finds: ['label-key ray.io/market-type: "spot"']}
invalid key: {worker: {labels: {my team: a}}, finds: [label-key Write my-team]}
invalid name after a valid prefix: {worker: {labels: {example.com/my team: a}}, finds: [label-key Write example.com/my-team]}
labels under an old Ray: {worker: {labels: {team: a}}, cluster: {spec: {rayVersion: 2.40.0}}, finds: [label-key RAY_OVERRIDE_LABELS]}
market type in another word: {worker: {labels: {ray.io/market-type: regular}}, finds: [label-value write spot or on-demand]}
invalid value: {worker: {labels: {team: a b}}, finds: ['label-value team: "a-b"']}
mistyped market type: {worker: {labels: {ray.io/market-type: ondemand}}, finds: ['label-value "on-demand"']}
label against an annotation:
  worker: {labels: {ray.io/availability-zone: a}, template: &in-b {metadata: {annotations: {rayberth.io/zone: b}}}}
  finds: [label-contradiction only on b nodes]
group labels with no version:
  worker: {template: *in-b}
  cluster: {metadata: &opt-in {annotations: {rayberth.io/autoscaler-labels: 'true'}}, spec: {rayVersion: null}}
  finds: [autoscaler-labels-skipped set rayVersion]
group labels for an old Ray:
  worker: {template: *in-b}
  cluster: {metadata: *opt-in, spec: {rayVersion: 2.39.0}}
  finds: [autoscaler-labels-skipped use Ray 2.49]
group labels under Recreate:
  worker: {template: *in-b}
  cluster: {metadata: *opt-in, spec: {upgradeStrategy: {type: Recreate}}}
  finds: [autoscaler-labels-skipped ray.io/availability-zone=b]

# What the extender refuses.
gang size above the maximum: {worker: {template: &eight {metadata: {annotations: {rayberth.io/gang-size: '8'}}}}, finds: [gang-size maxReplicas is 5]}
gang size with no autoscaler: {worker: {template: *eight, maxReplicas: 8}, cluster: *fixed, finds: [gang-size nothing scales it]}
gang size above both: {worker: {template: *eight}, cluster: *fixed, finds: ['gang-size maxReplicas: 8 and replicas: 8']}
gang size on the head: {head: {<<: *idle-head, template: *eight}, finds: [gang-size on the head]}
gang with hard spread:
  worker:
    template:
      metadata: &gang {annotations: {rayberth.io/gang: 'true'}}
      spec: &spread {topologySpreadConstraints: [{maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}
  finds: [gang-refused hard topology spread]
hard spread with no gang: {worker: {template: {spec: *spread}}}
hard spread in a whole cluster: {worker: {minReplicas: 2, template: {spec: *spread}}, cluster: {metadata: *gang}, finds: [gang-refused spread]}
hard spread by default:
  worker: {minReplicas: 2, template: {spec: *spread}}
  config: {placement: {gangByDefault: true}}
  finds: [gang-refused spread]
hard spread of one pod in a whole cluster: {worker: {minReplicas: 1, template: {spec: *spread}}, cluster: {metadata: *gang}}
hard spread under another scheduler: {worker: {template: {metadata: *gang, spec: {<<: *spread, schedulerName: volcano}}}}
hard spread in another scheduler's gang, by a label:
  worker: {template: {metadata: {<<: *gang, labels: {scheduling.x-k8s.io/pod-group: mine}}, spec: *spread}}
hard spread in another scheduler's gang, by an annotation:
  worker: {template: {metadata: {annotations: {rayberth.io/gang: 'true', pod-group-name: mine}}, spec: *spread}}
hard spread in Kubernetes' own gang: {worker: {template: {metadata: *gang, spec: {<<: *spread, schedulingGroup: {podGroupName: mine}}}}}
hard spread behind Kueue's topology gate: {worker: {template: {metadata: *gang, spec: {<<: *spread, schedulingGates: [{name: kueue.x-k8s.io/topology}]}}}}
gang with affinity by KubeRay's label:
  worker:
    template:
      metadata: *gang
      spec:
        affinity:
          podAffinity: &by-zone
            requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {ray.io/cluster: demo}}}]
          podAntiAffinity: *by-zone
  finds: [gang-refused required anti-affinity]
gang with one pod a host:
  worker:
    template:
      metadata: *gang
      spec: &apart
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {ray.io/group: main}}}
              - {topologyKey: zone, labelSelector: {matchLabels: {app: other}}}
gang too large: {worker: {minReplicas: 600, maxReplicas: 600, template: {metadata: *gang}}, finds: [gang-refused 600 pods]}
replica too large: {worker: {numOfHosts: 4, template: {metadata: *gang}}, config: {groups: {maxSize: 2}}, finds: [gang-refused 4 pods]}
cluster too large: {worker: {minReplicas: 512, maxReplicas: 512}, cluster: {metadata: *gang}, finds: [gang-refused 513 pods]}
annotation against the selector:
  worker: {template: {<<: *in-b, spec: {nodeSelector: {topology.kubernetes.io/zone: a}}}}
  finds: [rules-contradict allows only a]
one host and one pod a host:
  worker: {minReplicas: 2, template: {metadata: {annotations: {rayberth.io/required-topology: kubernetes.io/hostname}}, spec: *apart}}
  finds: [rules-contradict one node]
one zone and two zones:
  worker: {template: *in-b}
  second: {template: {spec: {nodeSelector: {topology.kubernetes.io/zone: a}}}}
  cluster: {metadata: {annotations: {rayberth.io/required-topology: topology.kubernetes.io/zone}}}
  finds: [rules-contradict preferred-topology]

# Annotations.
mistyped keys and values:
  worker: {template: {metadata: {annotations: {rayberth.io/gnag: 'yes', rayberth.io/market-type: 'spot,ondemand', rayberth.io/max-runtime: soon}}}}
  finds: [bad-annotation Write rayberth.io/gang, 'bad-annotation "spot,on-demand"', bad-annotation Remove rayberth.io/max-runtime]
cluster's key on a template: {worker: {template: {metadata: *opt-in}}, finds: [bad-annotation in metadata.annotations]}
template's key on the cluster: {cluster: *in-b, finds: [bad-annotation group main's template]}
mistyped rule: {cluster: {metadata: {annotations: {rayberth.io/ignore-checks: 'label-value,label-kye'}}}, finds: ['bad-annotation label-value,label-key']}
no gang beside a topology:
  worker: {template: {metadata: &no-gang {annotations: {rayberth.io/gang: 'false', rayberth.io/required-topology: rack}}}}
  cluster: {metadata: *no-gang}
  finds: [bad-annotation from metadata.annotations, bad-annotation from template.metadata.annotations]
gang on a job with no cluster:
  cluster: {kind: RayJob, metadata: *gang, spec: {clusterSelector: {ray.io/cluster: a}}}
  finds: [bad-annotation creates no cluster]
drain and spread on the cluster:
  cluster: {metadata: {annotations: {rayberth.io/drain-seconds: '60', rayberth.io/spread: rack}}}
  finds: ['bad-annotation set rayberth.io/drain-seconds: "60" in group main', 'bad-annotation set rayberth.io/spread: "rack" in group main']
drain with a unit: {worker: {template: {metadata: {annotations: {rayberth.io/drain-seconds: 2m}}}}, finds: [bad-annotation number of seconds]}
drain on the head: {head: {<<: *idle-head, template: {metadata: {annotations: {rayberth.io/drain-seconds: '60'}}}}}
spread over the required domain:
  worker: {template: {metadata: {annotations: {rayberth.io/spread: rack, rayberth.io/required-topology: rack}}}}
  finds: [bad-annotation Remove rayberth.io/spread]
annotations on the submitter:
  cluster:
    kind: RayJob
    spec: {submitterPodTemplate: {metadata: {annotations: {rayberth.io/zoen: a, rayberth.io/drain-seconds: '5', rayberth.io/inject: 'false'}}}}
  finds: [bad-annotation refuses the RayJob, no-effect drain-seconds is on the submitter]

# Annotations with no effect.
spread: {worker: {template: &by-rack {metadata: {annotations: {rayberth.io/spread: rack}}}}}
spread on the head: {head: {<<: *idle-head, template: *by-rack}, finds: [no-effect on the head]}
spread over a pinned label: {worker: {template: {<<: *by-rack, spec: {nodeSelector: {rack: a}}}}, finds: [no-effect allows only "a"]}
spread over the cluster's domain:
  worker: {template: *by-rack}
  cluster: &in-one-rack {metadata: {annotations: {rayberth.io/required-topology: rack}}}
  finds: [no-effect the cluster's required-topology is rack]
spread over a wider level:
  worker: {template: {metadata: {annotations: {rayberth.io/spread: block, rayberth.io/required-topology: rack}}}}
  config: &levels {topology: {levels: [block, rack]}}
  finds: [no-effect its required-topology is rack]
spread over a narrower level:
  worker: {template: {metadata: {annotations: {rayberth.io/spread: rack, rayberth.io/required-topology: block}}}}
  config: *levels
move with no domain: {worker: {template: &moves {metadata: {annotations: {rayberth.io/move-after: 10m}}}}, finds: [no-effect the group has]}
move with a preferred domain:
  cluster: {metadata: {annotations: {rayberth.io/move-after: 10m, rayberth.io/preferred-topology: rack}}}
  finds: [no-effect the cluster has]
move in the cluster's domain: {worker: {template: *moves}, cluster: *in-one-rack}
move in a group's domain: {worker: {template: *in-one-rack}, cluster: *moves}
move that would fail its RayJob:
  cluster:
    kind: RayJob
    metadata:
      annotations: {rayberth.io/move-after: 10m, rayberth.io/required-topology: rack, rayberth.io/requeue: 'false'}
    spec:
      rayClusterSpec: &only-a-head
        headGroupSpec:
          rayStartParams: {}
          template: {spec: {containers: [{name: ray, image: 'rayproject/ray:2.54.0', resources: {limits: {cpu: 2}}}]}}
  finds: [move-fails-job would stop the head]
move of a RayJob that is requeued:
  cluster:
    kind: RayJob
    metadata: {annotations: {rayberth.io/move-after: 10m, rayberth.io/required-topology: rack}}
    spec: {rayClusterSpec: *only-a-head, shutdownAfterJobFinishes: true}
RayJob that keeps its cluster:
  cluster: &queued-job
    {kind: RayJob, metadata: &queued {annotations: {rayberth.io/gang: 'true'}}, spec: {rayClusterSpec: *only-a-head}}
  finds: ['cannot-requeue shutdownAfterJobFinishes: true']
RayJob that keeps its cluster where nothing is requeued: {cluster: *queued-job, config: {eviction: {requeue: false}}}
RayJob with no word of a queue: {cluster: {kind: RayJob, spec: {rayClusterSpec: *only-a-head}}}
RayJob with deletion rules:
  cluster:
    kind: RayJob
    metadata: *queued
    spec: {rayClusterSpec: *only-a-head, deletionStrategy: {deletionRules: [{policy: DeleteCluster}]}}
  finds: [cannot-requeue deletionRules]
interactive RayJob:
  cluster:
    kind: RayJob
    metadata: *queued
    spec: {rayClusterSpec: *only-a-head, shutdownAfterJobFinishes: true, submissionMode: InteractiveMode}
  finds: [cannot-requeue InteractiveMode]
requeue on a RayCluster:
  cluster: {metadata: {annotations: {rayberth.io/requeue: 'true'}}}
  finds: [no-effect Only a RayJob is requeued]
drain before an exec hook:
  worker: &drains {template: {metadata: {annotations: {rayberth.io/drain-seconds: '60'}}}}
  container: {lifecycle: {preStop: {exec: {command: [ray, stop]}}}}
drain before an HTTPS hook:
  worker: *drains
  container: &https-hook {lifecycle: {preStop: {httpGet: {port: 8443, scheme: HTTPS}}}}
  finds: [no-effect its httpGet uses HTTPS]
HTTPS hook with no drain: {container: *https-hook}
HTTPS hooks and a drain by default:
  container: *https-hook
  head: *idle-head
  head-container: *https-hook
  config: {drain: {defaultSeconds: 60}}
  finds: [no-effect its httpGet uses HTTPS]
annotations as labels:
  worker: {template: {metadata: {labels: {rayberth.io/market-type: spot, rayberth.io/team: a}}}}
  cluster: {metadata: {labels: {rayberth.io/gang: 'true'}}}
  finds: ['no-effect rayberth.io/market-type: "spot" in template.metadata.annotations', no-effect rayberth.io/gang is a label]
