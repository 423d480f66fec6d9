apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: coloseek-dashboards
    files: [search.json, ingest.json, capacity.json]
    options:
      disableNameSuffixHash: true # or a sidecar would load the old ones too
      labels: {grafana_dashboard: "1"}
