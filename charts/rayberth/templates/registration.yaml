{{- if .Values.webhook.enabled }}
{{- $strict := .Values.webhook.strictNamespaces }}
{{- $spared := list "kube-system" .Release.Namespace }}
{{- range $spared }}
{{- if has . $strict }}
{{- fail (printf "webhook.strictNamespaces must not hold %s: the webhook could then block its own recovery" .) }}
{{- end }}
{{- end -}}
# Configurations run in order of name, so this one comes after other webhooks.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: zz-rayberth
  annotations:
    # AKS would edit the selectors, and each upgrade under Helm 4 would then be a conflict.
    admissions.enforcer/disabled: "true"
  {{- if eq .Values.webhook.certificates.source "certManager" }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/rayberth-webhook
  {{- end }}
webhooks:
  - name: pods.rayberth.io
    {{- include "rayberth.podHook" (list . "Ignore") | nindent 4 }}
    {{- include "rayberth.namespaces" (list . "NotIn" $strict) | nindent 4 }}
  # The same hook again, failing closed: a placement rule must not be dropped in silence.
  - name: placed-pods.rayberth.io
    {{- include "rayberth.podHook" (list . "Fail") | nindent 4 }}
    {{- include "rayberth.namespaces" (list .) | nindent 4 }}
    matchConditions:
      - name: has-a-placement-annotation
        expression: >-
          has(object.metadata.annotations) &&
          object.metadata.annotations[?'rayberth.io/inject'].orValue('') != 'false' &&
          object.metadata.annotations.exists(key, key == 'status.rayberth.io/cluster-rules' ||
          key.startsWith('rayberth.io/') &&
          !(key in ['rayberth.io/inject', 'rayberth.io/copy-pod-labels', 'rayberth.io/copy-node-labels']))
  # Pods that are not Ray's come here only if they ask to.
  - name: other-placed-pods.rayberth.io
    {{- include "rayberth.otherPodHook" (list . "Fail" 5) | nindent 4 }}
      - name: has-a-placement-annotation
        expression: >-
          has(object.metadata.annotations) &&
          object.metadata.annotations.exists(key, key.matches('^(?i)rayberth[.]io/') &&
          !(key in ['rayberth.io/inject', 'rayberth.io/copy-pod-labels', 'rayberth.io/copy-node-labels',
          'rayberth.io/drain-seconds']))
  {{- if ((.Values.config).placement).allGpuPods }}
  # These go to the default scheduler while the webhook is away.
  - name: gpu-pods.rayberth.io
    {{- include "rayberth.otherPodHook" (list . "Ignore" 2) | nindent 4 }}
      - name: is-left-to-the-default-scheduler
        expression: >-
          object.spec.?schedulerName.orValue('') in
          ['', 'default-scheduler', '{{ include "rayberth.schedulerName" . }}-sampled'] &&
          object.spec.?nodeName.orValue('') == ''
      - name: asks-for-a-gpu
        expression: >-
          object.spec.?resourceClaims.orValue([]).size() > 0 ||
          (object.spec.containers + object.spec.?initContainers.orValue([])).exists(container,
          container.?resources.?limits.orValue({}).exists(name,
          name.matches('{{ include "rayberth.gpuPattern" . }}') && string(container.resources.limits[name]) != '0'))
  {{- end }}
  - name: bindings.rayberth.io
    {{- include "rayberth.bindingHook" (list . "Ignore") | nindent 4 }}
    {{- include "rayberth.namespaces" (list . "NotIn" (concat $spared $strict | uniq)) | nindent 4 }}
  - name: rayclusters.rayberth.io
    {{- include "rayberth.clusterHook" (list . "Ignore") | nindent 4 }}
    {{- include "rayberth.namespaces" (list .) | nindent 4 }}
  # The hook above marks the templates of a cluster that starts whole, so that its pods fail closed. This one
  # is called only if that did not happen, and refuses a cluster that would be left without its marks.
  - name: whole-rayclusters.rayberth.io
    {{- include "rayberth.clusterHook" (list . "Fail") | nindent 4 }}
    {{- include "rayberth.namespaces" (list .) | nindent 4 }}
    matchConditions:
      - name: starts-whole
        expression: >-
          !has(object.metadata.deletionTimestamp) &&
          {{- include "rayberth.startsWhole" (list . "object") | nindent 10 }}
      - name: lacks-a-mark
        expression: >-
          !([object.?spec.?headGroupSpec.orValue({})] + object.?spec.?workerGroupSpecs.orValue([])).all(group,
          group.?template.?metadata.?annotations[?'status.rayberth.io/cluster-rules'].hasValue())
      - name: is-not-older-than-its-rule
        expression: >-
          oldObject == null ||
          oldObject.?spec.?headGroupSpec.?template.?metadata.?annotations[?'status.rayberth.io/cluster-rules'].hasValue() ||
          !{{ include "rayberth.startsWhole" (list . "oldObject") | nindent 10 | trim }}
  # These two refuse mistyped annotations, and patch only what Kueue manages.
  {{- range list "rayjobs" "rayservices" }}
  - name: {{ . }}.rayberth.io
    {{- include "rayberth.hook" (list $ "Ignore" . 5) | nindent 4 }}
    {{- include "rayberth.namespaces" (list $) | nindent 4 }}
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [{{ . }}]}
  {{- end }}
  # The same hooks again, failing closed: without our rules Kueue could pick a flavor that they exclude.
  {{- range $resource, $spec := dict "rayclusters" "spec" "rayjobs" "spec.?rayClusterSpec" "rayservices" "spec.?rayClusterConfig" }}
  - name: kueue-{{ $resource }}.rayberth.io
    {{- include "rayberth.hook" (list $ "Fail" $resource 5) | nindent 4 }}
    {{- include "rayberth.namespaces" (list $) | nindent 4 }}
    rules:
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE], resources: [{{ $resource }}]}
    objectSelector:
      matchExpressions:
        - {key: kueue.x-k8s.io/queue-name, operator: Exists}
        - {key: ray.io/originated-from-crd, operator: DoesNotExist}
    matchConditions:
      - name: has-a-rule-on-nodes
        expression: >-
          ([object.?{{ $spec }}.?headGroupSpec.orValue({})] +
          object.?{{ $spec }}.?workerGroupSpecs.orValue([])).exists(group,
          group.?template.?metadata.?annotations[?'rayberth.io/inject'].orValue('') != 'false' &&
          ['market-type', 'zone', 'region', 'gpu-model'].exists(rule,
          group.?template.?metadata.?annotations[?('rayberth.io/' + rule)].hasValue()))
  {{- end }}
  {{- if $strict }}
  - name: strict-pods.rayberth.io
    {{- include "rayberth.podHook" (list . "Fail") | nindent 4 }}
    {{- include "rayberth.namespaces" (list . "In" $strict) | nindent 4 }}
  - name: strict-bindings.rayberth.io
    {{- include "rayberth.bindingHook" (list . "Fail") | nindent 4 }}
    {{- include "rayberth.namespaces" (list . "In" $strict) | nindent 4 }}
  {{- end }}
{{- end }}
