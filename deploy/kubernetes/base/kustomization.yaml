# The four services. An overlay adds the Secret `coloseek` and says where the files are: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: coloseek
resources:
  - namespace.yaml
  - query.yaml
  - workers.yaml
  - services.yaml
  - autoscaling.yaml
  - disruption.yaml
  - network.yaml
labels:
  - pairs: {app.kubernetes.io/name: coloseek}
    includeTemplates: true
patches:
  - path: query-pod.yaml
    target: {kind: Deployment, labelSelector: app.kubernetes.io/component=query}
  - path: pod.yaml
    target: {kind: Deployment}
configMapGenerator:
  - name: coloseek
    literals:
      - COLOSEEK_HOST=0.0.0.0
      - COLOSEEK_PORT=50051
      - COLOSEEK_METRICS_PORT=51051
      - COLOSEEK_WEB_PORT=52051
      - COLOSEEK_DATA=/data
      - COLOSEEK_TOKENS_FILE=/etc/coloseek/tokens
      - COLOSEEK_LOG_FORMAT=json
      - COLOSEEK_PEERS=query:50051
      # The query replicas divide the shards into this many groups. query.yaml has a Deployment for each.
      - COLOSEEK_GROUPS=2
