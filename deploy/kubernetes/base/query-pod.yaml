# What the groups of query replicas share.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  minReadySeconds: 35 # DNS is cached for 30 s, and the others must have found a new replica before an old one goes
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      containers:
        - name: coloseek
          args: [serve, --only, query, --json]
          env:
            - name: COLOSEEK_REPLICA
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['coloseek/group']"}}
            - name: COLOSEEK_PEER_TOKEN
              valueFrom: {secretKeyRef: {name: coloseek, key: PEER_TOKEN}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: COLOSEEK_WEB_HOSTS
              value: coloseek,coloseek.$(NAMESPACE),coloseek.$(NAMESPACE).svc,coloseek.$(NAMESPACE).svc.cluster.local
          ports:
            - {name: http, containerPort: 52051}
          resources:
            requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 16Gi}
            limits: {memory: 8Gi}
