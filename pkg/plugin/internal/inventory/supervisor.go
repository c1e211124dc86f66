package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

func everywhere[T api.Object](name string, kind *api.Kind) Input[[]T] {
	return objectsOf[T](Definition{Name: name, Sources: at(AllNamespaces, kind), Shared: true})
}

// What is read for the Supervisor's own checks.
var (
	SupervisorNodes           = everywhere[*api.Node]("the Supervisor's Nodes", api.Nodes)
	SupervisorPods            = everywhere[*api.Pod]("the Supervisor's Pods", api.Pods)
	SupervisorDeployments     = everywhere[*api.Workload]("the Supervisor's Deployments", api.Deployments)
	SupervisorPackageInstalls = everywhere[*api.PackageInstall]("the Supervisor's PackageInstalls", api.PackageInstalls)
)

var serviceSource = Source{Kind: api.PackageInstalls, Place: ServicesNamespace}

// Service is the PackageInstall of the VKS service, or nil if VKS is not a Supervisor Service.
var Service = Define(Definition{Name: "the VKS service", Sources: []Source{serviceSource}, Shared: true},
	func(v *View) *api.PackageInstall {
		installs := list[*api.PackageInstall](v, serviceSource)
		return first(slices.DeleteFunc(installs, func(install *api.PackageInstall) bool { return install.Name != api.ServiceName }))
	})

var serviceClueSource = Source{Kind: api.PackageInstalls, Place: ServicesNamespace, Added: true}

// ServiceVersion is VKS's own, or zero. Most logins may not read it, so it has no gaps.
var ServiceVersion = Define(Definition{Name: "the VKS version", Sources: []Source{serviceClueSource}, Shared: true, Speculative: true},
	func(v *View) release.Version {
		for _, install := range list[*api.PackageInstall](v.inv.View(v.Cluster(), nil), serviceClueSource) {
			if install.Name == api.ServiceName {
				// The suffix, as in 3.6.3-embedded+v1.35, takes no part in the order.
				return release.VersionOf(release.VersionOf(install.Status.Version).Short())
			}
		}
		return release.Version{}
	})

var packageSource = Source{Kind: api.Packages, Place: ServicesNamespace, Added: true}

// ServicePackages are the versions of VKS that the Supervisor has been given. The vendor data stands in for them,
// so their only gap is that they are there and forbidden.
var ServicePackages = Define(
	Definition{Name: "the VKS service's Packages", Sources: []Source{packageSource}, Shared: true, Speculative: true},
	func(v *View) []*api.Package {
		aside := v.inv.View(v.Cluster(), nil)
		packages := list[*api.Package](aside, packageSource)
		for _, g := range aside.gaps {
			if g.Reason == string(snapshot.Forbidden) {
				v.note(g)
			}
		}
		return slices.DeleteFunc(packages, func(p *api.Package) bool {
			return p.Spec.RefName != api.ServicePackage && !strings.HasPrefix(p.Name, api.ServicePackage+".")
		})
	})

var supervisorNodeSource = Source{Kind: api.Nodes, Place: AllNamespaces, Revision: 2, Added: true}

// SupervisorVersion is the oldest Kubernetes on the Supervisor's control plane, or zero. Its other Nodes are ESXi hosts.
var SupervisorVersion = Define(Definition{Name: "the Supervisor's version", Sources: []Source{supervisorNodeSource}, Shared: true},
	func(v *View) (oldest release.Version) {
		for _, node := range list[*api.Node](v, supervisorNodeSource) {
			own := release.VersionOf(node.Status.Info.KubeletVersion)
			controlPlane := node.HasLabel("node-role.kubernetes.io/control-plane") || node.HasLabel("node-role.kubernetes.io/master")
			if controlPlane && !own.IsZero() && (oldest.IsZero() || own.Compare(oldest) < 0) {
				oldest = own
			}
		}
		return oldest
	})

// FleetCluster is a cluster, as far as it bears on the service.
type FleetCluster struct {
	types.NamespacedName
	Spec ClusterSpec
	ReleaseState
}

var fleetSources = at(AllNamespaces, api.Clusters, api.TKCs, api.Machines)

// Fleet is every cluster of the Supervisor.
var Fleet = Define(Definition{Name: "every cluster", Sources: fleetSources, Shared: true}, func(v *View) []FleetCluster {
	list[api.Object](v, fleetSources...)
	var fleet []FleetCluster
	for _, name := range v.inv.Clusters() {
		own := v.inv.View(name, nil)
		spec := readSpec(own)
		fleet = append(fleet, FleetCluster{name, spec, locate(spec, readMachines(own), nil, nil)})
		if len(v.gaps) == 0 {
			v.gaps = own.gaps
		}
	}
	return fleet
})
