groups:
  - name: rayberth
    rules:
      - alert: RayberthUnstampedPods
        expr: max(rayberth_pods_needing_replacement + rayberth_pods_awaiting_repair) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Ray pods run without their node's labels. Delete those with a NeedsReplacement Event.
      - alert: RayberthWebhookErrors
        expr: >-
          sum(increase(rayberth_http_requests_total{route=~"/mutate/.*", code!="200"}[10m])) > 0
          or sum(increase(rayberth_cache_misses_total{result="failed"}[10m])) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The webhook is failing requests or lookups. See its log.
      - alert: RayberthWebhookAbsent
        expr: absent(rayberth_ray_pods)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No webhook replica is being scraped. New Ray pods are refused, or start without their labels.
      - alert: RayberthSchedulerAbsent
        expr: absent(rayberth_leading == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No scheduler replica leads and is being scraped. Ray pods with placement rules stay pending.
      - alert: RayberthNotReady
        expr: rayberth_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A rayberth server is not ready. Its /readyz says why.
      - alert: RayberthStaleCache
        expr: rayberth_cache_age_seconds > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A rayberth server has lost touch with the API server.
      - alert: RayberthCertificateExpiring
        expr: min(rayberth_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The webhook's certificate expires within 14 days and has not been renewed.
      - alert: RayberthGroupWaitingLong
        expr: max(rayberth_group_longest_wait_seconds) > 1800
        labels: {severity: info}
        annotations:
          summary: A worker group has waited 30 minutes. Run `kubectl rayberth explain` on one of its pods.
      - alert: RayberthQueueStalled
        expr: max(rayberth_queue_longest_wait_seconds) > 18 * 3600 or max(rayberth_gpus_reserved_idle) > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: >-
            A job has waited about a day, or reserved GPUs have stood idle for 6 hours. See the GroupReserving and
            GroupCannotFit Events, and whether the pods in the way declare a limit.
      - alert: RayberthManyEvictions
        expr: sum(increase(rayberth_evictions_total[15m])) > 50
        labels: {severity: warning}
        annotations:
          summary: >-
            Over 50 pods were evicted in 15 minutes. Their EvictedForPriority and EvictedForOverrun Events say for
            whom.
      - alert: RayberthUnhealthyGpus
        expr: max by (state, cause) (rayberth_gpus_troubled{state!="maintenance"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value }} GPUs are {{ $labels.state }} ({{ $labels.cause }}). `kubectl rayberth status` names their nodes.
      - alert: RayberthMaintenancePlanned
        expr: max by (cause) (rayberth_gpus_troubled{state="maintenance"}) > 0
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $value }} GPUs go down for maintenance at {{ $labels.cause }}. Afterwards, remove
            rayberth.io/maintenance-at from their nodes.
