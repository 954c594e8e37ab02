{{- if .Values.scheduler.enabled }}
{{- $this := list . "scheduler" }}
{{- $image := .Values.scheduler.image }}
{{- /* Managed clusters report versions such as v1.33.5-eks-113cf36. */}}
{{- $version := regexFind "^v[0-9]+\\.[0-9]+\\.[0-9]+" .Capabilities.KubeVersion.Version }}
{{- $gates := list }}
{{- range $name, $on := .Values.scheduler.featureGates }}
{{- $gates = append $gates (printf "%s=%v" $name $on) }}
{{- end }}
{{- include "rayberth.deployment" $this }}
      # As a sidecar, the extender starts before kube-scheduler and stops after it.
      initContainers:
        - name: extender
          restartPolicy: Always
          {{- include "rayberth.container" . | nindent 10 }}
          args:
            - extender
            - --config=/etc/rayberth/config.yaml
            - --log-level={{ .Values.logLevel }}
            - --metrics-listen=:8080
            - --lease={{ .Release.Namespace }}/rayberth-scheduler
          ports:
            - {name: metrics, containerPort: 8080}
          {{- include "rayberth.probes" 8080 | nindent 10 }}
          resources: {{ toJson .Values.scheduler.extenderResources }}
          volumeMounts:
            - {name: config, mountPath: /etc/rayberth, readOnly: true}
      containers:
        - name: kube-scheduler
          image: {{ include "rayberth.image" (list $image $version) }}
          imagePullPolicy: {{ $image.pullPolicy }}
          {{- include "rayberth.containerSecurity" . | nindent 10 }}
          command:
            - kube-scheduler
            - --config=/etc/rayberth/scheduler-config.yaml
            - --authentication-skip-lookup
            {{- with $gates }}
            - {{ printf "--feature-gates=%s" (join "," .) | quote }}
            {{- end }}
            {{- range .Values.scheduler.extraArgs }}
            - {{ quote . }}
            {{- end }}
          readinessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.scheduler.resources }}
          volumeMounts:
            - {name: config, mountPath: /etc/rayberth, readOnly: true}
      volumes:
        - {name: config, configMap: {name: rayberth-config}}
---
{{ include "rayberth.disruptionBudget" $this }}
{{- end }}
