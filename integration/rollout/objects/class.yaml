apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereClusterTemplate
metadata: {namespace: <<.namespace>>, name: <<.name>>}
spec: {template: {spec: {}}}
---
apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata: {namespace: <<.namespace>>, name: <<.name>>}
spec: {template: {spec: {powerOffMode: hard}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {namespace: <<.namespace>>, name: <<.name>>}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          # Nothing dials it. With an etcd of its own, the controller would look for a member on each node.
          etcd:
            external:
              endpoints: ["https://etcd.example.com:2379"]
              caFile: /etc/kubernetes/pki/etcd/ca.crt
              certFile: /etc/kubernetes/pki/apiserver-etcd-client.crt
              keyFile: /etc/kubernetes/pki/apiserver-etcd-client.key
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {namespace: <<.namespace>>, name: <<.name>>}
spec: {template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}]}}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  namespace: <<.namespace>>
  name: <<.name>>
  labels: {kubernetes.vmware.com/min-version-supported: v1.32, kubernetes.vmware.com/max-version-supported: v1.35}
spec:
  infrastructure:
    templateRef: {apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereClusterTemplate, name: <<.name>>}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: <<.name>>}
    machineInfrastructure:
      templateRef: &machine {apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: <<.name>>}
  workers:
    machineDeployments:
    - class: node-pool
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: <<.name>>}
      infrastructure: {templateRef: *machine}
  variables:
  - {name: vmClass, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: storageClass, required: true, schema: {openAPIV3Schema: {type: string}}}
  - name: node
    required: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          labels: {type: object, additionalProperties: {type: string}}
          taints:
            type: array
            items: {type: object, properties: {key: {type: string}, value: {type: string}, effect: {type: string}}}
  patches:
  - name: vm
    definitions:
    - selector:
        apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2
        kind: VSphereMachineTemplate
        matchResources: {controlPlane: true, machineDeploymentClass: {names: [node-pool]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/className, valueFrom: {variable: vmClass}}
      - {op: add, path: /spec/template/spec/storageClass, valueFrom: {variable: storageClass}}
      - op: add
        path: /spec/template/spec/imageName
        valueFrom:
          template: 'photon-{{ (or .builtin.machineDeployment .builtin.controlPlane).version | replace "+" "---" }}-vkr.1'
  - name: node
    definitions:
    - selector:
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources: {machineDeploymentClass: {names: [node-pool]}}
      jsonPatches:
      - op: add
        path: /spec/template/spec/joinConfiguration/nodeRegistration
        valueFrom:
          template: |
            kubeletExtraArgs:
            - {name: cloud-provider, value: external}
            {{- with .node }}
            {{- with .labels }}
            - {name: node-labels, value: "{{ range $key, $value := . }}{{ $key }}={{ $value }},{{ end }}"}
            {{- end }}
            {{- with .taints }}
            taints: {{ toJson . }}
            {{- end }}
            {{- end }}
