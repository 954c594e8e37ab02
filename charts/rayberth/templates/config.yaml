{{- $config := deepCopy (.Values.config | default dict) }}
{{- if not .Values.scheduler.enabled }}
{{- /* Pods must not be sent to a scheduler that is not there. */}}
{{- $placement := $config.placement | default dict }}
{{- $_ := set $config "placement" (set $placement "enabled" ($placement.enabled | default false)) }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rayberth.metadata" (list . "config") | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml $config | nindent 4 }}
  {{- if .Values.scheduler.enabled }}
  scheduler-config.yaml: |
    {{- include "rayberth.schedulerConfig" . | nindent 4 }}
  {{- end }}
