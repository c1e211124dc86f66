<<$ref := "templateRef">><<$in := "">><<$args := printf "[{name: %s, value: made-up}]" .oldArgument>>
<<if eq .version "v1beta1">><<$ref = "ref">><<$in = "namespace: team-a, ">><<$args = printf "{%s: made-up}" .oldArgument>><<end>>
apiVersion: vmware.infrastructure.cluster.x-k8s.io/<<.version>>
kind: VSphereClusterTemplate
metadata: {namespace: team-a, name: <<.class>>}
spec: {template: {spec: {zone: made-up}}}
---
apiVersion: vmware.infrastructure.cluster.x-k8s.io/<<.version>>
kind: VSphereMachineTemplate
metadata: {namespace: team-a, name: <<.class>>}
spec: {template: {spec: {size: made-up}}}
---
apiVersion: controlplane.cluster.x-k8s.io/<<.version>>
kind: KubeadmControlPlaneTemplate
metadata: {namespace: team-a, name: <<.class>>}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        clusterConfiguration:
          <<- if .bare>>
          imageRepository: made-up
          <<- else>>
          apiServer:
            extraArgs: <<if $in>>{profiling: "false"}<<else>>[{name: profiling, value: "false"}]<<end>>
          <<- end>>
<<- if .old>>
          controllerManager: {extraArgs: <<$args>>}
          scheduler: {extraArgs: <<$args>>}
          etcd: {local: {extraArgs: <<$args>>}}
        initConfiguration: {nodeRegistration: {kubeletExtraArgs: <<$args>>}}
        joinConfiguration: {nodeRegistration: {kubeletExtraArgs: <<$args>>}}
        mounts: [[LABEL=etcd, /var/lib/etcd]]
        diskSetup:
          partitions: [{device: /dev/sdb, layout: true}]
          filesystems: [{device: /dev/sdb1, filesystem: ext4, label: etcd}]
<<- end>>
---
apiVersion: cluster.x-k8s.io/<<.version>>
kind: ClusterClass
metadata: {namespace: team-a, name: <<.class>>}
spec:
  infrastructure:
    <<$ref>>: {<<$in>>apiVersion: vmware.infrastructure.cluster.x-k8s.io/<<.version>>, kind: VSphereClusterTemplate, name: <<.class>>}
  controlPlane:
    <<$ref>>: {<<$in>>apiVersion: controlplane.cluster.x-k8s.io/<<.version>>, kind: KubeadmControlPlaneTemplate, name: <<.class>>}
    machineInfrastructure:
      <<$ref>>: {<<$in>>apiVersion: vmware.infrastructure.cluster.x-k8s.io/<<.version>>, kind: VSphereMachineTemplate, name: <<.class>>}
  patches:
  - name: cloud-provider
    enabledIf: '{{ semverCompare "<1.33.0-0" .builtin.controlPlane.version }}'
    definitions:
    - selector:
        apiVersion: controlplane.cluster.x-k8s.io/<<.version>>
        kind: KubeadmControlPlaneTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - op: add
<<- if .bare>>
        path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/apiServer
        value: {extraArgs: <<if $in>>{cloud-provider: external}<<else>>[{name: cloud-provider, value: external}]<<end>>}
<<- else>>
        path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/apiServer/extraArgs/<<if $in>>cloud-provider<<else>>-<<end>>
        value: <<if $in>>external<<else>>{name: cloud-provider, value: external}<<end>>
<<- end>>
