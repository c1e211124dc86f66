package upgrade

import (
	"maps"
	"slices"

	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

// campaignCluster is a cluster, with the hops that are not yet in a step.
type campaignCluster struct {
	name string
	// version is the one that it runs after the steps so far.
	version release.Version
	hops    []release.Version
	// inProgress is true while its first hop is an upgrade that has already started.
	inProgress bool
}

// campaign orders the upgrades of one Supervisor's clusters and of its VKS service.
type campaign struct {
	vendor   *vendordata.Data
	clusters []*campaignCluster
	steps    []report.PlanStep
	// If clusters keep the service from its goal, tooOld names them, and refused is the version of the service that they are too old for.
	tooOld  []string
	refused vendordata.Service
}

// order adds the steps that take the service towards a goal, and returns the version that it reaches.
// Newest is the highest minor version that a cluster may run today. Any argument may be zero.
func (c *campaign) order(service, goal, newest release.Version) release.Version {
	for !service.IsZero() && !goal.IsZero() && !service.Reaches(goal) {
		next, ok := c.nextService(service, goal, newest)
		if !ok {
			break
		}
		// A cluster's upgrade must have finished before that of the service starts.
		c.upgradeWhile(func(cluster *campaignCluster) bool {
			return cluster.inProgress || !cluster.version.AtLeastMinor(next.OldestCluster)
		})
		newest = next.NewestCluster
		service = next.Version
		if service.MinorsAbove(goal) == 0 {
			service = goal
		}
		c.steps = append(c.steps, report.PlanStep{Kind: report.ServiceStep, To: service.String(), Clusters: []string{}})
	}
	c.upgradeWhile(func(cluster *campaignCluster) bool {
		return newest.IsZero() || cluster.inProgress || newest.AtLeastMinor(cluster.hops[0])
	})
	return service
}

// nextService returns the highest version that the service can reach in one upgrade, if the clusters are upgraded first.
func (c *campaign) nextService(service, goal, newest release.Version) (vendordata.Service, bool) {
	for _, next := range slices.Backward(c.vendor.Services) {
		ahead := next.Version.MinorsAbove(service) > 0 || next.Version.MinorsAbove(goal) == 0
		if !ahead || !goal.AtLeastMinor(next.Version) || !service.AtLeastMinor(next.From) {
			continue
		}
		c.tooOld = c.unableToReach(next.OldestCluster, newest)
		if len(c.tooOld) == 0 {
			return next, true
		}
		c.refused = next
	}
	return vendordata.Service{}, false
}

// unableToReach names the clusters that cannot get to a minimum version, under a service that supports nothing above newest.
func (c *campaign) unableToReach(minimum, newest release.Version) []string {
	supported := newest.IsZero() || newest.AtLeastMinor(minimum)
	var names []string
	for _, cluster := range c.clusters {
		hasRoute := slices.ContainsFunc(cluster.hops, func(hop release.Version) bool { return hop.AtLeastMinor(minimum) })
		reaches := cluster.version.AtLeastMinor(minimum) || (hasRoute && supported)
		if !reaches {
			names = append(names, cluster.name)
		}
	}
	return names
}

// upgradeWhile takes each cluster's hops for as long as needed says so. It adds a step for each release, the lowest first.
func (c *campaign) upgradeWhile(needed func(*campaignCluster) bool) {
	byRelease := map[release.Version][]string{}
	for _, cluster := range c.clusters {
		for len(cluster.hops) > 0 && needed(cluster) {
			cluster.version = cluster.hops[0]
			cluster.hops = cluster.hops[1:]
			cluster.inProgress = false
			byRelease[cluster.version] = append(byRelease[cluster.version], cluster.name)
		}
	}
	for _, to := range slices.SortedFunc(maps.Keys(byRelease), release.Version.Compare) {
		c.steps = append(c.steps, report.PlanStep{Kind: report.ClustersStep, To: to.String(), Clusters: byRelease[to]})
	}
}
