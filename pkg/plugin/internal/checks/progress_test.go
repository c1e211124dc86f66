package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestProgress(t *testing.T) {
	const np3 = "Machine/shop-np-3"
	booting := func(age string) edit {
		return func(_ *madeup.Supervisor, c *madeup.Cluster) {
			c.AddVM("np-3", "v1.33.1", age, "", "powerState: PoweredOn, network: {primaryIP4: 192.0.2.7}")
		}
	}
	notReady := func(age string) edit {
		return all(begun("1h"), machine("np-3", "v1.33.1", age), condition(np3, age, "NodeHealthy", "False", "NotReady", "cni plugin not initialized"))
	}
	agent := all(pod("kube-system", "antrea-agent-x", "np-3", ""), patchInside("Pod/antrea-agent-x", `
metadata: {ownerReferences: [{kind: DaemonSet, name: antrea-agent, controller: true}]}
status: {conditions: [], containerStatuses: [{name: agent, state: {waiting: {reason: ImagePullBackOff}}}]}`))
	healthCheck := func(s *madeup.Supervisor, _ *madeup.Cluster) {
		s.Add(`{apiVersion: cluster.x-k8s.io/%s, kind: MachineHealthCheck, metadata: {name: shop-np, namespace: team-a}, spec: {clusterName: shop}}`, s.Generation)
	}
	rolling := func(age string) edit { return condition(pool, age, "RollingOut", "True", "RollingOut", "") }
	hook := func(age string) edit {
		return all(upgrade("v1.33.1"), condition(shop, age, "TopologyReconciled", "False", "LifecycleHookBlocking", `hook "BeforeClusterUpgrade" is blocking: backup`))
	}
	updating := func(age string) edit {
		return all(patch(np1, `status: {phase: Updating}`), condition(np1, age, "Updating", "True", "InPlaceUpdating", "waiting for the agent"))
	}
	remade := all(rolling("6h"), remove("Machine/shop-np-*"), machine("np-3", "v1.32.3", "20m"), machine("np-4", "v1.32.3", "5m"),
		condition(np3, "19m", "UpToDate", "False", "NotUpToDate", "KubeadmConfig is not up-to-date"))
	versionSet := func(age string) edit {
		return patch(shop, `metadata: {managedFields: [{manager: kubectl, time: %q, fieldsV1: {"f:spec": {"f:topology": {"f:version": {}}}}}]}`, ago(age))
	}
	slowDrain := all(begun("3h"), machine("np-3", "v1.33.1", "160m"), draining("np-1", "150m", "* Pod web/web-1: waiting"))
	verify(t, "progress", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "look-alike: just begun", want: "pass", edit: begun("20m")},
		{name: "look-alike: a long upgrade whose last node has just come", want: "pass", edit: all(begun("9h"), machine("np-3", "v1.33.1", "5m"))},
		{name: "look-alike: a long upgrade whose next node is on its way", want: "pass", edit: all(
			begun("9h"), machine("np-4", "v1.33.1", "8h"), remove(np1), booting("5m"))},
		{name: "look-alike: a pod with a long grace period", want: "pass", edit: all(
			slowDrain, pod("web", "web-1", "np-1", ""), patchInside("Pod/web-1", `metadata: {deletionTimestamp: %q}`, ago("-1h")))},
		{name: "look-alike: a drain that will time out", want: "pass", edit: all(slowDrain, patch(np1, `spec: {nodeDrainTimeout: 3h}`))},
		{name: "a drain that does not", want: "skipped ReportedElsewhere", edit: slowDrain, says: []string{"machine-stuck"}},
		{name: "no known cause", want: "blocker NoProgress", edit: begun("1h"), says: []string{"no progress for 50m", "pool np", "capi-controller-manager"}},
		{name: "a known cause", want: "skipped ReportedElsewhere", edit: all(begun("1h"), patch(pool, `spec: {paused: true}`)), says: []string{"rollout-paused"}},
		{name: "a cause that is not reached yet", want: "blocker NoProgress", edit: all(begun("1h"), heldPod)},
		{name: "no controller has noticed", want: "blocker NoProgress", edit: all(upgrade("v1.33.1"), versionSet("1h"))},
		{name: "look-alike: nor could one have", want: "pass", edit: all(upgrade("v1.33.1"), versionSet("1s"))},
		{name: "nothing dates it", want: "skipped NotDated", edit: upgrade("v1.33.1")},
		{name: "a health check that keeps replacing", want: "blocker NewMachinesReplaced", says: []string{"MachineHealthCheck shop-np", "ssh "}, edit: all(
			begun("6h"), rolling("350m"), healthCheck, booting("7m"))},
		{name: "one that only Events show", want: "blocker NewMachinesReplaced", edit: all(
			begun("6h"), booting("7m"), event("Machine", "np-2x", "7m", "MachineMarkedUnhealthy", "no node"))},
		{name: "look-alike: one replacement", want: "pass", edit: all(
			begun("25m"), healthCheck, booting("3m"), event("Machine", "np-2x", "3m", "MachineMarkedUnhealthy", "no node"))},
		{name: "an endless roll", want: "blocker EndlessRollout", edit: remade, says: []string{"KubeadmConfig is not up-to-date"}},
		{name: "look-alike: the same Machines in a new roll", want: "pass", edit: all(remade, rolling("19m"))},
		{name: "a node with no network pod", want: "blocker NodeNotReady", edit: notReady("20m"), says: []string{"cni plugin", "No network pod"}},
		{name: "a network pod that cannot start", want: "blocker NodeNotReady", edit: all(notReady("20m"), agent), says: []string{"antrea-agent-x, waits in ImagePullBackOff"}},
		{name: "a node that cannot be looked at", want: "blocker NodeNotReady", edit: all(notReady("20m"), noWayIn), says: []string{"pods went unread"}},
		{name: "look-alike: a node that is starting", want: "pass", edit: notReady("5m")},
		{name: "a hook", want: "blocker HookBlocking", edit: hook("20m"), says: []string{"BeforeClusterUpgrade", "backup"}},
		{name: "look-alike: a hook at work", want: "pass", edit: hook("5m")},
		{name: "an update in place", generations: beta2, want: "blocker UpdateStuck", edit: updating("20m"), says: []string{"waiting for the agent"}},
		{name: "look-alike: one that has just begun", generations: beta2, want: "pass", edit: updating("5m")},
	})
}
