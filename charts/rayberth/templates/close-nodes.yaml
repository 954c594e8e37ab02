{{- define "rayberth.closeNodes" -}}
name: rayberth-close-nodes
annotations:
  helm.sh/resource-policy: keep
{{- end -}}
{{- if .Values.scheduler.enabled }}
# The right to close a node to other schedulers while it is being cleared, and the policy that confines it to
# that one taint. A rollback takes rights away before it stops the extender, which could then not open its nodes
# again. So Helm keeps these, and the Job rayberth-ungate deletes them after an uninstall.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "rayberth.closeNodes" . | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "rayberth.closeNodes" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rayberth-close-nodes}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: {{ quote .Release.Namespace }}}
  - {kind: ServiceAccount, name: rayberth-ungate, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "rayberth.closeNodes" . | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
    - name: by-rayberth
      expression: >-
        request.userInfo.username in [
        'system:serviceaccount:{{ .Release.Namespace }}:rayberth-scheduler',
        'system:serviceaccount:{{ .Release.Namespace }}:rayberth-ungate']
  variables:
    - {name: specs, expression: "[dyn(oldObject.spec), dyn(object.spec)]"}
    - {name: metas, expression: "[dyn(oldObject.metadata), dyn(object.metadata)]"}
    - {name: taints, expression: "variables.specs.map(s, has(s.taints) ? s.taints : [])"}
  validations:
    - message: rayberth may change no taint but rayberth.io/clearing
      expression: >-
        variables.taints[0].filter(t, t.key != 'rayberth.io/clearing') ==
        variables.taints[1].filter(t, t.key != 'rayberth.io/clearing')
    - message: the effect of rayberth.io/clearing must be NoSchedule
      expression: variables.taints[1].all(t, t.key != 'rayberth.io/clearing' || t.effect == 'NoSchedule')
    - message: rayberth may change nothing in a node's spec but its taint
      expression: >-
        variables.specs.all(a, variables.specs.all(b, a.all(k, k == 'taints' || (k in b && a[k] == b[k]))))
    - message: rayberth may not change a node's metadata
      expression: >-
        variables.metas.all(a, variables.metas.all(b,
        ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(k, !(k in a) || (k in b && a[k] == b[k]))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "rayberth.closeNodes" . | nindent 2 }}
spec:
  policyName: rayberth-close-nodes
  validationActions: [Deny]
{{- end }}
