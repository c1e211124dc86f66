package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

func everywhere[T api.Object](name string, kind *api.Kind) input.Input[[]T] {
	return input.Objects[T](input.Definition{Name: name, Resources: input.At(input.AllNamespaces, kind), Shared: true})
}

// What is read for the Supervisor's own checks.
var (
	SupervisorNodes           = everywhere[*api.Node]("the Supervisor's Nodes", api.Nodes)
	SupervisorPods            = everywhere[*api.Pod]("the Supervisor's Pods", api.Pods)
	SupervisorDeployments     = everywhere[*api.Workload]("the Supervisor's Deployments", api.Deployments)
	SupervisorPackageInstalls = everywhere[*api.PackageInstall]("the Supervisor's PackageInstalls", api.PackageInstalls)
)

var serviceResource = input.Resource{Kind: api.PackageInstalls, Location: input.ServicesNamespace}

// Service is the PackageInstall of the VKS service, or nil if VKS is not a Supervisor Service.
var Service = input.Define(input.Definition{Name: "the VKS service", Resources: []input.Resource{serviceResource}, Shared: true},
	func(v *input.View) *api.PackageInstall {
		installs := input.List[*api.PackageInstall](v, serviceResource)
		return first(slices.DeleteFunc(installs, func(install *api.PackageInstall) bool { return install.Name != api.ServiceName }))
	})

var serviceClueResource = input.Resource{Kind: api.PackageInstalls, Location: input.ServicesNamespace}

// ServiceVersion is VKS's own, or zero. Most logins may not read it, so it has no gaps.
var ServiceVersion = input.Define(input.Definition{Name: "the VKS version", Resources: []input.Resource{serviceClueResource}, Shared: true, Optional: true},
	func(v *input.View) release.Version {
		installs, _ := input.TryList[*api.PackageInstall](v, serviceClueResource)
		for _, install := range installs {
			if install.Name == api.ServiceName {
				// The suffix, as in 3.6.3-embedded+v1.35, takes no part in the order.
				return release.VersionOf(release.VersionOf(install.Status.Version).Short())
			}
		}
		return release.Version{}
	})

var packageResource = input.Resource{Kind: api.Packages, Location: input.ServicesNamespace}

// ServicePackages are the versions of VKS that the Supervisor has been given. The vendor data stands in for them,
// so their only gap is that they are there and forbidden.
var ServicePackages = input.Define(
	input.Definition{Name: "the VKS service's Packages", Resources: []input.Resource{packageResource}, Shared: true, Optional: true},
	func(v *input.View) []*api.Package {
		packages, gaps := input.TryList[*api.Package](v, packageResource)
		for _, g := range gaps {
			if g.Reason == string(snapshot.Forbidden) {
				v.AddGaps(g)
			}
		}
		return slices.DeleteFunc(packages, func(p *api.Package) bool {
			return p.Spec.RefName != api.ServicePackage && !strings.HasPrefix(p.Name, api.ServicePackage+".")
		})
	})

var supervisorNodeResource = input.Resource{Kind: api.Nodes, Location: input.AllNamespaces}

// SupervisorVersion is the oldest Kubernetes on the Supervisor's control plane, or zero. Its other Nodes are ESXi hosts.
var SupervisorVersion = input.Define(input.Definition{
	Name: "the Supervisor's version", Resources: []input.Resource{supervisorNodeResource}, Fields: []input.Fields{input.NodeDetails}, Shared: true,
},
	func(v *input.View) (oldest release.Version) {
		for _, node := range input.List[*api.Node](v, supervisorNodeResource) {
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

var fleetResources = input.At(input.AllNamespaces, api.Clusters, api.TKCs, api.Machines)

// Fleet is every cluster of the Supervisor.
var Fleet = input.Define(input.Definition{Name: "every cluster", Resources: fleetResources, From: input.Needs{proposed}, Shared: true}, readFleet)

func readFleet(v *input.View) []FleetCluster {
	input.List[api.Object](v, fleetResources...)
	var fleet []FleetCluster
	for _, own := range v.EachCluster() {
		spec := readSpec(own)
		fleet = append(fleet, FleetCluster{own.Cluster(), spec, locate(spec, readMachines(own), nil, nil)})
		if len(v.Gaps()) == 0 {
			v.AddGaps(own.Gaps()...)
		}
	}
	return fleet
}
