<<- define "release">>
metadata: {name: <<.Name>>}
spec:
  version: <<.Version>>
  kubernetes: {version: <<.Kubernetes>>}
  osImages: [{name: photon-<<.Name>>}]
  bootstrapPackages: [{name: <<.AntreaRef>>}, {name: <<.KappRef>>}]
status: {conditions: [{type: Ready, status: "True"}, {type: Compatible, status: "True"}]}
<<- end>>
<<- range .>>
---
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: TanzuKubernetesRelease
<<- template "release" .>>
---
apiVersion: kubernetes.vmware.com/v1alpha1
kind: KubernetesRelease
<<- template "release" .>>
---
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: OSImage
metadata: {name: photon-<<.Name>>, labels: {os-name: photon, os-version: "5"}}
<<- end>>
