# A stream's length is its queued and running jobs, since a finished job is deleted from it. Each target is about
# as many jobs as one replica runs at once.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: extraction}
spec:
  scaleTargetRef: {name: extraction}
  minReplicaCount: 1
  maxReplicaCount: 16
  triggers:
    - type: redis-streams
      metadata: {stream: "coloseek:{extract}:jobs", streamLength: "3"}
      authenticationRef: {name: redis}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: indexing}
spec:
  scaleTargetRef: {name: indexing}
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: redis-streams
      metadata: {stream: "coloseek:{index}:jobs", streamLength: "2"}
      authenticationRef: {name: redis}
    - type: redis-streams
      metadata: {stream: "coloseek:{maintain}:jobs", streamLength: "3"}
      authenticationRef: {name: redis}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: redis}
spec:
  secretTargetRef:
    - {parameter: address, name: coloseek, key: REDIS_ADDRESS}
    - {parameter: password, name: coloseek, key: REDIS_PASSWORD}
