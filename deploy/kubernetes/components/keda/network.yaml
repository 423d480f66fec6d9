# For a Redis in this namespace, as in the trial.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: keda}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: redis}}
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector: {matchLabels: {app.kubernetes.io/name: keda-operator}}
      ports: [{port: 6379}]
