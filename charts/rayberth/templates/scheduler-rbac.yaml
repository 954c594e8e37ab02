{{- if .Values.scheduler.enabled }}
{{- $this := list . "scheduler" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
---
# What the extender needs beyond kube-scheduler's own roles, which Kubernetes keeps up with each version and
# with the API server's feature gates.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rayberth-scheduler
rules:
  - {apiGroups: [ray.io], resources: [rayclusters, rayjobs], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [list, watch]}
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, resourceclaims, resourceclaimtemplates, deviceclasses, devicetaintrules]
    verbs: [list, watch]
  # To lift its scheduling gate, to have a pod tolerate a node that is closed for it, and to keep a Job from
  # counting an evicted pod as failed.
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
{{- range $name, $role := dict "scheduler" "rayberth-scheduler" "kube-scheduler" "system:kube-scheduler" "volume-scheduler" "system:volume-scheduler" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rayberth-{{ $name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }}}
{{ include "rayberth.subject" $this }}
{{- end }}
---
# Only an Event tells Karpenter's spot interruptions from its routine work, and Events on nodes are kept here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: rayberth-node-events, namespace: default}
rules:
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: rayberth-node-events, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rayberth-node-events}
{{ include "rayberth.subject" $this }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [rayberth-scheduler], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [rayberth-history], verbs: [list, watch, patch]}
  # To replace that ConfigMap if it is deleted. Kubernetes cannot limit creation by name.
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rayberth-scheduler}
{{ include "rayberth.subject" $this }}
{{- end }}
