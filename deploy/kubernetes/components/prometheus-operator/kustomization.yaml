# Scraping and alerts for the Prometheus operator, and the dashboards for Grafana's sidecar.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - monitor.yaml
  - rules.yaml
  - ../../../monitoring/dashboards
