# Without a metrics server all stay at their minimum.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: query-0}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: query-0}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
  behavior:
    scaleUp: {stabilizationWindowSeconds: 120} # warming up is not load
    scaleDown: {stabilizationWindowSeconds: 900} # a new replica must download its shards again
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: query-1}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: query-1}
  minReplicas: 2
  maxReplicas: 6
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
