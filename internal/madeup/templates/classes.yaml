{{- range .Classes}}
---
apiVersion: cluster.x-k8s.io/{{$.Generation}}
kind: ClusterClass
metadata:
  name: {{.Name}}
  namespace: {{$.Namespace}}
  labels:
    kubernetes.vmware.com/min-version-supported: {{.Min}}
    kubernetes.vmware.com/max-version-supported: {{.Max}}
{{- $ref := "ref"}}{{if $.Beta2}}{{$ref = "templateRef"}}{{end}}
spec:
  infrastructure:
    {{$ref}}: {apiVersion: vmware.infrastructure.cluster.x-k8s.io/{{$.Generation}}, kind: VSphereClusterTemplate, name: {{.Name}}}
  controlPlane:
    {{$ref}}: {apiVersion: controlplane.cluster.x-k8s.io/{{$.Generation}}, kind: KubeadmControlPlaneTemplate, name: {{.Name}}}
status:
  conditions:
  - {type: {{if $.Beta2}}VariablesReady{{else}}VariablesReconciled{{end}}, status: "True", reason: Ready, message: ready, lastTransitionTime: "{{$.Ago "2000h"}}"}
{{- end}}
