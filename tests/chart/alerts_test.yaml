# For `promtool test rules`. Each alert is quiet while all is well, and fires when it is not.
rule_files: [../../charts/rayberth/files/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - &webhook {series: rayberth_ray_pods, values: 0+0x300}
      - &scheduler {series: rayberth_leading, values: 1+0x300}
      - {series: rayberth_pods_needing_replacement, values: 0+0x19 1+0x40}
      - {series: rayberth_pods_awaiting_repair, values: 0 3 0+0x58}
      - {series: 'rayberth_http_requests_total{route="/mutate/pods", code="200"}', values: 0+50x60}
      - {series: 'rayberth_http_requests_total{route="/mutate/pods", code="500"}', values: 0+0x19 1+1x40}
      - {series: rayberth_ready, values: 0 0 1+0x17 0+0x40}
      - {series: rayberth_cache_age_seconds, values: 25+0x19 60+60x40}
      - {series: rayberth_certificate_expiry_timestamp_seconds, values: 5000000+0x19 1000000+0x40}
      - {series: rayberth_group_longest_wait_seconds, values: 0+60x60}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 18m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="RayberthUnstampedPods"}', value: 1}
          - {labels: '{alertname="RayberthWebhookErrors"}', value: 1}
          - {labels: '{alertname="RayberthNotReady"}', value: 1}
          - {labels: '{alertname="RayberthStaleCache"}', value: 1}
          - {labels: '{alertname="RayberthCertificateExpiring"}', value: 1}
          - {labels: '{alertname="RayberthGroupWaitingLong"}', value: 1}
  - interval: 1m
    input_series:
      - *webhook
      - *scheduler
      - {series: 'rayberth_cache_misses_total{result="failed"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="RayberthWebhookErrors"}', value: 1}]
  # One job waits for ever, and reserves nothing.
  - interval: 5m
    input_series:
      - *webhook
      - *scheduler
      - {series: rayberth_queue_longest_wait_seconds, values: 0+300x300}
      - {series: rayberth_gpus_reserved_idle, values: 0+0x300}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 23h, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples: [{labels: '{alertname="RayberthQueueStalled"}', value: 1}]
  # GPUs are idle for five hours, are used, and then stay idle.
  - interval: 5m
    input_series:
      - *webhook
      - *scheduler
      - {series: rayberth_queue_longest_wait_seconds, values: 600+0x160}
      - {series: rayberth_gpus_reserved_idle, values: 8+0x59 0+0x11 8+0x88}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 11h, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 13h
        exp_samples: [{labels: '{alertname="RayberthQueueStalled"}', value: 1}]
  # A trickle of evictions, and then a burst that neither cause makes alone.
  - interval: 1m
    input_series:
      - *webhook
      - *scheduler
      - {series: 'rayberth_evictions_total{cause="priority"}', values: 0+1x29 55+0x10}
      - {series: 'rayberth_evictions_total{cause="overrun"}', values: 0+0x29 25+0x10}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 29m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 32m
        exp_samples: [{labels: '{alertname="RayberthManyEvictions"}', value: 1}]
  # One webhook replica goes, and then the other. The leading scheduler goes, and the other never takes over.
  - interval: 1m
    input_series:
      - {series: 'rayberth_ray_pods{pod="a"}', values: 0+0x4 stale}
      - {series: 'rayberth_ray_pods{pod="b"}', values: 0+0x19 stale}
      - {series: 'rayberth_leading{pod="c"}', values: 1+0x29 stale}
      - {series: 'rayberth_leading{pod="d"}', values: 0+0x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 23m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 28m
        exp_samples: [{labels: '{alertname="RayberthWebhookAbsent"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 38m
        exp_samples:
          - {labels: '{alertname="RayberthWebhookAbsent"}', value: 1}
          - {labels: '{alertname="RayberthSchedulerAbsent"}', value: 1}
  # A quarantine that passes, a fault that stays, and a maintenance.
  - interval: 1m
    input_series:
      - *webhook
      - *scheduler
      - {series: 'rayberth_gpus_troubled{state="quarantined", cause="OutOfcpu"}', values: 8+0x3 stale}
      - {series: 'rayberth_gpus_troubled{state="unhealthy", cause="condition GPUMissing"}', values: 0+0x9 8+0x20}
      - {series: 'rayberth_gpus_troubled{state="maintenance", cause="2026-03-02T02:00:00Z"}', values: 0+0x9 64+0x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 9m, exp_samples: []}
      - expr: count by (alertname, cause) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="RayberthUnhealthyGpus", cause="condition GPUMissing"}', value: 1}
          - {labels: '{alertname="RayberthMaintenancePlanned", cause="2026-03-02T02:00:00Z"}', value: 1}
