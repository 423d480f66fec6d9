# Nothing may connect to a pod of this namespace, but for what the other policies allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny-by-default}
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: query}
spec:
  podSelector:
    matchLabels: &query {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: query}
  ingress:
    - from: [{podSelector: {matchLabels: *query}}]
      ports: [{port: grpc}]
    - from: [{namespaceSelector: {matchLabels: {coloseek-client: "true"}}}]
      ports: [{port: grpc}, {port: http}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: metrics}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: coloseek}
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector: {matchLabels: {app.kubernetes.io/name: prometheus}}
      ports: [{port: metrics}]
