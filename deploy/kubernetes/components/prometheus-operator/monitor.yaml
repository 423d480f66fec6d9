apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: coloseek}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: coloseek}
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      authorization:
        credentials: {name: coloseek, key: METRICS_TOKEN}
      relabelings: # the labels that the rules and dashboards expect, beside `namespace`
        - {targetLabel: job, replacement: coloseek}
        - {targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
