{{- $this := list . "ungate" }}
{{- define "rayberth.afterUninstall" -}}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}
# After an uninstall nothing else would lift rayberth's gates, open its nodes or resume its jobs. These exist
# only meanwhile.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
  {{- include "rayberth.afterUninstall" 0 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rayberth-ungate
  {{- include "rayberth.afterUninstall" 0 | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
  # Its other rights come from the two roles that it then deletes.
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - apiGroups: [rbac.authorization.k8s.io, admissionregistration.k8s.io]
    resources: [clusterroles, clusterrolebindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [rayberth-close-nodes, rayberth-requeue]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-ungate
  {{- include "rayberth.afterUninstall" 0 | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rayberth-ungate}
{{ include "rayberth.subject" $this }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
  {{- include "rayberth.afterUninstall" 1 | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{ .Values.webhook.podLabels | default dict | toJson }}
      annotations: {{ .Values.webhook.podAnnotations | default dict | toJson }}
    spec:
      serviceAccountName: rayberth-ungate
      restartPolicy: Never
      {{- include "rayberth.hookPodSettings" . | nindent 6 }}
      containers:
        - name: ungate
          {{- include "rayberth.container" . | nindent 10 }}
          args: [ungate, --revoke]
          resources: {{ toJson .Values.webhook.resources }}
