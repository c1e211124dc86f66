package api

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object that the tool reads.
type Kind struct {
	Name, Group, Resource string
	// Versions are those that the struct can decode, newest first.
	Versions      []string
	ClusterScoped bool
	// MetadataOnly kinds are listed without their bodies.
	MetadataOnly bool
	// Labelled kinds always carry their cluster's name as a label, so a run for
	// a few clusters can select on it.
	Labelled bool
	// Essential kinds have objects wherever they are served, so a complete dump
	// without any comes from a Supervisor that does not serve them.
	Essential bool
	// SinceVSphere8 kinds are not served beside Cluster API v1alpha3.
	SinceVSphere8 bool

	new func() Object
}

var kinds []*Kind

func declare[T any, P interface {
	*T
	Object
}](k Kind) *Kind {
	k.new = func() Object { return P(new(T)) }
	kinds = append(kinds, &k)
	return &k
}

const (
	capiGroup = "cluster.x-k8s.io"
	runGroup  = "run.tanzu.vmware.com"
	vmGroup   = "vmoperator.vmware.com"
	hookGroup = "admissionregistration.k8s.io"
)

var (
	capiVersions = []string{"v1beta2", "v1beta1", "v1alpha4", "v1alpha3"}
	runVersions  = []string{"v1alpha3", "v1alpha2", "v1alpha1"}
	vmVersions   = []string{"v1alpha5", "v1alpha4", "v1alpha3", "v1alpha2", "v1alpha1"}
	v1           = []string{"v1"}
	v1OrBeta     = []string{"v1", "v1beta1"}
	v1alpha1     = []string{"v1alpha1"}
)

// The Supervisor's kinds.
var (
	Clusters           = declare[Cluster](Kind{Name: "Cluster", Group: capiGroup, Resource: "clusters", Versions: capiVersions})
	Machines           = declare[Machine](Kind{Name: "Machine", Group: capiGroup, Resource: "machines", Versions: capiVersions, Labelled: true})
	MachineDeployments = declare[MachineDeployment](Kind{Name: "MachineDeployment", Group: capiGroup, Resource: "machinedeployments", Versions: capiVersions, Labelled: true})
	DrainRules         = declare[DrainRule](Kind{Name: "MachineDrainRule", Group: capiGroup, Resource: "machinedrainrules", Versions: capiVersions[:2], SinceVSphere8: true})
	ClusterClasses     = declare[ClusterClass](Kind{Name: "ClusterClass", Group: capiGroup, Resource: "clusterclasses", Versions: capiVersions[:2], Essential: true, SinceVSphere8: true})
	ControlPlanes      = declare[ControlPlane](Kind{Name: "KubeadmControlPlane", Group: "controlplane." + capiGroup, Resource: "kubeadmcontrolplanes", Versions: capiVersions, Labelled: true})

	TKCs               = declare[TKC](Kind{Name: "TanzuKubernetesCluster", Group: runGroup, Resource: "tanzukubernetesclusters", Versions: runVersions})
	TanzuReleases      = declare[Release](Kind{Name: "TanzuKubernetesRelease", Group: runGroup, Resource: "tanzukubernetesreleases", Versions: runVersions, ClusterScoped: true})
	KubernetesReleases = declare[Release](Kind{Name: "KubernetesRelease", Group: "kubernetes.vmware.com", Resource: "kubernetesreleases", Versions: v1alpha1, ClusterScoped: true, SinceVSphere8: true})
	OSImages           = declare[Header](Kind{Name: "OSImage", Group: runGroup, Resource: "osimages", Versions: runVersions[:1], ClusterScoped: true, MetadataOnly: true, Essential: true, SinceVSphere8: true})
	ClusterBootstraps  = declare[ClusterBootstrap](Kind{Name: "ClusterBootstrap", Group: runGroup, Resource: "clusterbootstraps", Versions: runVersions[:1], SinceVSphere8: true})
	PackageInstalls    = declare[PackageInstall](Kind{Name: "PackageInstall", Group: "packaging.carvel.dev", Resource: "packageinstalls", Versions: v1alpha1, SinceVSphere8: true})

	VSphereTemplates = declare[MachineTemplate](Kind{Name: "VSphereMachineTemplate", Group: "vmware.infrastructure." + capiGroup, Resource: "vspheremachinetemplates", Versions: capiVersions, MetadataOnly: true, SinceVSphere8: true})
	WCPTemplates     = declare[MachineTemplate](Kind{Name: "WCPMachineTemplate", Group: "infrastructure.cluster.vmware.com", Resource: "wcpmachinetemplates", Versions: capiVersions, MetadataOnly: true})
	VMClasses        = declare[Header](Kind{Name: "VirtualMachineClass", Group: vmGroup, Resource: "virtualmachineclasses", Versions: vmVersions, MetadataOnly: true, Essential: true, SinceVSphere8: true})
	VMClassBindings  = declare[VMClassBinding](Kind{Name: "VirtualMachineClassBinding", Group: vmGroup, Resource: "virtualmachineclassbindings", Versions: v1alpha1, Essential: true})
	StorageQuotas    = declare[StorageQuota](Kind{Name: "StoragePolicyQuota", Group: "cns.vmware.com", Resource: "storagepolicyquotas", Versions: []string{"v1alpha2", "v1alpha1"}, Essential: true, SinceVSphere8: true})
	ResourceQuotas   = declare[ResourceQuota](Kind{Name: "ResourceQuota", Resource: "resourcequotas", Versions: v1, Essential: true})
)

