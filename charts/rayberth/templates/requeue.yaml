{{- define "rayberth.requeue" -}}
name: rayberth-requeue
annotations:
  helm.sh/resource-policy: keep
{{- end -}}
{{- if .Values.scheduler.enabled }}
# The right to requeue a RayJob or a Job and to note how long a job has waited, and the policy that confines it to that.
# Helm keeps these as it keeps rayberth-close-nodes, so that an extender that stops can still resume its jobs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "rayberth.requeue" . | nindent 2 }}
rules:
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: [get, list, patch]}
  - {apiGroups: [ray.io], resources: [rayclusters], verbs: [patch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "rayberth.requeue" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rayberth-requeue}
subjects:
  - {kind: ServiceAccount, name: rayberth-scheduler, namespace: {{ quote .Release.Namespace }}}
  - {kind: ServiceAccount, name: rayberth-ungate, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "rayberth.requeue" . | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [UPDATE], resources: [rayjobs, rayclusters]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [jobs]}
  matchConditions:
    - name: by-rayberth
      expression: >-
        request.userInfo.username in [
        'system:serviceaccount:{{ .Release.Namespace }}:rayberth-scheduler',
        'system:serviceaccount:{{ .Release.Namespace }}:rayberth-ungate']
  variables:
    - {name: specs, expression: "[dyn(oldObject), dyn(object)].map(o, has(o.spec) ? o.spec : {})"}
    - {name: metas, expression: "[dyn(oldObject.metadata), dyn(object.metadata)]"}
    - {name: notes, expression: "variables.metas.map(m, has(m.annotations) ? m.annotations : {})"}
  validations:
    - message: rayberth may change nothing in a spec but a RayJob's suspend, or a Job's
      expression: >-
        variables.specs.all(a, variables.specs.all(b, a.all(k,
        (k == 'suspend' && request.kind.kind != 'RayCluster') || (k in b && a[k] == b[k]))))
    - message: rayberth may change no annotation but its own
      expression: >-
        variables.notes.all(a, variables.notes.all(b, a.all(k,
        k.startsWith('status.rayberth.io/') || (k in b && a[k] == b[k]))))
    - message: rayberth may not change a job's other metadata
      expression: >-
        variables.metas.all(a, variables.metas.all(b,
        ['labels', 'finalizers', 'ownerReferences'].all(k, !(k in a) || (k in b && a[k] == b[k]))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "rayberth.requeue" . | nindent 2 }}
spec:
  policyName: rayberth-requeue
  validationActions: [Deny]
{{- end }}
