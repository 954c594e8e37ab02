image:
  repository: rayberth
  tag: ""  # By default, the chart's appVersion.
  digest: ""  # sha256:..., in place of the tag.
  pullPolicy: IfNotPresent
imagePullSecrets: []
logLevel: info

# The configuration file; see docs/configuration.md. A change rolls the pods.
config: {}

# The class rayberth, which no workload can preempt. A server whose priorityClassName is empty uses it.
priorityClass:
  create: true

webhook:
  enabled: true
  replicas: 2
  # Here a Ray pod is neither created nor bound while the webhook cannot be reached.
  strictNamespaces: []
  # A label selector. The webhook leaves other namespaces alone.
  namespaceSelector: {}
  # For a control plane that cannot reach pods. Both ports must then be free on the node.
  hostNetwork: false
  port: 8443
  metricsPort: 8080
  certificates:
    # builtIn: the replicas make and renew their own. certManager: cert-manager does. secret: you do.
    source: builtIn
    issuerRef: {}   # For certManager; by default, a self-signed Issuer.
    secretName: ""  # For secret: tls.crt and tls.key, for rayberth-webhook.NAMESPACE.svc.
    caBundle: ""    # For secret: the authority, in PEM.
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []  # By default, over nodes where possible.
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {}  # Each key replaces the chart's own.

scheduler:
  enabled: true
  replicas: 2
  # The share of the nodes that the profile rayberth-sampled looks at; 0 leaves it to kube-scheduler. On a large
  # cluster, less binds faster, and more gives soft preferences a wider choice: see docs/performance.md.
  sampledPercentage: 3
  # For kube-scheduler, which needs the gates that the cluster's own has, such as {DRAExtendedResource: true}.
  featureGates: {}
  extraArgs: []
  image:
    repository: registry.k8s.io/kube-scheduler
    tag: ""  # By default, the cluster's own version.
    digest: ""
    pullPolicy: IfNotPresent
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  extenderResources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []  # By default, over nodes where possible.
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {}  # Each key replaces the chart's own.

monitoring:
  scrapeAnnotations: true
  # These two need the Prometheus Operator. The dashboard is a ConfigMap for Grafana's sidecar.
  serviceMonitor: false
  prometheusRule: false
  dashboard: false
  labels: {}  # For those three, to match your Prometheus' selectors.
