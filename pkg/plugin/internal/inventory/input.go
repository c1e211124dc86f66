package inventory

import "kubectl-vks/pkg/plugin/internal/api"

// Source is where an Input is read.
type Source int

// The sources.
const (
	// ClusterNamespace is the cluster's vSphere Namespace, or the Supervisor's
	// cluster-scoped objects.
	ClusterNamespace Source = iota
	// WholeSupervisor is every namespace of the Supervisor.
	WholeSupervisor
	// InsideCluster is the workload cluster's own API server.
	InsideCluster
)

// Input is a part of the model that a check can depend on.
type Input struct {
	Name   string
	Source Source
	Kinds  []*api.Kind

	// alternatives: a Supervisor uses one of Kinds or another, so one is enough in a dump.
	alternatives bool
	// supplement: it only confirms what another input shows, so a dump may lack it.
	supplement bool
	// namespaces overrides where it is read.
	namespaces func(*Cluster) []string
	// lacking is true when a cluster that must have such objects has none.
	lacking func(*Cluster) bool
}

func kinds(k ...*api.Kind) []*api.Kind { return k }

func noControlPlane(c *Cluster) bool { return c.ControlPlane == nil }

// What is read for a cluster on the Supervisor.
var (
	ClusterObject  = &Input{Name: "the Cluster", Kinds: kinds(api.Clusters), lacking: func(c *Cluster) bool { return c.Header.Name == "" }}
	DesiredRelease = &Input{Name: "the desired release", Kinds: kinds(api.Clusters, api.TKCs)}
	Releases       = &Input{Name: "releases", Kinds: kinds(api.TanzuReleases, api.KubernetesReleases), alternatives: true}
	Machines       = &Input{Name: "machines", Kinds: kinds(api.Machines), lacking: func(c *Cluster) bool { return len(c.Machines) == 0 }}
	Rollouts       = &Input{Name: "rollout status", Kinds: kinds(api.ControlPlanes, api.MachineDeployments), supplement: true}
	Ownership      = &Input{Name: "field ownership", Kinds: kinds(api.ControlPlanes), lacking: noControlPlane}
	Addons         = &Input{Name: "add-ons", Kinds: kinds(api.ClusterBootstraps), lacking: func(c *Cluster) bool { return c.Bootstrap == nil }}
	Installs       = &Input{Name: "package installs", Kinds: kinds(api.PackageInstalls)}
	DrainRules     = &Input{Name: "drain rules", Kinds: kinds(api.DrainRules)}
	Templates      = &Input{Name: "machine templates", Kinds: kinds(api.VSphereTemplates, api.WCPTemplates), alternatives: true}
	OSImages       = &Input{Name: "OS images", Kinds: kinds(api.OSImages)}
	VMClasses      = &Input{Name: "VM classes", Kinds: kinds(api.VMClasses, api.VMClassBindings), alternatives: true}
	StorageQuotas  = &Input{Name: "storage quotas", Kinds: kinds(api.StorageQuotas, api.ResourceQuotas), alternatives: true}

	OwnClass = &Input{Name: "the cluster's class", Kinds: kinds(api.ClusterClasses),
		namespaces: func(c *Cluster) []string { return []string{c.Class.Namespace} }}
	NewerClasses = &Input{Name: "newer classes", Kinds: kinds(api.ClusterClasses),
		namespaces: func(c *Cluster) []string { return []string{api.PublicClassNamespace, c.Namespace} }}
)

// What is read inside a workload cluster.
var (
	Pods           = &Input{Name: "pods", Source: InsideCluster, Kinds: kinds(api.Pods)}
	Namespaces     = &Input{Name: "namespaces", Source: InsideCluster, Kinds: kinds(api.Namespaces)}
	Controllers    = &Input{Name: "pod templates", Source: InsideCluster, Kinds: kinds(api.Deployments, api.StatefulSets, api.ReplicaSets)}
	Budgets        = &Input{Name: "disruption budgets", Source: InsideCluster, Kinds: kinds(api.PodDisruptionBudgets)}
	Webhooks       = &Input{Name: "admission webhooks", Source: InsideCluster, Kinds: kinds(api.ValidatingWebhooks, api.MutatingWebhooks)}
	Endpoints      = &Input{Name: "service endpoints", Source: InsideCluster, Kinds: kinds(api.Services, api.EndpointSlices)}
	DeprecatedAPIs = &Input{Name: "API server metrics", Source: InsideCluster, Kinds: kinds(api.DeprecatedAPIs)}
)

// What is read for the Supervisor's own checks.
var (
	SupervisorNodes       = &Input{Name: "the Supervisor's nodes", Source: WholeSupervisor, Kinds: kinds(api.Nodes)}
	SupervisorPods        = &Input{Name: "the Supervisor's pods", Source: WholeSupervisor, Kinds: kinds(api.Pods)}
	SupervisorDeployments = &Input{Name: "the Supervisor's deployments", Source: WholeSupervisor, Kinds: kinds(api.Deployments)}
	Services              = &Input{Name: "Supervisor Services", Source: WholeSupervisor, Kinds: kinds(api.PackageInstalls),
		namespaces: func(*Cluster) []string { return []string{api.ServicesNamespace} }}
	Fleet         = &Input{Name: "every cluster", Source: WholeSupervisor, Kinds: kinds(api.Clusters, api.TKCs), alternatives: true}
	FleetMachines = &Input{Name: "every machine", Source: WholeSupervisor, Kinds: kinds(api.Machines)}
)
