package upgrade

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

// Each seed is a fleet within its service's range, with routes of any length. The steps are replayed against the table.
func TestNoStepLeavesAClusterOutsideItsServicesRange(t *testing.T) {
	vendor := vendordata.Builtin()
	var interleaved, short int
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		between := func(low, high int) int { return low + random.IntN(high-low+1) }
		first := random.IntN(len(vendor.Services))
		service, goal := vendor.Services[first], vendor.Services[between(first, len(vendor.Services)-1)]
		c, at, wanted := &campaign{vendor: vendor}, map[string]int{}, map[string]int{}
		everyRouteSuffices := true
		for i := range between(1, 6) {
			name := fmt.Sprint("cluster-", i)
			at[name] = between(service.OldestCluster.Minor, service.NewestCluster.Minor)
			wanted[name] = between(at[name], goal.NewestCluster.Minor)
			everyRouteSuffices = everyRouteSuffices && wanted[name] >= goal.OldestCluster.Minor
			one := &campaignCluster{name: name, version: release.Minor(1, at[name])}
			for minor := at[name] + 1; minor <= wanted[name]; minor++ {
				one.hops = append(one.hops, release.Minor(1, minor))
			}
			c.clusters = append(c.clusters, one)
		}

		reached := c.order(service.Version, goal.Version, service.NewestCluster)
		for i, step := range c.steps {
			to := release.VersionOf(step.To)
			if step.Kind == report.ServiceStep {
				next, _ := vendor.Service(to)
				if next.Version.MinorsAbove(service.Version) <= 0 || !service.Version.AtLeastMinor(next.From) {
					t.Fatalf("seed %d: the service goes from %s to %s", seed, service.Version, to)
				}
				if service = next; i > 0 && i < len(c.steps)-1 {
					interleaved++
				}
			}
			for _, name := range step.Clusters {
				if at[name]++; at[name] != to.Minor {
					t.Fatalf("seed %d: %s skips to %s", seed, name, to)
				}
			}
			for name, minor := range at {
				if minor < service.OldestCluster.Minor || minor > service.NewestCluster.Minor {
					t.Fatalf("seed %d, step %d: %s is on 1.%d under VKS %s\n%v", seed, i+1, name, minor, service.Version, c.steps)
				}
			}
		}
		if !everyRouteSuffices {
			short++
		} else if reached != goal.Version || fmt.Sprint(at) != fmt.Sprint(wanted) {
			t.Fatalf("seed %d: got to VKS %s and %v, want %s and %v", seed, reached, at, goal.Version, wanted)
		}
	}
	if interleaved < 100 || short < 100 {
		t.Errorf("the seeds are too easy: %d interleaved steps, %d fleets that cannot get there", interleaved, short)
	}
}
