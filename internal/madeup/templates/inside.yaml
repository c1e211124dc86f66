{{- range list "default" "kube-system" "tkg-system" "vmware-system-csi"}}
---
apiVersion: v1
kind: Namespace
metadata: {name: {{.}}}
{{- end}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
      containers: [{name: coredns, image: registry.example.com/coredns}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: coredns-5d78
  namespace: kube-system
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: coredns, controller: true}]
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
      containers: [{name: coredns, image: registry.example.com/coredns}]
---
apiVersion: v1
kind: Pod
metadata:
  name: coredns-5d78-a
  namespace: kube-system
  labels: {k8s-app: kube-dns}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-5d78, controller: true}]
spec:
  nodeName: {{.Name}}-cp-1
  tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
  containers: [{name: coredns, image: registry.example.com/coredns}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
