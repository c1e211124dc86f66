# What each release of kubectl-vks read, oldest first.
#
#   fields        The groups of fields that the release began to keep, with the revision that each kind then got.
#   roles         The resources in each role of "checks --rbac". deprecatedapis stands for /metrics.
#   rolesByCheck  The same for "checks --rbac CHECK".
#
# The entry of a released version never changes. The last entry is the version under development. It has no roles,
# because everything that the earlier entries lack was added by it.

- name: preflight-and-fixes # 62b0db5
  roles:
    namespace: [clusterbootstraps, clusterclasses, clusters, kubeadmcontrolplanes, machinedeployments, machinedrainrules, machines,
      packageinstalls, resourcequotas, storagepolicyquotas, tanzukubernetesclusters, virtualmachineclassbindings, virtualmachineclasses,
      vspheremachinetemplates, wcpmachinetemplates]
    cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
    classes: [clusterclasses]
    supervisor: [clusters, deployments, machines, nodes, packageinstalls, pods, tanzukubernetesclusters]
    workload: [deployments, deprecatedapis, endpointslices, mutatingwebhookconfigurations, namespaces, nodes, poddisruptionbudgets, pods,
      replicasets, services, statefulsets, validatingwebhookconfigurations]
  rolesByCheck:
    addon-health:
      namespace: [clusterbootstraps, clusters, machines, packageinstalls, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
    admission:
      namespace: [clusterbootstraps, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
    admission-webhook:
      namespace: [clusters, machines, tanzukubernetesclusters]
      workload: [endpointslices, mutatingwebhookconfigurations, namespaces, nodes, pods, services, validatingwebhookconfigurations]
    certificate-expiry:
      namespace: [clusters, machines, tanzukubernetesclusters]
    cluster-class:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
      classes: [clusterclasses]
    cluster-paused:
      namespace: [clusterbootstraps, clusters, machines, packageinstalls, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
    control-plane-health:
      namespace: [clusters, machines, tanzukubernetesclusters]
    disruption-budget:
      namespace: [clusters, machinedrainrules, machines, tanzukubernetesclusters]
      workload: [namespaces, nodes, poddisruptionbudgets, pods]
    host-port:
      supervisor: [deployments, nodes, pods]
    machine-stuck:
      namespace: [clusters, machines, tanzukubernetesclusters]
    managed-fields:
      namespace: [clusterbootstraps, clusterclasses, clusters, kubeadmcontrolplanes, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
      classes: [clusterclasses]
    os-image:
      namespace: [clusterbootstraps, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
    package-downgrade:
      namespace: [clusterbootstraps, clusters, machines, packageinstalls, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
    pinned-pod:
      namespace: [clusters, machinedrainrules, machines, tanzukubernetesclusters]
      workload: [deployments, namespaces, nodes, replicasets, statefulsets]
    pinniped-drain:
      namespace: [clusters, machinedrainrules, machines, tanzukubernetesclusters]
      workload: [namespaces, nodes, pods]
    removed-api:
      namespace: [clusterbootstraps, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
      workload: [deprecatedapis, nodes]
    service-health:
      supervisor: [deployments, packageinstalls]
    service-target:
      supervisor: [clusters, machines, packageinstalls, tanzukubernetesclusters]
    storage-quota:
      namespace: [clusters, resourcequotas, storagepolicyquotas, tanzukubernetesclusters]
    system-checks:
      namespace: [clusters, tanzukubernetesclusters]
    target-release:
      namespace: [clusterbootstraps, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
    template-leak:
      namespace: [clusters, machines, tanzukubernetesclusters, vspheremachinetemplates, wcpmachinetemplates]
    upgrade-hold:
      namespace: [clusters, machines, tanzukubernetesclusters]
    version-skew:
      namespace: [clusters, kubeadmcontrolplanes, machinedeployments, machines, tanzukubernetesclusters]
    vm-class:
      namespace: [clusters, tanzukubernetesclusters, virtualmachineclassbindings, virtualmachineclasses]

- name: rehearsal-and-status # 3c08431
  fields:
    bootstrapPause: {ClusterBootstrap: 2}
    classSelectors: {ClusterClass: 2}
    clusterDetails: {Cluster: 2}
    controllerStatus: {ReplicaSet: 2, StatefulSet: 2}
    machineDetails: {Machine: 2}
    nodeDetails: {Node: 2}
    podScheduling: {Pod: 2}
    poolDetails: {KubeadmControlPlane: 2, MachineDeployment: 2}
    vmHardware: {VirtualMachineClass: 2}
  roles:
    namespace: [clusteraddons, clusterbootstraps, clusterclasses, clusters, events, kubeadmcontrolplanes, machinedeployments,
      machinedrainrules, machinehealthchecks, machines, machinesets, packageinstalls, resourcequotas, storagepolicyquotas,
      tanzukubernetesclusters, virtualmachineclassbindings, virtualmachineclasses, virtualmachines, vspheremachines,
      vspheremachinetemplates, wcpmachines, wcpmachinetemplates]
    cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
    classes: [clusterclasses]
    supervisor: [clusters, deployments, machines, nodes, packageinstalls, packages, pods, tanzukubernetesclusters]
    workload: [deployments, deprecatedapis, endpointslices, mutatingwebhookconfigurations, namespaces, nodes, persistentvolumeclaims,
      persistentvolumes, poddisruptionbudgets, pods, priorityclasses, replicasets, runtimeclasses, serviceaccounts, services, statefulsets,
      validatingwebhookconfigurations, volumeattachments]
  rolesByCheck:
    addon-health:
      namespace: [clusteraddons, clusterbootstraps, clusters, machines, packageinstalls, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
    admission:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    admission-webhook:
      namespace: [clusters, machines, tanzukubernetesclusters]
      workload: [endpointslices, mutatingwebhookconfigurations, namespaces, nodes, pods, services, validatingwebhookconfigurations]
    certificate-expiry:
      namespace: [clusters, machines, tanzukubernetesclusters]
    cluster-class:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    cluster-paused:
      namespace: [clusteraddons, clusterbootstraps, clusterclasses, clusters, machines, packageinstalls, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    cluster-state:
      namespace: [clusters, machines, tanzukubernetesclusters]
    control-plane-health:
      namespace: [clusters, machines, tanzukubernetesclusters]
    control-plane-status:
      namespace: [clusters, kubeadmcontrolplanes, machinedeployments, machines, tanzukubernetesclusters]
    disruption-budget:
      namespace: [clusters, machinedrainrules, machines, tanzukubernetesclusters]
      workload: [deployments, namespaces, nodes, poddisruptionbudgets, pods, replicasets, statefulsets]
    host-port:
      supervisor: [deployments, nodes, pods]
    machine-count:
      namespace: [clusters, kubeadmcontrolplanes, machinedeployments, machines, tanzukubernetesclusters]
    machine-hook:
      namespace: [clusters, machines, tanzukubernetesclusters]
    machine-stuck:
      namespace: [clusters, events, machines, tanzukubernetesclusters, virtualmachines, vspheremachines, wcpmachines]
      workload: [nodes, pods]
    managed-fields:
      namespace: [clusterbootstraps, clusterclasses, clusters, kubeadmcontrolplanes, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    node-health:
      namespace: [clusters, kubeadmcontrolplanes, machinedeployments, machinehealthchecks, machines, tanzukubernetesclusters]
    os-image:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    package-downgrade:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, packageinstalls, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    pinned-pod:
      namespace: [clusters, machinedrainrules, machines, tanzukubernetesclusters]
      workload: [deployments, namespaces, nodes, replicasets, statefulsets]
    pinniped-drain:
      namespace: [clusters, machinedrainrules, machines, tanzukubernetesclusters]
      workload: [namespaces, nodes, pods]
    pod-cidr:
      namespace: [clusters, kubeadmcontrolplanes, machinedeployments, machines, tanzukubernetesclusters]
    pod-termination:
      namespace: [clusters, machinedrainrules, machines, tanzukubernetesclusters]
      workload: [namespaces, nodes, pods]
    pool-strategy:
      namespace: [clusters, kubeadmcontrolplanes, machinedeployments, machines, tanzukubernetesclusters]
    progress:
      namespace: [clusterbootstraps, clusters, events, kubeadmcontrolplanes, machinedeployments, machinehealthchecks, machines,
        tanzukubernetesclusters, virtualmachines, vspheremachines, wcpmachines]
      workload: [mutatingwebhookconfigurations, nodes, pods, validatingwebhookconfigurations]
    rehearsal:
      namespace: [clusterbootstraps, clusterclasses, clusters, kubeadmcontrolplanes, machinedeployments, machinedrainrules, machines,
        tanzukubernetesclusters, virtualmachineclasses]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
      workload: [deployments, namespaces, nodes, persistentvolumeclaims, persistentvolumes, poddisruptionbudgets, pods, priorityclasses,
        replicasets, runtimeclasses, serviceaccounts, statefulsets]
    removed-api:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
      workload: [deprecatedapis, nodes]
    rollout-paused:
      namespace: [clusterbootstraps, clusters, kubeadmcontrolplanes, machinedeployments, machines, machinesets, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, tanzukubernetesreleases]
    running-release:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    service-health:
      supervisor: [deployments, packageinstalls]
    service-target:
      supervisor: [clusters, machines, nodes, packageinstalls, packages, tanzukubernetesclusters]
    storage-quota:
      namespace: [clusters, kubeadmcontrolplanes, machinedeployments, machines, resourcequotas, storagepolicyquotas,
        tanzukubernetesclusters]
    system-checks:
      namespace: [clusters, tanzukubernetesclusters]
    system-checks-next:
      namespace: [clusters, machines, tanzukubernetesclusters]
      supervisor: [packageinstalls]
      workload: [mutatingwebhookconfigurations, nodes, poddisruptionbudgets, pods, validatingwebhookconfigurations]
    target-release:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    template-leak:
      namespace: [clusters, machines, tanzukubernetesclusters, vspheremachinetemplates, wcpmachinetemplates]
    upgrade-hold:
      namespace: [clusters, machines, tanzukubernetesclusters]
    version-skew:
      namespace: [clusters, kubeadmcontrolplanes, machinedeployments, machines, tanzukubernetesclusters]
    vks/containerd-volume:
      namespace: [clusterclasses, clusters, tanzukubernetesclusters]
      classes: [clusterclasses]
      supervisor: [packageinstalls]
    vks/csi-driver-missing:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    vks/etcd-volume:
      namespace: [clusters, tanzukubernetesclusters]
    vks/max-pods:
      namespace: [clusters, tanzukubernetesclusters]
      supervisor: [packageinstalls]
    vks/node-label-refused:
      namespace: [clusterclasses, clusters, tanzukubernetesclusters]
      classes: [clusterclasses]
      supervisor: [packageinstalls]
    vks/proxy-percent:
      namespace: [clusters, tanzukubernetesclusters]
      supervisor: [packageinstalls]
    vks/runtime-extension-certificate:
      namespace: [clusters, tanzukubernetesclusters]
      supervisor: [packageinstalls]
    vks/stale-ca-bundle:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    vks/ubuntu-fips:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    vks/ubuntu-version:
      namespace: [clusterbootstraps, clusterclasses, clusters, machines, tanzukubernetesclusters]
      cluster-scoped: [kubernetesreleases, osimages, tanzukubernetesreleases]
      classes: [clusterclasses]
    vks/vault-injector-windows:
      namespace: [clusteraddons, clusterclasses, clusters, tanzukubernetesclusters]
      classes: [clusterclasses]
      supervisor: [packageinstalls]
    vm-class:
      namespace: [clusters, tanzukubernetesclusters, virtualmachineclassbindings, virtualmachineclasses]
    volume-detach:
      namespace: [clusters, machines, tanzukubernetesclusters]
      workload: [nodes, persistentvolumes, pods, volumeattachments]

- name: workload-impact
  fields:
    claimPhases: {PersistentVolumeClaim: 2}
    clusterLeaves: {Cluster: 3, TanzuKubernetesCluster: 3}
    deletionOrder: {Machine: 3, MachineDeployment: 3}
    devices: {Node: 3, VirtualMachineClass: 3}
    nodePressure: {Node: 3}
    podTemplates: {ReplicaSet: 3, StatefulSet: 3}
    podVolumesAndProbes: {PersistentVolume: 2, Pod: 3}
    serviceSelectors: {Service: 2}
