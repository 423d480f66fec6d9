# A StatefulSet for its ordinals alone: replica N serves group N modulo COLOSEEK_GROUPS. autoscaling.yaml has the count.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: query}
spec:
  serviceName: query
  podManagementPolicy: Parallel
  minReadySeconds: 35 # DNS is cached for 30 s, and the others must have found a new replica before the next goes
  selector:
    matchLabels: &labels {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: query}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: coloseek
          args: [serve, --only, query, --json]
          env:
            - name: COLOSEEK_REPLICA
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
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
