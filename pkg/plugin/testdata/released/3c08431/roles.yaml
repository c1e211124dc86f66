---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-namespace
rules:
- apiGroups:
  - ""
  resources:
  - events
  - resourcequotas
  verbs:
  - list
- apiGroups:
  - addons.kubernetes.vmware.com
  resources:
  - clusteraddons
  verbs:
  - list
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  - clusters
  - machinedeployments
  - machinedrainrules
  - machinehealthchecks
  - machines
  - machinesets
  verbs:
  - list
- apiGroups:
  - cns.vmware.com
  resources:
  - storagepolicyquotas
  verbs:
  - list
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - kubeadmcontrolplanes
  verbs:
  - list
- apiGroups:
  - infrastructure.cluster.vmware.com
  resources:
  - wcpmachines
  - wcpmachinetemplates
  verbs:
  - list
- apiGroups:
  - packaging.carvel.dev
  resources:
  - packageinstalls
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - clusterbootstraps
  - tanzukubernetesclusters
  verbs:
  - list
- apiGroups:
  - vmoperator.vmware.com
  resources:
  - virtualmachineclassbindings
  - virtualmachineclasses
  - virtualmachines
  verbs:
  - list
- apiGroups:
  - vmware.infrastructure.cluster.x-k8s.io
  resources:
  - vspheremachines
  - vspheremachinetemplates
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-classes
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-cluster-scoped
rules:
- apiGroups:
  - kubernetes.vmware.com
  resources:
  - kubernetesreleases
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - osimages
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-supervisor
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - pods
  verbs:
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  verbs:
  - list
- apiGroups:
  - data.packaging.carvel.dev
  resources:
  - packages
  verbs:
  - list
- apiGroups:
  - packaging.carvel.dev
  resources:
  - packageinstalls
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - tanzukubernetesclusters
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: workload
  name: kubectl-vks-workload
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - persistentvolumeclaims
  - persistentvolumes
  - pods
  - serviceaccounts
  - services
  verbs:
  - list
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - list
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
- apiGroups:
  - node.k8s.io
  resources:
  - runtimeclasses
  verbs:
  - list
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
- apiGroups:
  - scheduling.k8s.io
  resources:
  - priorityclasses
  verbs:
  - list
- apiGroups:
  - storage.k8s.io
  resources:
  - volumeattachments
  verbs:
  - list
- nonResourceURLs:
  - /metrics
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-server-check
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - patch
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - tanzukubernetesclusters
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-workload-from-secret
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
