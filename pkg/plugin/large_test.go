package plugin

import (
	"strings"
	"testing"
	"time"

	"kubectl-vks/internal/madeup"
)

// The cluster is so large that the simulation postpones pending pods, and its pool may put new Nodes in any zone.
func TestLargeClusterInUnknownZones(t *testing.T) {
	s := madeup.Unyielding(150, time.Now())
	s.Cluster("shop").AddApp(madeup.App{Name: "zonal", On: []string{"np-88", "np-97"}, Spec: `nodeSelector: {topology.kubernetes.io/zone: "1"}`})
	got := run(t, 3, "preflight", "shop", "--assume-complete", "-f", writeDump(t, s), "--check", "rehearsal,disruption-budget",
		"-o", `jsonpath={range .results[*]}{.reason}: {.message} {.remedy}{"\n"}{end}`).stdout

	// The pods of app-2 are spread over the zones. They may have to wait, but each gets a Node in the end.
	mustContain(t, got, "Scale Deployment app-2 to 26 replicas")
	var losses []string
	for line := range strings.Lines(got) {
		if strings.HasPrefix(line, "PodsLeftPending") {
			losses = append(losses, line)
		}
	}
	if len(losses) != 1 {
		t.Fatalf("want one workload that loses pods, got %q", losses)
	}
	mustContain(t, losses[0], "zonal", "failureDomain")
}
