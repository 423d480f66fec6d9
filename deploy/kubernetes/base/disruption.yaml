# One at a time, so that of two replicas of a shard one always stays.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: query}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: query}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: extraction}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: extraction}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: training}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: training}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: indexing}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: indexing}
