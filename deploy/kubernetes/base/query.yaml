# One for each of COLOSEEK_GROUPS. query-pod.yaml has the rest, and autoscaling.yaml the counts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: query-0
  labels: &labels {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: query, coloseek/group: "0"}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: query-1
  labels: &labels {app.kubernetes.io/name: coloseek, app.kubernetes.io/component: query, coloseek/group: "1"}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
