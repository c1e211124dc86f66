apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-system, name: <<.>>}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: kube-system, name: <<.>>}
spec:
  selector: {matchLabels: {app: antrea, component: <<.>>}}
  template:
    metadata: {labels: {app: antrea, component: <<.>>}}
    spec:
      hostNetwork: true
      serviceAccountName: <<.>>
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers: [{name: <<.>>, image: registry.example.com/antrea, resources: {requests: {cpu: 200m}}}]
