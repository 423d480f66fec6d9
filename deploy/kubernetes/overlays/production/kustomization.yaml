# For managed PostgreSQL, Redis and S3, in a cluster that runs KEDA and the Prometheus operator.
# Name your image and your bucket below, and create the Secret `coloseek`: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: coloseek
resources:
  - ../../base
components:
  - ../../components/keda
  - ../../components/prometheus-operator
images:
  - {name: coloseek, newName: registry.example.com/coloseek, newTag: 0.1.0}
configMapGenerator:
  - name: coloseek
    behavior: merge
    literals:
      - COLOSEEK_FILES=s3://YOUR-BUCKET/coloseek # no bucket can have this name
      - AWS_REGION=us-east-1
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/component=query}
    patch: |
      - op: add
        path: /spec/template/spec/topologySpreadConstraints/-
        value:
          topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/component: query}}
          matchLabelKeys: [coloseek/group, pod-template-hash]
