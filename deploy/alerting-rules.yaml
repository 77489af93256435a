# For Prometheus' rule_files. docs/monitoring.md describes the metrics.
groups:
  - name: hereabouts
    rules:
      - alert: ServerUnreachable
        expr: up{job="hereabouts"} == 0
        for: 2m
      - alert: PartDown
        expr: min by (part) (hereabouts_part_up) == 0
        for: 2m
      - alert: AlertsAreLate
        expr: max by (queue) (hereabouts_queue_lag_seconds{queue=~"reports|events|status|deliveries"}) > 30
        for: 2m
      - alert: ChangesAreLate
        expr: max by (queue) (hereabouts_queue_lag_seconds{queue=~"index|alerts"}) > 900
        for: 5m
      - alert: SearchIsSlow
        expr: >
          histogram_quantile(0.99,
            sum by (le) (rate(hereabouts_request_duration_seconds_bucket{route="/api/v1/search"}[5m]))) > 0.25
        for: 10m
      - alert: RequestsFail
        expr: >
          sum(rate(hereabouts_request_duration_seconds_count{status=~"5.."}[5m]))
            / sum(rate(hereabouts_request_duration_seconds_count[5m])) > 0.01
        for: 5m
      - alert: DeliveriesFail
        expr: >
          sum by (type) (max without (instance) (rate(hereabouts_deliveries_total{outcome=~"failed|refused"}[15m])))
            / sum by (type) (max without (instance) (rate(hereabouts_deliveries_total[15m]))) > 0.5
        for: 15m
      - alert: SourceIsStale
        expr: max by (source) (hereabouts_source_stale) == 1
