# The configuration of the trial's own Prometheus and Grafana. Compose mounts the same files.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - dashboards
configMapGenerator:
  - name: prometheus
    files: [prometheus/prometheus.yml, prometheus/alerts.yml]
  - name: grafana
    files: [grafana/datasources/datasource.yml, grafana/dashboards/provider.yml]
