# Makes up the Secret `coloseek` inside the cluster, so that no two trials share a password. The other pods wait for it.
apiVersion: batch/v1
kind: Job
metadata: {name: credentials}
spec:
  ttlSecondsAfterFinished: 60 # a Job cannot be changed, so it must be gone before the next apply
  template:
    spec:
      serviceAccountName: credentials
      restartPolicy: OnFailure
      securityContext: {runAsUser: 10001, runAsGroup: 10001}
      containers:
        - name: credentials
          image: coloseek:0.1.0
          command: [python, /opt/coloseek/credentials.py, kubernetes, /var/run/secrets/kubernetes.io/serviceaccount]
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: credentials}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: credentials}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: credentials}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: credentials}
subjects:
  - {kind: ServiceAccount, name: credentials}
