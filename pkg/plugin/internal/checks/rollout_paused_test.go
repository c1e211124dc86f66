package checks

import "testing"

func TestRolloutPaused(t *testing.T) {
	const paused = "blocker Paused"
	byAnnotation := func(glob string) edit { return annotate(glob, "cluster.x-k8s.io/paused", "") }
	verify(t, "rollout-paused", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "the control plane", generations: every, want: paused, edit: byAnnotation(kcp), says: []string{"KubeadmControlPlane shop-cp is paused, with the annotation"}},
		{name: "a pool's spec", want: paused, edit: patch(pool, `spec: {paused: true}`), says: []string{"with spec.paused"}},
		{name: "a MachineSet", want: paused, edit: byAnnotation("MachineSet/shop-np")},
		{name: "a Machine", want: paused, edit: byAnnotation(np1)},
		{name: "the ClusterBootstrap", want: paused, edit: patch(bootstrap, `spec: {paused: true}`)},
		{name: "look-alike: a pool that has rolled", want: "warning Paused", edit: all(upgrade("v1.33.1"), moved("Machine/shop-np-*", "v1.33.1"), byAnnotation(pool))},
		{name: "look-alike: an old, empty MachineSet", want: "pass", edit: all(byAnnotation("MachineSet/shop-np"), patch("MachineSet/shop-np", `status: {replicas: 0}`))},
		{name: "look-alike: the upgrade's own pause", want: "pass", edit: all(pause("v1.33.1", "2m"), condition(np1, "2m", "Paused", "True", "Paused", ""))},
	})
}
