package upgrade

import (
	"maps"
	"slices"

	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

// traveller is a cluster, with the hops that it has yet to be given a step for.
type traveller struct {
	name string
	at   release.Version
	hops []release.Version
	// underWay is true while its first hop is one that has begun.
	underWay bool
}

// campaign orders the hops of one Supervisor's clusters and of its service.
type campaign struct {
	vendor   *vendordata.Data
	clusters []*traveller
	steps    []report.PlanStep
}

// order takes the service towards a goal. Newest is the highest minor that a cluster may run today. Any may be zero.
// It returns the version that the service got to.
func (c *campaign) order(service, goal, newest release.Version) release.Version {
	for !service.IsZero() && !goal.IsZero() && !service.Reaches(goal) {
		next, ok := c.nextService(service, goal, newest)
		if !ok {
			break
		}
		// A cluster's upgrade must have ended before the service moves.
		c.advance(func(t *traveller) bool { return t.underWay || !t.at.AtLeast(next.OldestCluster) })
		if service, newest = next.Version, next.NewestCluster; service.MinorsAbove(goal) == 0 {
			service = goal
		}
		c.steps = append(c.steps, report.PlanStep{Kind: report.ServiceStep, To: service.String(), Clusters: []string{}})
	}
	c.advance(func(t *traveller) bool { return newest.IsZero() || t.underWay || newest.AtLeast(t.hops[0]) })
	return service
}

// nextService is the furthest version that can be reached in one go, once the clusters have risen as far as they may.
func (c *campaign) nextService(service, goal, newest release.Version) (vendordata.Service, bool) {
	for _, next := range slices.Backward(c.vendor.Services) {
		ahead := next.Version.MinorsAbove(service) > 0 || next.Version.MinorsAbove(goal) == 0
		stranded := func(t *traveller) bool {
			canRise := slices.ContainsFunc(t.hops, func(hop release.Version) bool { return hop.AtLeast(next.OldestCluster) })
			return !t.at.AtLeast(next.OldestCluster) && (!canRise || (!newest.IsZero() && !newest.AtLeast(next.OldestCluster)))
		}
		if ahead && goal.AtLeast(next.Version) && service.AtLeast(next.From) && !slices.ContainsFunc(c.clusters, stranded) {
			return next, true
		}
	}
	return vendordata.Service{}, false
}

// advance takes each cluster on for as long as due says so, in a step for each release, the lowest first.
func (c *campaign) advance(due func(*traveller) bool) {
	waves := map[release.Version][]string{}
	for _, t := range c.clusters {
		for len(t.hops) > 0 && due(t) {
			t.at, t.hops, t.underWay = t.hops[0], t.hops[1:], false
			waves[t.at] = append(waves[t.at], t.name)
		}
	}
	for _, to := range slices.SortedFunc(maps.Keys(waves), release.Version.Compare) {
		c.steps = append(c.steps, report.PlanStep{Kind: report.ClustersStep, To: to.String(), Clusters: waves[to]})
	}
}
