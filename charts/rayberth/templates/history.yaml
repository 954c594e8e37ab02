{{- if .Values.scheduler.enabled }}
# The extender fills it. An upgrade leaves what it holds, since the chart sets no data.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rayberth.metadata" (list . "history") | nindent 2 }}
{{- end }}
