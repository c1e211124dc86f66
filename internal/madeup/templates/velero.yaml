apiVersion: apps/v1
kind: Deployment
metadata: {name: backup-driver, namespace: velero}
spec:
  replicas: 1
  selector: {matchLabels: {app: backup-driver}}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: backup-driver}}
    spec:
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
      containers: [{name: driver, image: registry.example.com/backup-driver, ports: [{containerPort: 8085}]}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: backup-driver-84d7-a
  namespace: velero
  labels: {app: backup-driver}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: backup-driver-84d7, controller: true}]
spec:
  nodeName: supervisor-3
  hostNetwork: true
  containers: [{name: driver, image: registry.example.com/backup-driver, ports: [{containerPort: 8085, hostPort: 8085}]}]
status: {phase: Running}
