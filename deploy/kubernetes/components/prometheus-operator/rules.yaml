# Written by deploy/monitoring/render.py from deploy/monitoring/prometheus/alerts.yml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: coloseek}
spec:
  groups:
    - name: coloseek-availability
      rules:
        - alert: ColoSeekServiceDown
          expr: |
            sum by (namespace, component) (up{job="coloseek"}) == 0
            or absent(up{job="coloseek", component="query"})
            or absent(up{job="coloseek", component="extraction"})
            or absent(up{job="coloseek", component="training"})
            or absent(up{job="coloseek", component="indexing"})
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of the {{ $labels.component }} service answers.
            runbook: docs/runbook.md#coloseekservicedown
        - alert: ColoSeekReplicaDown
          expr: up{job="coloseek"} == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The {{ $labels.component }} replica at {{ $labels.instance }} does not answer.
            runbook: docs/runbook.md#coloseekreplicadown
        - alert: ColoSeekStoreUnreachable
          expr: avg by (namespace, source) (coloseek_source_up{source=~"catalog|files|queues"}) < 1
          for: 3m
          labels: {severity: critical}
          annotations:
            summary: Some or all replicas cannot reach the {{ $labels.source }}.
            runbook: docs/runbook.md#coloseekstoreunreachable
        - alert: ColoSeekCallsFailing
          expr: |
            sum by (namespace, method) (rate(coloseek_calls_total{code=~"INTERNAL|UNAVAILABLE"}[5m]))
            / sum by (namespace, method) (rate(coloseek_calls_total[5m])) > 0.02
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value | humanizePercentage }} of {{ $labels.method }} calls fail."
            runbook: docs/runbook.md#coloseekcallsfailing
        - alert: ColoSeekDataLoss
          # The second line sees a counter's first value, which is no increase to Prometheus.
          expr: |
            sum by (namespace) (increase(coloseek_calls_total{code="DATA_LOSS"}[30m]) > 0
            or coloseek_calls_total{code="DATA_LOSS"} unless coloseek_calls_total offset 30m)
          labels: {severity: critical}
          annotations:
            summary: A call met a stored file that is missing or damaged.
            runbook: docs/runbook.md#coloseekdataloss

    - name: coloseek-search
      rules:
        - alert: ColoSeekShardMissing
          expr: min by (namespace) (coloseek_shard_coverage_ratio) < 1
          for: 3m
          labels: {severity: critical}
          annotations:
            summary: A query replica reaches only {{ $value | humanizePercentage }} of the shards.
            runbook: docs/runbook.md#coloseekshardmissing
        - alert: ColoSeekSnapshotStale
          expr: max by (namespace) (coloseek_snapshot_lag_seconds) > 120
          for: 3m
          labels: {severity: warning}
          annotations:
            summary: A query replica is {{ $value | humanizeDuration }} behind the catalog.
            runbook: docs/runbook.md#coloseeksnapshotstale
        - alert: ColoSeekSearchesSlow
          expr: |
            histogram_quantile(0.95, sum by (namespace, le) (rate(coloseek_call_seconds_bucket{method="Search"}[5m]))) > 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: One search in 20 takes over a second.
            runbook: docs/runbook.md#coloseeksearchesslow
        - alert: ColoSeekSearchesRefused
          expr: |
            sum by (namespace) (rate(coloseek_calls_total{method=~"Search|BatchSearch|Score|Identify|FindDuplicates", code="RESOURCE_EXHAUSTED"}[5m]))
            / sum by (namespace) (rate(coloseek_calls_total{method=~"Search|BatchSearch|Score|Identify|FindDuplicates"}[5m])) > 0.02
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value | humanizePercentage }} of searches are refused as overload."
            runbook: docs/runbook.md#coloseeksearchesrefused

    - name: coloseek-ingest
      rules:
        - alert: ColoSeekWritesStuck
          expr: max by (namespace) (coloseek_oldest_pending_seconds) > 900
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: A write has waited {{ $value | humanizeDuration }} to become searchable.
            runbook: docs/runbook.md#coloseekwritesstuck
        - alert: ColoSeekJobsFailing
          expr: sum by (namespace, queue) (increase(coloseek_jobs_total{outcome="buried"}[15m])) > 0
          for: 20m # longer than the window: a job that was buried once and then succeeded needs nobody
          labels: {severity: warning}
          annotations:
            summary: Jobs of the {{ $labels.queue }} queue keep failing.
            runbook: docs/runbook.md#coloseekjobsfailing
        - alert: ColoSeekImagesFailing
          expr: |
            sum by (namespace) (increase(coloseek_images_total{stage="failed"}[30m])) > 20
            and sum by (namespace) (increase(coloseek_images_total{stage="failed"}[30m]))
            > 0.1 * sum by (namespace) (increase(coloseek_images_total{stage=~"extracted|failed"}[30m]))
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Over a tenth of new images cannot be read.
            runbook: docs/runbook.md#coloseekimagesfailing
        - alert: ColoSeekModelFitsBadly
          # Images like those that the model learned from fit at 0.80 to 0.89, and foreign ones at 0.60 to 0.75.
          expr: |
            sum by (namespace) (rate(coloseek_model_fit_ratio_sum[1h]))
            / sum by (namespace) (rate(coloseek_model_fit_ratio_count[1h])) < 0.76
            and sum by (namespace) (increase(coloseek_model_fit_ratio_count[1h])) > 50
          for: 15m
          labels: {severity: info}
          annotations:
            summary: New images are unlike those that the model learned from.
            runbook: docs/runbook.md#coloseekmodelfitsbadly
        - alert: ColoSeekCleanupBehind
          expr: |
            max by (namespace) (coloseek_stored_bytes{state="dead"}) > 10e9
            and max by (namespace) (coloseek_stored_bytes{state="dead"})
            > max by (namespace) (coloseek_stored_bytes{state="used"})
          for: 2h
          labels: {severity: warning}
          annotations:
            summary: Most of the file store holds nothing that is needed.
            runbook: docs/runbook.md#coloseekcleanupbehind
