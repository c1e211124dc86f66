package integration

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/integration/rollout"
)

// testWholeRunbook has examples/upgrade.sh take a healthy cluster through a whole upgrade.
func testWholeRunbook(t *testing.T, supervisor *rollout.Supervisor) {
	checks := clusterv1.MachineDeploymentTopologyHealthCheckChecks{NodeStartupTimeoutSeconds: new(int32(7200))}
	c := supervisor.NewCluster(t, onePool(rollout.Pool{HealthCheck: clusterv1.MachineDeploymentTopologyHealthCheck{Checks: checks}}))
	deployWebWithPDB(t, c, "")
	if report := preflight(t, c.Kubeconfig, 0, rollout.ClusterName); report.Verdict != "ready" {
		t.Fatalf("a healthy cluster should be ready: %+v", report)
	}

	script := exampleScript(t, "upgrade.sh", c.Kubeconfig).Start(t, c.Namespace, rollout.ClusterName, "1.34")
	script.WaitForOutput(t, "patched")

	outcome := c.Outcome(t, rollout.Watch{Meanwhile: func() {
		if script.Running() {
			return
		}
		result := script.Wait(t).Expect(t, 0)
		for _, m := range slices.Concat(c.Machines(t, ""), c.Machines(t, "np")) {
			if version, _, _ := unstructured.NestedString(m.Object, "spec", "version"); version != rollout.NewVersion {
				t.Fatalf("the script ended while Machine %s ran %s: %s", m.GetName(), version, result)
			}
		}
	}})
	if outcome.Stalled || !slices.Equal(outcome.Replaced, []string{"", "np"}) {
		t.Fatalf("replaced %q, and %s", outcome.Replaced, outcome)
	}
	t.Logf("%s: %s", outcome, script.Wait(t).Expect(t, 0))
}
