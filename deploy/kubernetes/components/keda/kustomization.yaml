# Scales extraction and indexing by the length of their queues. Needs KEDA 2.12 or later, and in the Secret
# REDIS_ADDRESS (host:port, as KEDA's operator reaches it) and REDIS_PASSWORD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scaling.yaml
  - network.yaml
patches:
  - patch: |
      $patch: delete
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: extraction, namespace: coloseek}