// Kubernetes' own kinds, read from the Supervisor or from a workload cluster.
var (
	Nodes                = declare[Node](Kind{Name: "Node", Resource: "nodes", Versions: v1, ClusterScoped: true})
	Namespaces           = declare[Header](Kind{Name: "Namespace", Resource: "namespaces", Versions: v1, ClusterScoped: true, MetadataOnly: true})
	Pods                 = declare[Pod](Kind{Name: "Pod", Resource: "pods", Versions: v1})
	Services             = declare[Service](Kind{Name: "Service", Resource: "services", Versions: v1})
	EndpointSlices       = declare[EndpointSlice](Kind{Name: "EndpointSlice", Group: "discovery.k8s.io", Resource: "endpointslices", Versions: v1OrBeta})
	Deployments          = declare[Workload](Kind{Name: "Deployment", Group: "apps", Resource: "deployments", Versions: v1})
	StatefulSets         = declare[Workload](Kind{Name: "StatefulSet", Group: "apps", Resource: "statefulsets", Versions: v1})
	ReplicaSets          = declare[Workload](Kind{Name: "ReplicaSet", Group: "apps", Resource: "replicasets", Versions: v1})
	PodDisruptionBudgets = declare[PodDisruptionBudget](Kind{Name: "PodDisruptionBudget", Group: "policy", Resource: "poddisruptionbudgets", Versions: v1OrBeta})
	ValidatingWebhooks   = declare[WebhookConfiguration](Kind{Name: "ValidatingWebhookConfiguration", Group: hookGroup, Resource: "validatingwebhookconfigurations", Versions: v1, ClusterScoped: true})
	MutatingWebhooks     = declare[WebhookConfiguration](Kind{Name: "MutatingWebhookConfiguration", Group: hookGroup, Resource: "mutatingwebhookconfigurations", Versions: v1, ClusterScoped: true})

	// DeprecatedAPIs is no real kind: its objects come from the API server's metrics.
	DeprecatedAPIs = declare[DeprecatedAPI](Kind{Name: "DeprecatedAPI", Group: "kubectl-vks", Resource: "deprecatedapis", Versions: v1, ClusterScoped: true})
)

// Kinds returns every kind.
func Kinds() []*Kind { return slices.Clone(kinds) }

// KindNamed returns the kind of that name, or nil.
func KindNamed(name string) *Kind {
	for _, k := range kinds {
		if k.Name == name {
			return k
		}
	}
	return nil
}

// KindOf returns the kind of an object, or nil when the tool does not read it.
// The group counts: other projects also have a kind named Cluster.
func KindOf(apiVersion, name string) *Kind {
	gv, err := schema.ParseGroupVersion(apiVersion)
	if k := KindNamed(name); err == nil && k != nil && k.Group == gv.Group {
		return k
	}
	return nil
}

// APIVersion joins the kind's group and a version.
func (k *Kind) APIVersion(version string) string {
	return schema.GroupVersion{Group: k.Group, Version: version}.String()
}

// FullName is the name that kubectl takes, such as machines.cluster.x-k8s.io.
func (k *Kind) FullName() string { return strings.TrimSuffix(k.Resource+"."+k.Group, ".") }

// Path is the URL path of the kind's list, or of one object when name is set.
func (k *Kind) Path(apiVersion, namespace, name string) string {
	path := "/apis/" + apiVersion
	if k.Group == "" {
		path = "/api/" + apiVersion
	}
	if namespace != "" {
		path += "/namespaces/" + namespace
	}
	return strings.TrimSuffix(path+"/"+k.Resource+"/"+name, "/")
}
