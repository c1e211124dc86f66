<<- range $name, $hardware := .vmClasses>>
---
apiVersion: vmoperator.vmware.com/v1alpha2
kind: VirtualMachineClass
metadata: {namespace: <<$.namespace>>, name: <<$name>>}
spec: {hardware: {cpus: <<$hardware.CPUs>>, memory: <<$hardware.GiB>>Gi}}
<<- end>>
---
apiVersion: cns.vmware.com/v1alpha1
kind: StoragePolicyQuota
metadata: {namespace: <<.namespace>>, name: <<.storageClass>>-storagepolicyquota}
spec: {limit: <<.limit>>Gi}
status: {total: [{storageClassName: <<.storageClass>>, scQuotaUsage: {used: <<.used>>Gi, reserved: "0"}}]}
---
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: ClusterBootstrap
metadata: {namespace: <<.namespace>>, name: <<.name>>}
spec: {kapp: {refName: <<.release.KappRef>>}, cni: {refName: <<.release.AntreaRef>>}}
status:
  resolvedTKR: <<.release.Name>>
  conditions: [{type: Kapp-Controller-ReconcileSucceeded, status: "True"}, {type: Antrea-ReconcileSucceeded, status: "True"}]
---
apiVersion: packaging.carvel.dev/v1alpha1
kind: PackageInstall
metadata: {namespace: <<.namespace>>, name: <<.name>>-kapp-controller}
spec: {packageRef: {refName: kapp-controller.tanzu.vmware.com}}
status:
  version: <<.release.KappVersion>>
  lastAttemptedVersion: <<.release.KappVersion>>
  conditions: [{type: ReconcileSucceeded, status: "True"}]
