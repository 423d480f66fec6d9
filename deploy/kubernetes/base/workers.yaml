apiVersion: apps/v1
kind: Deployment
metadata: {name: extraction}
spec:
  selector:
    matchLabels: &extraction {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: extraction}
  template:
    metadata: {labels: *extraction}
    spec:
      containers:
        - name: coloseek
          args: [serve, --only, extraction, --json]
          resources:
            requests: {cpu: "2", memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: training}
spec:
  selector:
    matchLabels: &training {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: training}
  template:
    metadata: {labels: *training}
    spec:
      containers:
        - name: coloseek
          args: [serve, --only, training, --json]
          resources:
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: indexing}
spec:
  selector:
    matchLabels: &indexing {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: indexing}
  template:
    metadata: {labels: *indexing}
    spec:
      containers:
        - name: coloseek
          args: [serve, --only, indexing, --json]
          resources:
            requests: {cpu: "2", memory: 2Gi, ephemeral-storage: 12Gi}
            limits: {memory: 6Gi}
