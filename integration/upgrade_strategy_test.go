package integration

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/rollout"
)

// testDrainsAtOnce pins down how the MachineDeployment controller counts a Machine that is being deleted.
// The replay's driver and the rehearsal both depend on it.
//
// The pool has two Machines, and maxSurge and maxUnavailable are 1. The first old Machine is never done deleting.
// If it did not count against maxSurge, there would be a second new Machine. If it counted against availability
// only once, the new Machine would let the second old one be deleted too.
func testDrainsAtOnce(t *testing.T, supervisor *rollout.Supervisor) {
	pool := rollout.Pool{Replicas: 2, Strategy: rollout.Rolling("1", "1")}
	c := supervisor.NewCluster(t, onePool(pool))
	for _, machine := range c.Machines(t, "np") {
		annotateByHand(t, c, machine, preDrainHook)
	}
	pool.VMClass = rollout.Large
	c.Apply(t, onePool(pool))

	outcome := c.Outcome(t, rollout.Watch{Stall: []string{"Machine Deleting=True WaitingForPreDrainHook"}})
	machines := c.Machines(t, "np")
	var phases []string
	for _, machine := range machines {
		phase, _, _ := unstructured.NestedString(machine.Object, "status", "phase")
		phases = append(phases, phase)
	}
	slices.Sort(phases)
	if want := []string{"Deleting", "Running", "Running"}; !outcome.Stalled || !slices.Equal(phases, want) {
		t.Errorf("the Machines are %q, want %q. The rollout %s", phases, want, outcome)
	}
}
