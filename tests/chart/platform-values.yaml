# Every value that a platform team may need, at once.
image: {digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
webhook:
  hostNetwork: true
  port: 10443
  metricsPort: 10080
  strictNamespaces: [strict]
  namespaceSelector:
    matchLabels: {ray: "yes"}
    matchExpressions:
      - {key: tier, operator: NotIn, values: [system, audit]}
      - {key: frozen, operator: DoesNotExist}
  affinity: &affinity
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [system]}]}]
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: platform}}}
  topologySpreadConstraints: &spread
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}
  podLabels: &labels {team: platform, app.kubernetes.io/name: mine}
  podAnnotations: &annotations {sidecar.istio.io/inject: "false", note: "a: {{ b }}\n\"c\""}
  podSecurityContext: &security {runAsUser: 1000680000, fsGroup: 0}
scheduler:
  featureGates: {ContextualLogging: false, DynamicResourceAllocation: true}
  extraArgs: [--v=3]
  image: {digest: "sha256:fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210"}
  priorityClassName: mine
  affinity: *affinity
  topologySpreadConstraints: *spread
  podLabels: *labels
  podAnnotations: *annotations
  podSecurityContext: *security
