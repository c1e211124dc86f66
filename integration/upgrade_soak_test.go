//go:build soak

package integration

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/rollout"
)

func TestSoakRandomClusters(t *testing.T) {
	t.Parallel()
	replaySeeds(t, 1, 200)
}

func TestSoakUpgrades(t *testing.T) {
	t.Parallel()
	runSideBySide(t, append([]upgradeTest{{"change-of-vm-class", testChangeOfVMClass}}, sceneTests(true)...))
}

// testChangeOfVMClass shows that the class's patches reach the nodes of one pool, and roll no other.
func testChangeOfVMClass(t *testing.T, supervisor *rollout.Supervisor) {
	spec := rollout.Spec{Pools: []rollout.Pool{{Name: "np", Replicas: 1}, {Name: "other", Replicas: 1}}}
	c := supervisor.NewCluster(t, spec)
	spec.Pools[0].VMClass = rollout.Large
	c.Apply(t, spec)
	if outcome := c.Outcome(t, rollout.Watch{}); outcome.Stalled || !slices.Equal(outcome.Replaced, []string{"np"}) {
		t.Fatalf("replaced %q, and %s", outcome.Replaced, outcome)
	}
	node := c.Workload.Get(t, nodeNamed(workerNames(t, c)[0]))
	if memory, _, _ := unstructured.NestedString(node.Object, "status", "capacity", "memory"); memory != "16Gi" {
		t.Errorf("the new node has %s of memory, want 16Gi", memory)
	}
}
