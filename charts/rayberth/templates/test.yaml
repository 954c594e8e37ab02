# A pod that looks like Ray's and has a placement annotation. It can run only if our scheduler and its extender
# place it. Where webhook.namespaceSelector selects this namespace, it can be created only if the API server reaches
# and trusts the webhook.
apiVersion: v1
kind: Pod
metadata:
  name: rayberth-test
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- mergeOverwrite dict (.Values.webhook.podLabels | default dict) (dict "ray.io/node-type" "worker") | toYaml | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    {{- mergeOverwrite dict (.Values.webhook.podAnnotations | default dict) (dict "rayberth.io/pack" "true") | toYaml | nindent 4 }}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  {{- if .Values.scheduler.enabled }}
  schedulerName: {{ include "rayberth.schedulerName" . | quote }}
  {{- end }}
  {{- include "rayberth.hookPodSettings" . | nindent 2 }}
  containers:
    - name: test
      {{- include "rayberth.container" . | nindent 6 }}
      args: [--version]
