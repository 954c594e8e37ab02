{{- if .Values.webhook.enabled }}
{{- $this := list . "webhook" }}
{{- $builtIn := eq .Values.webhook.certificates.source "builtIn" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rayberth-webhook
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
  # It patches one only to give a RayService's cluster its group labels back.
  - {apiGroups: [ray.io], resources: [rayclusters], verbs: [get, list, watch, patch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch]}
  {{- if include "rayberth.namespaceSelectorText" . }}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  {{- end }}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  {{- if $builtIn }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [zz-rayberth]
    verbs: [get, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rayberth-webhook}
{{ include "rayberth.subject" $this }}
{{- if $builtIn }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [rayberth-webhook-tls], verbs: [get, update]}
  # To replace that Secret if it is deleted. Kubernetes cannot limit creation by name.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rayberth-webhook}
{{ include "rayberth.subject" $this }}
{{- end }}
{{- end }}
