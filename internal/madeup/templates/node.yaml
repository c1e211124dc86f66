apiVersion: v1
kind: Node
metadata:
  name: {{.Machine}}
  labels: {kubernetes.io/hostname: {{.Machine}}{{if .ControlPlane}}, node-role.kubernetes.io/control-plane: ""{{end}}}
  annotations: {cluster.x-k8s.io/cluster-name: {{.Name}}, cluster.x-k8s.io/cluster-namespace: {{.Namespace}}}
spec:
  providerID: "vsphere://{{.Namespace}}-{{.Machine}}"
  {{- if .ControlPlane}}
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
  {{- end}}
status:
  allocatable: {cpu: "2", memory: 4Gi, pods: "110"}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "{{.Created}}"}]
