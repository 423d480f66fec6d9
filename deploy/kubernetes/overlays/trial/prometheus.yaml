apiVersion: apps/v1
kind: Deployment
metadata: {name: prometheus}
spec:
  selector:
    matchLabels: &labels {app.kubernetes.io/name: prometheus}
  template:
    metadata: {labels: *labels}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
      containers:
        - name: prometheus
          image: prom/prometheus:v3.5.0
          args:
            - --config.file=/etc/prometheus/prometheus.yml
            - --storage.tsdb.path=/prometheus
            - --storage.tsdb.retention.size=1GB
            - --web.listen-address=0.0.0.0:9090
          readinessProbe:
            httpGet: {port: 9090, path: /-/ready}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: configuration, mountPath: /etc/prometheus}
            - {name: token, mountPath: /etc/coloseek}
            - {name: data, mountPath: /prometheus}
      volumes:
        - {name: configuration, configMap: {name: prometheus}}
        - {name: data, emptyDir: {}}
        - name: token
          secret:
            secretName: coloseek
            items: [{key: METRICS_TOKEN, path: metrics-token}]
---
apiVersion: v1
kind: Service
metadata: {name: prometheus}
spec:
  selector: {app.kubernetes.io/name: prometheus}
  ports: [{port: 9090}]
