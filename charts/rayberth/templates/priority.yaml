{{- if .Values.priorityClass.create -}}
# The highest priority that is not the system's, whose classes GKE allows outside kube-system only with a quota.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: rayberth
value: 1000000000
preemptionPolicy: Never
description: For rayberth's own servers. No workload preempts them, and they preempt none.
{{- end }}
