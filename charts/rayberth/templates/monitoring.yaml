{{- define "rayberth.monitoringMetadata" -}}
{{ include "rayberth.metadata" . }}
{{- with (first .).Values.monitoring.labels }}
{{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- if .Values.monitoring.serviceMonitor }}
{{- /* A Service has one number for a port, and an older Kubernetes cannot find a sidecar's by name. */}}
{{- $webhookPort := toString .Values.webhook.metricsPort }}
{{- $shared := eq $webhookPort "8080" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "rayberth.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: rayberth{{ if not $shared }}, app.kubernetes.io/component: scheduler{{ end }}}
  ports:
    - {name: metrics, port: 8080}
{{- if not $shared }}
---
apiVersion: v1
kind: Service
metadata:
  name: rayberth-webhook-metrics
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "rayberth.labels" "metrics" | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "rayberth.labels" "webhook" | nindent 4 }}
  ports:
    - {name: metrics, port: {{ $webhookPort }}}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "rayberth.monitoringMetadata" (list . "metrics") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "rayberth.labels" "metrics" | nindent 6 }}
  podTargetLabels: [app.kubernetes.io/component]
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "rayberth.monitoringMetadata" (list . "alerts") | nindent 2 }}
spec:
  {{- /* A half that is turned off is not missed. */}}
  {{- $wanted := dict "RayberthWebhookAbsent" .Values.webhook.enabled "RayberthSchedulerAbsent" .Values.scheduler.enabled }}
  groups:
    {{- range (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
    - name: {{ .name }}
      rules:
        {{- range .rules }}
        {{- if dig .alert true $wanted }}
        {{- list . | toYaml | nindent 8 }}
        {{- end }}
        {{- end }}
    {{- end }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rayberth.monitoringMetadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  rayberth.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
