# Cases for `promtool test rules`. Each has a namespace "bad" in which its alert must fire, and a namespace "good",
# just short of it, in which it must not. ServiceDown is left out of the other cases, which have no `up` series.
rule_files: [../../deploy/monitoring/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{namespace="bad", job="coloseek", component="query"}', values: 0x20}
      - {series: 'up{namespace="good", job="coloseek", component="query"}', values: 0x10 1x10}
    promql_expr_test:
      - expr: &firing 'count by (alertname, namespace) (ALERTS{alertstate="firing", alertname!="ColoSeekServiceDown"})'
        eval_time: 16m
        exp_samples: [{labels: '{alertname="ColoSeekReplicaDown", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_source_up{namespace="bad", source="catalog", instance="a"}', values: 1x5}
      - {series: 'coloseek_source_up{namespace="good", source="catalog", instance="a"}', values: 1x5}
      - {series: 'coloseek_source_up{namespace="bad", source="catalog", instance="b"}', values: 0x5}
      - {series: 'coloseek_source_up{namespace="good", source="catalog", instance="b"}', values: 1 1 1 0 0 0}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: [{labels: '{alertname="ColoSeekStoreUnreachable", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_calls_total{namespace="bad", method="Search", code="OK"}', values: 0+100x20}
      - {series: 'coloseek_calls_total{namespace="good", method="Search", code="OK"}', values: 0+100x20}
      - {series: 'coloseek_calls_total{namespace="bad", method="Search", code="UNAVAILABLE"}', values: 0+3x20}
      - {series: 'coloseek_calls_total{namespace="good", method="Search", code="UNAVAILABLE"}', values: 0+1x20}
      - {series: 'coloseek_calls_total{namespace="good", method="Search", code="INVALID_ARGUMENT"}', values: 0+50x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ColoSeekCallsFailing", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_calls_total{namespace="bad", method="Search", code="DATA_LOSS"}', values: _x40 1x5}
      - {series: 'coloseek_calls_total{namespace="good", method="Search", code="DATA_LOSS"}', values: 1x45}
    promql_expr_test:
      - expr: *firing
        eval_time: 42m
        exp_samples: [{labels: '{alertname="ColoSeekDataLoss", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_calls_total{namespace="bad", method="Search", code="DATA_LOSS"}', values: 1x40 2x5}
      - {series: 'coloseek_calls_total{namespace="good", method="Search", code="DATA_LOSS"}', values: 1x45}
    promql_expr_test:
      - expr: *firing
        eval_time: 43m
        exp_samples: [{labels: '{alertname="ColoSeekDataLoss", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_shard_coverage_ratio{namespace="bad"}', values: 0.5x5}
      - {series: 'coloseek_shard_coverage_ratio{namespace="good"}', values: 1 1 0.5 0.5 1 1}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: [{labels: '{alertname="ColoSeekShardMissing", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_snapshot_lag_seconds{namespace="bad"}', values: 0+60x10}
      - {series: 'coloseek_snapshot_lag_seconds{namespace="good"}', values: 100x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 7m
        exp_samples: [{labels: '{alertname="ColoSeekSnapshotStale", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_call_seconds_bucket{namespace="bad", method="Search", le="1.0"}', values: 0+90x20}
      - {series: 'coloseek_call_seconds_bucket{namespace="good", method="Search", le="1.0"}', values: 0+96x20}
      - {series: 'coloseek_call_seconds_bucket{namespace="bad", method="Search", le="2.5"}', values: 0+100x20}
      - {series: 'coloseek_call_seconds_bucket{namespace="good", method="Search", le="2.5"}', values: 0+100x20}
      - {series: 'coloseek_call_seconds_bucket{namespace="bad", method="Search", le="+Inf"}', values: 0+100x20}
      - {series: 'coloseek_call_seconds_bucket{namespace="good", method="Search", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ColoSeekSearchesSlow", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_calls_total{namespace="bad", method="Search", code="OK"}', values: 0+100x20}
      - {series: 'coloseek_calls_total{namespace="good", method="Search", code="OK"}', values: 0+100x20}
      - {series: 'coloseek_calls_total{namespace="bad", method="Search", code="RESOURCE_EXHAUSTED"}', values: 0+3x20}
      - {series: 'coloseek_calls_total{namespace="good", method="Search", code="RESOURCE_EXHAUSTED"}', values: 0+1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ColoSeekSearchesRefused", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_oldest_pending_seconds{namespace="bad"}', values: 0+60x25}
      - {series: 'coloseek_oldest_pending_seconds{namespace="good"}', values: 800x25}
    promql_expr_test:
      - expr: *firing
        eval_time: 22m
        exp_samples: [{labels: '{alertname="ColoSeekWritesStuck", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_jobs_total{namespace="bad", queue="index", outcome="buried"}', values: 0+2x30}
      - {series: 'coloseek_jobs_total{namespace="good", queue="index", outcome="buried"}', values: 0 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 22m
        exp_samples: [{labels: '{alertname="ColoSeekJobsFailing", namespace="bad"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'coloseek_images_total{namespace="bad", stage="extracted"}', values: 0+10x30}
      - {series: 'coloseek_images_total{namespace="good", stage="extracted"}', values: 0+100x30}
      - {series: 'coloseek_images_total{namespace="bad", stage="failed"}', values: 0+2x30}
      - {series: 'coloseek_images_total{namespace="good", stage="failed"}', values: 0+2x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: [{labels: '{alertname="ColoSeekImagesFailing", namespace="bad"}', value: 1}]
  - interval: 5m
    input_series:
      - {series: 'coloseek_model_fit_ratio_count{namespace="bad"}', values: 0+100x60}
      - {series: 'coloseek_model_fit_ratio_count{namespace="good"}', values: 0+100x60}
      - {series: 'coloseek_model_fit_ratio_sum{namespace="bad"}', values: 0+85x36 3130+70x23}
      - {series: 'coloseek_model_fit_ratio_sum{namespace="good"}', values: 0+85x36 3140+80x23}
    promql_expr_test:
      - expr: *firing
        eval_time: 250m
        exp_samples: [{labels: '{alertname="ColoSeekModelFitsBadly", namespace="bad"}', value: 1}]
  - interval: 5m
    input_series:
      - {series: 'coloseek_stored_bytes{namespace="bad", state="dead"}', values: 20000000000x30}
      - {series: 'coloseek_stored_bytes{namespace="good", state="dead"}', values: 20000000000x30}
      - {series: 'coloseek_stored_bytes{namespace="bad", state="used"}', values: 15000000000x30}
      - {series: 'coloseek_stored_bytes{namespace="good", state="used"}', values: 25000000000x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 125m
        exp_samples: [{labels: '{alertname="ColoSeekCleanupBehind", namespace="bad"}', value: 1}]
  # One query replica of two answers, extraction's only one does not, and training has no pod at all.
  - interval: 1m
    input_series:
      - {series: 'up{job="coloseek", component="query", instance="a"}', values: 1x10}
      - {series: 'up{job="coloseek", component="query", instance="b"}', values: 0x10}
      - {series: 'up{job="coloseek", component="extraction"}', values: 0x10}
      - {series: 'up{job="coloseek", component="indexing"}', values: 1x10}
    promql_expr_test:
      - expr: count by (alertname, component) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="ColoSeekServiceDown", component="extraction"}', value: 1}
          - {labels: '{alertname="ColoSeekServiceDown", component="training"}', value: 1}
