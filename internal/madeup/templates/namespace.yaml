{{- if .Legacy}}
apiVersion: vmoperator.vmware.com/v1alpha1
kind: VirtualMachineClassBinding
metadata: {name: best-effort-small, namespace: {{.Namespace}}}
classRef: {name: best-effort-small}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: {{.Namespace}}-storagequota, namespace: {{.Namespace}}}
spec: {hard: {gold.storageclass.storage.k8s.io/requests.storage: 1000Gi}}
status:
  hard: {gold.storageclass.storage.k8s.io/requests.storage: 1000Gi}
  used: {gold.storageclass.storage.k8s.io/requests.storage: 300Gi}
{{- else}}
apiVersion: vmoperator.vmware.com/v1alpha2
kind: VirtualMachineClass
metadata: {name: best-effort-small, namespace: {{.Namespace}}}
---
apiVersion: cns.vmware.com/v1alpha1
kind: StoragePolicyQuota
metadata: {name: gold-storagepolicyquota, namespace: {{.Namespace}}}
spec: {limit: 1000Gi}
status: {total: [{storageClassName: gold, scQuotaUsage: {used: 300Gi, reserved: "0"}}]}
{{- end}}
