package inventory

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
)

// Cluster is a workload cluster, as the Supervisor knows it.
type Cluster struct {
	types.NamespacedName
	// Object is the one that users edit: the TanzuKubernetesCluster if there is
	// one, else the Cluster.
	Object *api.Header
	// Header is that of Cluster API's Cluster. It is empty if that was not read.
	Header *api.Header
	// TKC is true if a TanzuKubernetesCluster is in charge.
	TKC bool
	// Class is empty for a cluster without a managed topology.
	Class      types.NamespacedName
	Paused     bool
	Conditions api.Conditions
	// Endpoint is the API server's host:port, if it has one yet.
	Endpoint string
	// Pools starts with the control plane.
	Pools []Pool

	// Desired is the release that the cluster is meant to run. Running is the one
	// that it comes from, which is the same unless it is Upgrading.
	Desired, Running release.Version
	Upgrading        bool
	// Packages are the installed add-ons. BadPackages could not be parsed.
	Packages    []release.Package
	BadPackages []string
	// Legacy is true if the cluster runs a release that has no packages.
	Legacy bool

	Machines        []*Machine
	ControlPlane    *api.ControlPlane
	Bootstrap       *api.ClusterBootstrap
	PackageInstalls []*api.PackageInstall
	Templates       []*api.MachineTemplate
	Shared          *Namespace
	Workload        *Workload

	topologyVersion, tkcVersion release.Version
	tkc                         *api.TKC
	controlPlaneName            string
	machineDeployments          []*api.MachineDeployment
}

// Pool is the control plane, or a pool of workers.
type Pool struct {
	Name         string
	ControlPlane bool
	// Empty is true for a pool that is scaled to zero.
	Empty                 bool
	VMClass, StorageClass string
	Volumes               []api.Volume
	Annotations           map[string]string
}

func (p Pool) String() string {
	if p.ControlPlane {
		return "the control plane"
	}
	return "pool " + p.Name
}

// HasTopology reports whether a ClusterClass defines the cluster.
func (c *Cluster) HasTopology() bool { return c.Class.Name != "" }

// TopologyVersion is the Kubernetes version in the Cluster's spec.
func (c *Cluster) TopologyVersion() release.Version { return c.topologyVersion }

// IsPaused reports whether Cluster API's controllers leave the cluster alone.
func (c *Cluster) IsPaused() bool {
	return c.Paused || c.Header.HasAnnotation(clusterv1.PausedAnnotation)
}

// ManagedBy names the tool that would undo an edit of the cluster, or returns "".
func (c *Cluster) ManagedBy() string { return cmp.Or(c.Object.ManagedBy(), c.Header.ManagedBy()) }

// Resource is the kind of Object, as kubectl takes it.
func (c *Cluster) Resource() string { return api.KindNamed(c.Object.Kind).FullName() }

func (c *Cluster) readCluster(obj *api.Cluster) {
	c.Header = obj.Head()
	c.TKC = obj.OwnerName(api.TKCs.Name) != ""
	c.Paused = obj.Spec.Paused
	c.Conditions = obj.Status.Conditions
	c.controlPlaneName = obj.Spec.ControlPlaneRef.Name
	if e := obj.Spec.Endpoint; e.Host != "" {
		c.Endpoint = net.JoinHostPort(e.Host, strconv.Itoa(cmp.Or(e.Port, 6443)))
	}
	t := obj.Spec.Topology
	if t == nil {
		return
	}
	c.topologyVersion = release.VersionOf(t.Version)
	c.Class = types.NamespacedName{
		Namespace: cmp.Or(t.ClassRef.Namespace, t.ClassNamespace, c.Namespace),
		Name:      cmp.Or(t.ClassRef.Name, t.Class),
	}
	c.Pools = []Pool{topologyPool(t.ControlPlane, t.Variables, true)}
	for _, workers := range t.Workers.MachineDeployments {
		c.Pools = append(c.Pools, topologyPool(workers, t.Variables, false))
	}
}

func topologyPool(t api.PoolTopology, defaults api.Variables, controlPlane bool) Pool {
	p := Pool{Name: t.Name, ControlPlane: controlPlane, Empty: isZero(t.Replicas), Annotations: t.Metadata.Annotations}
	ownVolumes := api.PoolVolumesVariable
	if controlPlane {
		ownVolumes = api.ControlPlaneVolumesVariable
	}
	for _, v := range slices.Concat(defaults, t.Variables.Overrides) {
		switch v.Name {
		case api.VMClassVariable:
			p.VMClass = v.Text
		case api.StorageClassVariable:
			p.StorageClass = v.Text
		case api.VolumesVariable, ownVolumes:
			p.Volumes = v.Volumes
		}
	}
	return p
}

func (c *Cluster) readTKC(obj *api.TKC) {
	c.Object, c.TKC, c.tkc = obj.Head(), true, obj
	t := obj.Spec.Topology
	c.tkcVersion = release.VersionOf(cmp.Or(t.ControlPlane.TKR.Reference.Name, obj.Spec.Distribution.FullVersion, obj.Spec.Distribution.Version))
	if c.HasTopology() {
		return
	}
	pools := append([]api.TKCPool{t.ControlPlane}, t.NodePools...)
	if t.Workers != nil {
		pools = append(pools, *t.Workers)
	}
	for i, p := range pools {
		c.Pools = append(c.Pools, Pool{
			Name: cmp.Or(p.Name, "workers"), ControlPlane: i == 0, Empty: isZero(cmp.Or(p.Replicas, p.Count)),
			VMClass: cmp.Or(p.VMClass, p.Class), StorageClass: p.StorageClass, Volumes: p.Volumes,
		})
	}
}

func isZero(replicas *int32) bool { return replicas != nil && *replicas == 0 }
