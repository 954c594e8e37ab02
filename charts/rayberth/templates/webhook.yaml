{{- if .Values.webhook.enabled }}
{{- $this := list . "webhook" }}
{{- $certificates := .Values.webhook.certificates }}
{{- $builtIn := eq $certificates.source "builtIn" }}
{{- $port := toString .Values.webhook.port }}
{{- $metricsPort := toString .Values.webhook.metricsPort }}
{{- if eq $port $metricsPort }}
{{- fail "webhook.port and webhook.metricsPort must differ" }}
{{- end }}
{{- include "rayberth.deployment" $this }}
      containers:
        - name: webhook
          {{- include "rayberth.container" . | nindent 10 }}
          args:
            - webhook
            - --config=/etc/rayberth/config.yaml
            - --log-level={{ .Values.logLevel }}
            - --listen=:{{ $port }}
            - --metrics-listen=:{{ $metricsPort }}
            - --shutdown-delay=10
            {{- if not $builtIn }}
            - --tls-cert=/etc/tls/tls.crt
            - --tls-key=/etc/tls/tls.key
            {{- end }}
          {{- with include "rayberth.namespaceSelectorText" . }}
          env:
            - {name: RAYBERTH_NAMESPACE_SELECTOR, value: {{ quote . }}}
          {{- end }}
          ports:
            - {name: https, containerPort: {{ $port }}}
            - {name: metrics, containerPort: {{ $metricsPort }}}
          {{- include "rayberth.probes" $metricsPort | nindent 10 }}
          resources: {{ toJson .Values.webhook.resources }}
          volumeMounts:
            - {name: config, mountPath: /etc/rayberth, readOnly: true}
            {{- if not $builtIn }}
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: rayberth-config}}
        {{- if eq $certificates.source "secret" }}
        - name: tls
          secret:
            secretName: {{ required "webhook.certificates.secretName is required when the source is secret" $certificates.secretName | quote }}
        {{- else if not $builtIn }}
        - {name: tls, secret: {secretName: rayberth-webhook-issued}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "rayberth.labels" "webhook" | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
---
{{ include "rayberth.disruptionBudget" $this }}
{{- if $builtIn }}
---
# The replicas fill this in. It is here so that uninstalling removes it.
apiVersion: v1
kind: Secret
metadata:
  {{- include "rayberth.metadata" (list . "webhook-tls") | nindent 2 }}
{{- else if eq $certificates.source "certManager" }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
spec:
  secretName: rayberth-webhook-issued
  dnsNames: [rayberth-webhook.{{ .Release.Namespace }}.svc]
  issuerRef: {{ $certificates.issuerRef | default (dict "name" "rayberth-webhook") | toJson }}
{{- if not $certificates.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "rayberth.metadata" $this | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
{{- end }}
