# What the pods of all four services share.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      serviceAccountName: coloseek
      enableServiceLinks: false # or the Service `coloseek` would set COLOSEEK_PORT
      terminationGracePeriodSeconds: 40 # 5 s to leave the Services, 20 s to drain, and a margin
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/name: coloseek}}
          matchLabelKeys: [app.kubernetes.io/component, coloseek/group, pod-template-hash] # among its own kind
      initContainers:
        - name: migrate
          image: &image coloseek:0.1.0
          args: [migrate]
          envFrom: &settings
            - configMapRef: {name: coloseek}
          env:
            - &catalog
              name: COLOSEEK_CATALOG
              valueFrom: {secretKeyRef: {name: coloseek, key: CATALOG_URL}}
            # Optional, because the service account may carry a cloud identity instead.
            - &key
              name: AWS_ACCESS_KEY_ID
              valueFrom: {secretKeyRef: {name: coloseek, key: AWS_ACCESS_KEY_ID, optional: true}}
            - &secret
              name: AWS_SECRET_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: coloseek, key: AWS_SECRET_ACCESS_KEY, optional: true}}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: coloseek
          image: *image
          envFrom: *settings
          env:
            - *catalog
            - name: COLOSEEK_REDIS
              valueFrom: {secretKeyRef: {name: coloseek, key: REDIS_URL}}
            - *key
            - *secret
            # The default would be the node's cores.
            - name: COLOSEEK_WORKERS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 51051}
          startupProbe:
            grpc: {port: 50051, service: liveness}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            grpc: {port: 50051, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 3
            timeoutSeconds: 3
          securityContext: *confined
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tokens, mountPath: /etc/coloseek, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}} # a cache of the bucket
        - {name: tmp, emptyDir: {}}
        - name: tokens
          secret:
            secretName: coloseek
            items: [{key: TOKENS, path: tokens}]
