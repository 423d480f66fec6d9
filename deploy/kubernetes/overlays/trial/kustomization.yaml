# Everything in one namespace, small enough for a laptop. PostgreSQL and S3 have one replica each and no backup.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: coloseek
resources:
  - ../../base
  - ../../../monitoring
  - credentials.yaml
  - postgres.yaml
  - redis.yaml
  - s3.yaml
  - prometheus.yaml
  - grafana.yaml
  - network.yaml
images:
  - {name: coloseek, newName: coloseek, newTag: 0.1.0}
configMapGenerator:
  - name: coloseek
    behavior: merge
    literals:
      - COLOSEEK_FILES=s3://coloseek
      - AWS_ENDPOINT_URL=http://s3:8333
patches:
  - path: restricted.yaml
    target: {kind: Deployment|StatefulSet|Job, labelSelector: app.kubernetes.io/name!=coloseek}
  - target: {kind: Deployment|StatefulSet, labelSelector: app.kubernetes.io/name=coloseek}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests
        value: {cpu: 250m, memory: 512Mi}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 6}
