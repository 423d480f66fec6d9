# The host's one address.
apiVersion: v1
kind: Service
metadata: {name: coloseek}
spec:
  selector: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: query}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
    - {name: http, port: 52051, targetPort: http, appProtocol: http}
---
# For clients that spread their calls over the ready replicas, as the Python client does.
apiVersion: v1
kind: Service
metadata: {name: replicas}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: query}
  ports: [{name: grpc, port: 50051}]
---
# These names list every pod, ready or not: for the query replicas to find each other, and for Prometheus.
apiVersion: v1
kind: Service
metadata: {name: query}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: query}
  ports: [{name: grpc, port: 50051}, {name: metrics, port: 51051}]
---
apiVersion: v1
kind: Service
metadata: {name: extraction}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: extraction}
  ports: [{name: grpc, port: 50051}, {name: metrics, port: 51051}]
---
apiVersion: v1
kind: Service
metadata: {name: training}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: training}
  ports: [{name: grpc, port: 50051}, {name: metrics, port: 51051}]
---
apiVersion: v1
kind: Service
metadata: {name: indexing}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: indexing}
  ports: [{name: grpc, port: 50051}, {name: metrics, port: 51051}]
