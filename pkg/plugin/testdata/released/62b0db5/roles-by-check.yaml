---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-addon-health-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-addon-health-cluster-scoped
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
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-admission-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - clusterbootstraps
  - tanzukubernetesclusters
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-admission-cluster-scoped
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
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-admission-webhook-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
  name: kubectl-vks-admission-webhook-workload
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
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
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-certificate-expiry-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
    kubectl-vks/server: supervisor
  name: kubectl-vks-cluster-class-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  - clusters
  - machines
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - clusterbootstraps
  - tanzukubernetesclusters
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-cluster-class-classes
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
  name: kubectl-vks-cluster-class-cluster-scoped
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
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-cluster-paused-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-cluster-paused-cluster-scoped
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
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-control-plane-health-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
    kubectl-vks/server: supervisor
  name: kubectl-vks-disruption-budget-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinedrainrules
  - machines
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
  name: kubectl-vks-disruption-budget-workload
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  verbs:
  - list
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-host-port-supervisor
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-machine-stuck-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
    kubectl-vks/server: supervisor
  name: kubectl-vks-managed-fields-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  - clusters
  - machines
  verbs:
  - list
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - kubeadmcontrolplanes
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - clusterbootstraps
  - tanzukubernetesclusters
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-managed-fields-classes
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
  name: kubectl-vks-managed-fields-cluster-scoped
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
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-os-image-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - clusterbootstraps
  - tanzukubernetesclusters
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-os-image-cluster-scoped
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
  name: kubectl-vks-package-downgrade-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-package-downgrade-cluster-scoped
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
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-pinned-pod-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinedrainrules
  - machines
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
  name: kubectl-vks-pinned-pod-workload
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-pinniped-drain-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinedrainrules
  - machines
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
  name: kubectl-vks-pinniped-drain-workload
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-removed-api-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - clusterbootstraps
  - tanzukubernetesclusters
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-removed-api-cluster-scoped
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
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: workload
  name: kubectl-vks-removed-api-workload
rules:
- apiGroups:
  - ""
  resources:
  - nodes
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
  name: kubectl-vks-service-health-supervisor
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
- apiGroups:
  - packaging.carvel.dev
  resources:
  - packageinstalls
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-service-target-supervisor
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
    kubectl-vks/server: supervisor
  name: kubectl-vks-storage-quota-namespace
rules:
- apiGroups:
  - ""
  resources:
  - resourcequotas
  verbs:
  - list
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - list
- apiGroups:
  - cns.vmware.com
  resources:
  - storagepolicyquotas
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
    kubectl-vks/server: supervisor
  name: kubectl-vks-system-checks-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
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
    kubectl-vks/server: supervisor
  name: kubectl-vks-target-release-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - clusterbootstraps
  - tanzukubernetesclusters
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-target-release-cluster-scoped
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
  - tanzukubernetesreleases
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-template-leak-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
  verbs:
  - list
- apiGroups:
  - infrastructure.cluster.vmware.com
  resources:
  - wcpmachinetemplates
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - tanzukubernetesclusters
  verbs:
  - list
- apiGroups:
  - vmware.infrastructure.cluster.x-k8s.io
  resources:
  - vspheremachinetemplates
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    kubectl-vks/server: supervisor
  name: kubectl-vks-upgrade-hold-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machines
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
    kubectl-vks/server: supervisor
  name: kubectl-vks-version-skew-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinedeployments
  - machines
  verbs:
  - list
- apiGroups:
  - controlplane.cluster.x-k8s.io
  resources:
  - kubeadmcontrolplanes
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
    kubectl-vks/server: supervisor
  name: kubectl-vks-vm-class-namespace
rules:
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - list
- apiGroups:
  - run.tanzu.vmware.com
  resources:
  - tanzukubernetesclusters
  verbs:
  - list
- apiGroups:
  - vmoperator.vmware.com
  resources:
  - virtualmachineclassbindings
  - virtualmachineclasses
  verbs:
  - list
