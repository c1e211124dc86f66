package checks

import (
	"testing"
)

func TestVersionSkew(t *testing.T) {
	const underWay, rolling = "blocker UpgradeUnderWay transient", "blocker RolloutUnderWay transient"
	const step = "topology.internal.cluster.x-k8s.io/upgrade-step"
	verify(t, "version-skew", []scene{
		{name: "healthy: a release's name is not its Kubernetes version", generations: every, want: "pass"},
		{name: "healthy, in the fields of v1alpha1", generations: vSphere7, want: "pass", edit: firstTKC("v1.22.9", "best-effort-small", "gold")},
		{name: "a patch", want: underWay, edit: upgrade("v1.32.7")},
		{name: "one minor", want: underWay, edit: all(upgrade("v1.33.1"), moved(cp1, "v1.33.1")), says: []string{"2 of 3 Machines", "Start no other upgrade", "vks wait shop --for v1.33.1+"}},
		{name: "one minor on vSphere 7", generations: vSphere7, want: underWay, edit: desire("v1.23.8")},
		{name: "two minors", release: "v1.31.7", want: "blocker SkippedMinor", edit: upgrade("v1.33.1"), says: []string{"Back up", "support case", "delete the cluster", "vks snapshot"}},
		{name: "two minors on vSphere 7", generations: vSphere7, release: "v1.21.6", want: "blocker SkippedMinor", edit: desire("v1.23.8")},
		{name: "two minors, in the fields of v1alpha1", generations: vSphere7, release: "v1.21.6", want: "blocker SkippedMinor", edit: firstTKC("v1.23.8", "best-effort-small", "gold")},
		{name: "look-alike: chained", generations: beta2, release: "v1.31.7", want: underWay, edit: all(upgrade("v1.33.1"), annotate(shop, step, "v1.32.7"))},
		{name: "an empty step is no chain", generations: beta2, release: "v1.31.7", want: "blocker SkippedMinor", edit: all(upgrade("v1.33.1"), annotate(shop, step, ""))},
		{name: "look-alike: one old Machine is slow to go", want: underWay, edit: all(moved(np1, "v1.30.14"), deleting(np1, "1h")), omits: []string{"delete the cluster"}},
		{name: "a Machine is leaving", generations: every, want: rolling, edit: deleting(np1, "1m"), says: []string{"shop-np-1 is being deleted"}},
		{name: "a Machine is coming", generations: every, want: rolling, edit: starting("np-3", "1m", "Provisioning")},
		{name: "a Machine is out of date", generations: beta2, want: rolling, edit: condition(np1, "1m", "UpToDate", "False", "NotUpToDate", "")},
		{name: "a pool is behind", generations: beta1, want: rolling, edit: patch("MachineDeployment/*", `status: {updatedReplicas: 1}`)},
		{name: "a change is not yet seen", want: rolling, edit: patch("KubeadmControlPlane/*", `{metadata: {generation: 3}, status: {observedGeneration: 2}}`)},
		{name: "the Cluster says so, in the other generation", generations: beta1, want: rolling, edit: otherGeneration(shop, "1m", "RollingOut", "True", "RollingOut")},
		{name: "look-alike: a neighbour's Machines", want: "pass", edit: neighbour("team-a", "shop-eu", "v1.29.5")},
		{name: "a Machine with no version", want: "unknown MalformedObject", edit: patch(np1, `spec: {version: null}`)},
		{name: "no Machines", generations: every, want: "unknown NotFound", edit: remove("Machine/*")},
	})
}
