# Without a metrics server both stay at their minimum.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: query}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: query}
  minReplicas: 4 # twice COLOSEEK_GROUPS
  maxReplicas: 12
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
  behavior:
    scaleUp: {stabilizationWindowSeconds: 120} # warming up is not load
    scaleDown: {stabilizationWindowSeconds: 900} # a new replica must download its shards again
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: extraction}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: extraction}
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
