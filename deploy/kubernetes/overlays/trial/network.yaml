# Grafana is reached by port-forward alone, which no policy restricts.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: postgres}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: postgres}}
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: coloseek}}}]
      ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: redis}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: redis}}
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: coloseek}}}]
      ports: [{port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: s3}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: s3}}
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: coloseek}}}]
      ports: [{port: 8333}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: prometheus}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: prometheus}}
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: grafana}}}]
      ports: [{port: 9090}]
