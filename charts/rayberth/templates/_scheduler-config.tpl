{{- define "rayberth.schedulerConfig" -}}
# A second kube-scheduler, with `rayberth extender` beside it on loopback.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: true
  resourceNamespace: {{ .Release.Namespace | quote }}
  resourceName: rayberth-scheduler
clientConnection:
  qps: 200
  burst: 400
profiles:
  # Sees every node, as a rule that only the extender knows requires.
  - schedulerName: {{ include "rayberth.schedulerName" . | quote }}
    percentageOfNodesToScore: 100
    plugins: &plugins
      # Each rank outweighs all below it together. First come a pod's own preferences, 400 points for the least
      # of them. Then the extender's choice, 200 points. Last is the emptiest node (LeastAllocated), at most 100
      # points, which decides for a pod that is not packed.
      score:
        disabled:
          - name: NodeResourcesBalancedAllocation
          - name: ImageLocality
        enabled:
          - {name: TaintToleration, weight: 2000}
          - {name: NodeAffinity, weight: 400}
          - {name: InterPodAffinity, weight: 400}
          - {name: PodTopologySpread, weight: 400}
          - {name: NodeResourcesFit, weight: 1}
    pluginConfig:
      - &no-default-spread
        name: PodTopologySpread
        args: {defaultingType: List}
      - name: DefaultPreemption
        args: {minCandidateNodesPercentage: 100}
  # Looks at only a sample of the nodes, which is several times cheaper on a large cluster.
  - schedulerName: {{ include "rayberth.schedulerName" . }}-sampled
    {{- with .Values.scheduler.sampledPercentage }}
    percentageOfNodesToScore: {{ . }}
    {{- end }}
    plugins: *plugins
    pluginConfig:
      - *no-default-spread
extenders:
  - urlPrefix: http://127.0.0.1:8888
    filterVerb: filter
    prioritizeVerb: prioritize
    preemptVerb: preempt
    weight: 2
    nodeCacheCapable: true
    httpTimeout: 10s
  # A gang's bind requests stay open until all its members have arrived.
  - urlPrefix: http://127.0.0.1:8888
    bindVerb: bind
    nodeCacheCapable: true
    httpTimeout: 90s
{{- end }}
