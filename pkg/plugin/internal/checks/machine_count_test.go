package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestMachineCount(t *testing.T) {
	const missing, pool = "blocker MachinesMissing", "MachineDeployment/shop-np"
	autoscaled := set(shop, "/spec/topology/workers/machineDeployments/0/replicas", "null")
	verify(t, "machine-count", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "no workers", generations: every, want: missing, edit: remove("Machine/shop-np-*"), says: []string{"Pool np wants 2 Machines, and has 0"}},
		{name: "no control plane", generations: every, want: missing, edit: remove(cp1), says: []string{"The control plane wants 1 Machine"}},
		{name: "no MachineDeployment either", want: missing, edit: all(remove("Machine/shop-np-*"), remove(pool))},
		{name: "the autoscaler wants more", want: missing, edit: all(autoscaled, patch(pool, `spec: {replicas: 3}`))},
		{name: "just scaled", generations: beta2, want: missing + " transient", says: []string{"Scaling up from 2 to 3"}, edit: all(
			patch(pool, `spec: {replicas: 3}`), condition(pool, "2m", "ScalingUp", "True", "ScalingUp", "Scaling up from 2 to 3 replicas"))},
		{name: "growing one by one", want: missing + " transient", edit: all(patch(pool, `spec: {replicas: 5}`), machine("np-3", "v1.32.3", "5m"))},
		{name: "look-alike: scaled to zero", generations: every, options: []madeup.Option{madeup.Sized(1, 0)}, want: "pass"},
		{name: "look-alike: a surge", want: "pass", edit: machine("np-3", "v1.32.3", "1m")},
		{name: "look-alike: Machines that name no pool", generations: every, want: "pass", edit: patch("Machine/shop-np-*", `metadata: {labels: null}`)},
		{name: "look-alike: a pool on its way out", want: "pass", edit: all(
			remove(np1), patch(pool, `metadata: {deletionTimestamp: %q}`, ago("1m")))},
	})
}
