package api

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Own is the apiVersion of everything that this tool writes: reports, snapshot
// indexes, backups.
const Own = "kubectl-vks/v1"

// The vendor's labels.
const (
	ReleaseLabel      = "run.tanzu.vmware.com/tkr"
	LegacyLabel       = "run.tanzu.vmware.com/legacy-tkr"
	MinSupportedLabel = "kubernetes.vmware.com/min-version-supported"
	MaxSupportedLabel = "kubernetes.vmware.com/max-version-supported"
)

// The vendor's annotations, and ours.
const (
	UpgradePauseAnnotation = "tkg.tanzu.vmware.com/paused"
	OSImageAnnotation      = "run.tanzu.vmware.com/resolve-os-image"
	ReleaseAnnotation      = "run.tanzu.vmware.com/resolve-tkr"
	// SourceVersionsAnnotation, on the VKS service's Package, says from which versions it can be reached.
	SourceVersionsAnnotation = "appplatform.vmware.com/source-version-upgrade-constraints"
	// Either of these exempts a webhook configuration from VKS's gate.
	ManagedWebhookAnnotation = "vksm.broadcom.com/managed"
	SafeWebhookAnnotation    = "kubernetes.vmware.com/verified-safe-to-exclude"
	SkipRebaseAnnotation     = "kubernetes.vmware.com/skip-auto-cc-rebase"
	SkipChecksAnnotation     = "kubernetes.vmware.com/dangerous-skip-misconfigured-software-check-for-update"
	// ReplicasMark is the annotation that holds the replica count of a Deployment that we scaled to zero.
	ReplicasMark = "kubectl-vks/restore-replicas"
)

// The vendor's namespaces.
const (
	PublicClassNamespace = "vmware-system-vks-public"
	ServicesNamespace    = "vmware-system-supervisor-services"
	// ServiceName is that of the VKS service's PackageInstall.
	ServiceName = "svc-tkg.vsphere.vmware.com"
	// ServicePackage is the refName of its Packages.
	ServicePackage = "tkg.vsphere.vmware.com"
	// ServicePrefix starts the namespace of the VKS service's controllers.
	ServicePrefix = "svc-tkg-"
)

const (
	argoPrefix = "argocd.argoproj.io/"
	tmcPrefix  = "tmc.cloud.vmware.com/"
)

// annotationsRead are kept with their values.
var annotationsRead = []string{
	UpgradePauseAnnotation,
	OSImageAnnotation,
	ReleaseAnnotation,
	SourceVersionsAnnotation,
	ReplicasMark,
	clusterv1.ClusterNameAnnotation,
	clusterv1.ClusterNamespaceAnnotation,
	clusterv1.ClusterTopologyUpgradeStepAnnotation,
	clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation,
	clusterv1.AutoscalerMaxSizeAnnotation,
}

// podSecurityAnnotations are the prefixes of the annotations that Pod Security checks. Their values name a profile, and are kept.
//
//nolint:staticcheck // Older versions of the checks still read them.
var podSecurityAnnotations = []string{
	corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix,
	corev1.SeccompContainerAnnotationKeyPrefix,
	corev1.SeccompPodAnnotationKey,
}

// annotationPrefixesRead are kept without their values.
var annotationPrefixesRead = []string{
	SkipRebaseAnnotation,
	SkipChecksAnnotation,
	ManagedWebhookAnnotation,
	SafeWebhookAnnotation,
	argoPrefix + "tracking-id",
	tmcPrefix,
	corev1.MirrorPodAnnotationKey,
	LimitRangerAnnotation,
	clusterv1.DeleteMachineAnnotation,
	clusterv1.PausedAnnotation,
	clusterv1.ExcludeNodeDrainingAnnotation,
	clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation,
	clusterv1.ClusterTopologyDeferUpgradeAnnotation,
	clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation,
	clusterv1.ClusterTopologyUnsafeUpdateVersionAnnotation,
	clusterv1.BeforeClusterUpgradeHookAnnotationPrefix,
	clusterv1.PreDrainDeleteHookAnnotationPrefix,
	clusterv1.PreTerminateDeleteHookAnnotationPrefix,
}

// LimitRangerAnnotation is on a pod that got some of its requests or limits from a LimitRange.
const LimitRangerAnnotation = "kubernetes.io/limit-ranger"

// The tools that would undo a change made by hand.
const (
	ArgoCD = "Argo CD"
	Flux   = "Flux"
	TMC    = "Tanzu Mission Control"
)

// ManagedBy names the tool that keeps the object in step with a source
// elsewhere, or returns "".
func (m *Meta) ManagedBy() string {
	switch {
	case m.HasAnnotation(argoPrefix + "tracking-id"), m.HasLabel(argoPrefix + "instance"):
		return ArgoCD
	case m.HasLabel("kustomize.toolkit.fluxcd.io/name"), m.HasLabel("helm.toolkit.fluxcd.io/name"):
		return Flux
	case len(m.AnnotationsUnder(tmcPrefix)) > 0:
		return TMC
	}
	for key, value := range m.Labels {
		if strings.HasPrefix(key, tmcPrefix) && value != "false" {
			return TMC
		}
	}
	return ""
}
