{{/* Each takes (list $ FAILURE-POLICY), and the first also a route and a timeout. */}}
{{- define "rayberth.hook" -}}
{{- $root := first . -}}
clientConfig:
  service: {namespace: {{ $root.Release.Namespace | quote }}, name: rayberth-webhook, path: /mutate/{{ index . 2 }}}
  {{- with $root.Values.webhook.certificates }}
  {{- if eq .source "secret" }}
  caBundle: {{ required "webhook.certificates.caBundle is required when the source is secret" .caBundle | b64enc }}
  {{- end }}
  {{- end }}
failurePolicy: {{ index . 1 }}
timeoutSeconds: {{ index . 3 }}
reinvocationPolicy: IfNeeded
sideEffects: None
admissionReviewVersions: [v1]
{{- end }}

{{- define "rayberth.podHook" -}}
{{ include "rayberth.hook" (concat . (list "pods" 5)) }}
rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
objectSelector:
  matchExpressions:
    - {key: ray.io/node-type, operator: In, values: [head, worker]}
{{- end }}

{{/* It also takes a timeout, and ends in a list of conditions that the caller adds to. */}}
{{- define "rayberth.otherPodHook" -}}
{{ include "rayberth.hook" (list (first .) (index . 1) "pods" (last .)) }}
{{ include "rayberth.namespaces" (list (first .) "NotIn" (list "kube-system" (first .).Release.Namespace | uniq)) }}
rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
objectSelector:
  matchExpressions:
    - {key: ray.io/node-type, operator: DoesNotExist}
matchConditions:
  - name: has-not-opted-out
    expression: object.metadata.?annotations[?'rayberth.io/inject'].orValue('') != 'false'
  - name: is-not-of-its-node
    expression: >-
      !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in ['DaemonSet', 'Node'])
{{- end }}

{{/* A regular expression for the resources that count as GPUs. Takes $. */}}
{{- define "rayberth.gpuPattern" -}}
{{- $builtIn := list "nvidia.com/gpu" "nvidia.com/gpu.shared" "nvidia.com/mig-*" "amd.com/gpu" "google.com/tpu" "gpu.*/gpu" "gpu.*/mig" "tpu.google.com/device" "deviceclass.resource.kubernetes.io/*" }}
{{- $globs := concat $builtIn (((.Values.config).placement).gpuResources | default list) -}}
^({{ join "|" $globs | replace "." "[.]" | replace "*" ".*" | replace "?" "." }})$
{{- end }}

{{- define "rayberth.bindingHook" -}}
{{ include "rayberth.hook" (concat . (list "bindings" 2)) }}
rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings]}
# A Binding has its pod's name but not its labels.
matchConditions:
  - name: is-named-like-a-ray-pod
    expression: object.metadata.name.contains('-worker') || object.metadata.name.contains('-head')
{{- end }}

{{- define "rayberth.clusterHook" -}}
{{ include "rayberth.hook" (concat . (list "rayclusters" 5)) }}
rules:
  - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayclusters]}
{{- end }}

{{/* In CEL, whether a RayCluster starts whole. Takes (list $ VARIABLE). */}}
{{- define "rayberth.startsWhole" -}}
{{- $default := (((first .).Values.config).placement).gangByDefault | default false -}}
({{ last . }}.metadata.?annotations[?'rayberth.io/gang'].orValue('{{ $default }}') != 'false' ||
{{ last . }}.metadata.?annotations[?'rayberth.io/required-topology'].hasValue() ||
{{ last . }}.metadata.?annotations[?'rayberth.io/preferred-topology'].hasValue())
{{- end }}

{{/* webhook.namespaceSelector. Takes (list $), or (list $ OPERATOR NAMESPACES) to narrow it by name. */}}
{{- define "rayberth.namespaces" -}}
{{- $selector := deepCopy ((first .).Values.webhook.namespaceSelector | default dict) }}
{{- if and (rest .) (last .) }}
{{- $byName := dict "key" "kubernetes.io/metadata.name" "operator" (index . 1) "values" (last .) }}
{{- $_ := set $selector "matchExpressions" (append ($selector.matchExpressions | default list) $byName) }}
{{- end }}
{{- with $selector -}}
namespaceSelector: {{ toJson . }}
{{- end }}
{{- end }}

{{/* The same as kubectl writes a selector. Takes $. */}}
{{- define "rayberth.namespaceSelectorText" -}}
{{- $selector := .Values.webhook.namespaceSelector | default dict }}
{{- $parts := list }}
{{- range $key, $value := $selector.matchLabels }}
{{- $parts = append $parts (printf "%s=%s" $key $value) }}
{{- end }}
{{- range $selector.matchExpressions }}
{{- if has .operator (list "In" "NotIn") }}
{{- $parts = append $parts (printf "%s %s (%s)" .key (lower .operator) (join "," .values)) }}
{{- else }}
{{- $parts = append $parts (print (eq .operator "Exists" | ternary "" "!") .key) }}
{{- end }}
{{- end }}
{{- join "," $parts }}
{{- end }}
