{{/* A cluster has one rayberth, so names are fixed. These take the component's name. */}}
{{- define "rayberth.labels" -}}
app.kubernetes.io/name: rayberth
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* These take (list $ COMPONENT). */}}
{{- define "rayberth.metadata" -}}
name: rayberth-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "rayberth.labels" (last .) | nindent 2 }}
{{- end }}

{{- define "rayberth.subject" -}}
subjects:
  - {kind: ServiceAccount, name: rayberth-{{ last . }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}

{{- define "rayberth.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "rayberth.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "rayberth.labels" (last .) | nindent 6 }}
{{- end }}

{{/* A Deployment, up to its containers and volumes. */}}
{{- define "rayberth.deployment" -}}
{{- $root := first . }}
{{- $component := last . }}
{{- $values := get $root.Values $component }}
{{- $selector := include "rayberth.labels" $component | fromYaml }}
{{- $annotations := dict }}
{{- if $root.Values.monitoring.scrapeAnnotations }}
{{- $annotations = dict "prometheus.io/scrape" "true" "prometheus.io/port" ($values.metricsPort | default 8080 | toString) }}
{{- end }}
{{- $annotations = mergeOverwrite $annotations ($values.podAnnotations | default dict) }}
{{- $_ := set $annotations "checksum/config" (include (print $root.Template.BasePath "/config.yaml") $root | sha256sum) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rayberth.metadata" . | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    {{- if $values.hostNetwork }}
    # A node has its ports only once, so there may be no room for one more replica.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "rayberth.labels" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- mergeOverwrite dict ($values.podLabels | default dict) $selector | toYaml | nindent 8 }}
      annotations:
        {{- toYaml $annotations | nindent 8 }}
    spec:
      serviceAccountName: rayberth-{{ $component }}
      {{- include "rayberth.podSettings" . | nindent 6 }}
      {{- if and (not $values.priorityClassName) $root.Values.priorityClass.create }}
      priorityClassName: rayberth
      {{- end }}
      {{- if $values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with $values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      topologySpreadConstraints:
        {{- range $values.topologySpreadConstraints }}
        - {{ toJson (hasKey . "labelSelector" | ternary . (set (deepCopy .) "labelSelector" (dict "matchLabels" $selector))) }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "rayberth.labels" $component | nindent 14 }}
        {{- end }}
{{- end }}

{{/*
The rayberth image names a user of its own. kube-scheduler's would run as root, so its pod needs an id, except on
OpenShift, which assigns one and refuses any other.
*/}}
{{- define "rayberth.podSettings" -}}
{{- $root := first . }}
{{- $values := get $root.Values (last .) }}
{{- $security := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- if and (eq (last .) "scheduler") (not ($root.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
{{- $security = merge $security (dict "runAsUser" 65532 "runAsGroup" 65532) }}
{{- end }}
{{- range $key, $value := $values.podSecurityContext }}
{{- $_ := set $security $key $value }}
{{- if kindIs "invalid" $value }}
{{- $_ := unset $security $key }}
{{- end }}
{{- end -}}
securityContext: {{ toJson $security }}
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $key, $value := pick $values "priorityClassName" "nodeSelector" "tolerations" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes $. For the pods of Helm's hooks, which go where the webhook may but do not count among its replicas. */}}
{{- define "rayberth.hookPodSettings" -}}
{{ include "rayberth.podSettings" (list . "webhook") }}
{{- with dig "affinity" "nodeAffinity" nil .Values.webhook }}
affinity: {{ toJson (dict "nodeAffinity" .) }}
{{- end }}
{{- end }}

{{/* Takes (list IMAGE DEFAULT-TAG). */}}
{{- define "rayberth.image" -}}
{{- $image := first . }}
{{- if $image.digest }}
{{- printf "%s@%s" $image.repository $image.digest | quote }}
{{- else }}
{{- $tag := $image.tag | default (last .) | required "scheduler.image.tag is required: the cluster's version is not readable" }}
{{- printf "%s:%s" $image.repository $tag | quote }}
{{- end }}
{{- end }}

{{/* Takes a port. */}}
{{- define "rayberth.probes" -}}
readinessProbe:
  httpGet: {path: /readyz, port: {{ . }}}
  periodSeconds: 2
  timeoutSeconds: 3
livenessProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}

{{- define "rayberth.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* The rest take $. */}}
{{- define "rayberth.container" -}}
image: {{ include "rayberth.image" (list .Values.image .Chart.AppVersion) }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{ include "rayberth.containerSecurity" . }}
{{- end }}

{{- define "rayberth.schedulerName" -}}
{{ ((.Values.config).placement).schedulerName | default "rayberth" }}
{{- end }}
