apiVersion: v1
kind: Node
metadata:
  name: {{.Machine}}
  annotations: {cluster.x-k8s.io/cluster-name: {{.Name}}, cluster.x-k8s.io/cluster-namespace: {{.Namespace}}}
spec: {providerID: "vsphere://{{.Namespace}}-{{.Machine}}"}
