package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestMachineStuck(t *testing.T) {
	const np3 = "Machine/shop-np-3"
	agents := func(_ *madeup.Supervisor, c *madeup.Cluster) { c.StallOnAgents("v1.33.1") }
	held := draining("np-1", "1h", "* Pod web/web-1: cannot evict pod")
	waits := func(reason, oldCondition string) edit {
		return all(deleting(np1, "1h"), func(s *madeup.Supervisor, c *madeup.Cluster) {
			if s.Beta2() {
				condition(np1, "1h", "Deleting", "True", reason, "still waiting")(s, c)
			} else {
				condition(np1, "1h", oldCondition, "False", "Waiting", "still waiting")(s, c)
			}
		})
	}
	vm := func(reason, status string) edit {
		return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddVM("np-3", "v1.32.3", "1h", reason, status) }
	}
	unmet := func(conditionType, reason, message string) edit {
		return all(vm(reason, ""), condition("VirtualMachine/shop-np-3", "1h", conditionType, "False", reason, message))
	}
	evicted := func(graceEnds string) edit {
		return all(held, pod("web", "web-1", "np-1", ""), patchInside("Pod/web-1", `metadata: {deletionTimestamp: %q}`, ago(graceEnds)))
	}
	verify(t, "machine-stuck", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "look-alike: a fresh drain", generations: every, want: "pass", edit: draining("np-1", "14m", "* Pod web/web-1: waiting")},
		{name: "look-alike: a new Machine", generations: every, want: "pass", edit: starting("np-3", "14m", "Provisioning")},
		{name: "look-alike: updated in place", generations: beta2, want: "pass", edit: patch(np1, `status: {phase: Updating}`)},
		{name: "drain", generations: every, want: "blocker DrainStuck", edit: held, says: []string{"pod web/web-1", "cannot evict pod", "spec.nodeName=shop-np-1 --context shop"}},
		{name: "drain that names no pod", want: "blocker DrainStuck", edit: draining("np-1", "1h", "the node is unreachable"), says: []string{"unreachable"}},
		{name: "drain within its timeout", want: "blocker DrainStuck transient", edit: all(held, patch(np1, `spec: {nodeDrainTimeout: 2h}`))},
		{name: "drain in the other generation's conditions", generations: beta1, want: "blocker DrainStuck", edit: all(deleting(np1, "1h"), otherGeneration(np1, "1h", "Deleting", "True", "DrainingNode"))},
		{name: "past a drain that timed out", generations: beta1, want: "blocker WaitingForVM", edit: all(held, otherGeneration(np1, "1h", "Deleting", "True", "WaitingForInfrastructureDeletion"))},
		{name: "Pinniped", want: "skipped ReportedElsewhere", edit: agents, says: []string{"pinniped-drain", "drainrule pinniped"}},
		{name: "Pinniped, with that check left out", want: "blocker DrainStuck", edit: agents, skip: []string{"pinniped-drain"}, says: []string{"kube-cert-agent"}},
		{name: "an invalid drain rule", want: "skipped ReportedElsewhere", says: []string{"edit machinedrainrules"}, edit: all(
			held, drainRule(`{drain: {behavior: Skip}, pods: [{selector: {matchExpressions: [{key: a, operator: Sideways}]}}]}`))},
		{name: "a budget", generations: every, want: "skipped ReportedElsewhere", edit: all(held, heldPod), says: []string{"disruption-budget"}},
		{name: "a budget, with that check left out", want: "blocker DrainStuck", edit: all(held, heldPod), skip: []string{"disruption-budget"}},
		{name: "a budget that explains one pod of two", want: "blocker DrainStuck", edit: all(
			heldPod, draining("np-1", "1h", "* Pod web/web-1: cannot evict pod\n* Pod db/db-0: deletionTimestamp set"))},
		{name: "a budget that may clear by itself", want: "blocker DrainStuck", edit: all(
			held, heldPod, patchInside("PodDisruptionBudget/*", `metadata: {generation: 9}`))},
		{name: "a budget that only warns", want: "blocker DrainStuck", edit: all(held, heldPod, patch(np1, `spec: {nodeDrainTimeout: 10m}`))},
		{name: "a budget on another node", want: "blocker DrainStuck", edit: all(heldPod, draining("np-2", "1h", "* Pod db/db-0: waiting"))},
		{name: "volumes", generations: every, want: "blocker WaitingForVolumeDetach", edit: waits("WaitingForVolumeDetach", "VolumeDetachSucceeded"), says: []string{"get volumeattachments"}},
		{name: "a hook before the drain", want: "blocker WaitingForHook", says: []string{"machine.cluster.x-k8s.io/backup"}, edit: all(
			waits("WaitingForPreDrainHook", "PreDrainDeleteHookSucceeded"), annotate(np1, "pre-drain.delete.hook.machine.cluster.x-k8s.io/backup", ""))},
		{name: "a hook before the end", want: "blocker WaitingForHook", edit: waits("WaitingForPreTerminateHook", "PreTerminateDeleteHookSucceeded"), says: []string{"a deletion hook"}},
		{name: "a VM that stays", generations: every, want: "blocker WaitingForVM", edit: waits("WaitingForInfrastructureDeletion", "InfrastructureReady"), says: []string{"still waiting"}},
		{name: "no bootstrap data", want: "blocker WaitingForBootstrap", edit: all(starting("np-3", "1h", "Pending"), condition(np3, "1h", "BootstrapReady", "False", "Waiting", ""))},
		{name: "no VM", generations: every, want: "blocker WaitingForVM", says: []string{"provisioning for 16m", "no capacity"}, edit: all(
			starting("np-3", "16m", "Provisioning"), condition(np3, "16m", "InfrastructureReady", "False", "Failed", "no capacity"))},
		{name: "no node", want: "blocker WaitingForNode", edit: starting("np-3", "1h", "Provisioned")},
		{name: "look-alike: a pod inside its grace period", want: "pass", edit: evicted("-1h")},
		{name: "a pod long past its grace period", want: "blocker DrainStuck", edit: evicted("50m"), skip: []string{"pod-termination"}},
		{name: "look-alike: volumes, after a long drain", want: "pass", edit: all(
			waits("WaitingForVolumeDetach", "VolumeDetachSucceeded"), patch(np1, `status: {deletion: {waitForNodeVolumeDetachStartTime: %q}}`, ago("1m")))},
		{name: "a finalizer", generations: beta2, want: "blocker WaitingForFinalizer", says: []string{"example.com/inventory"}, edit: all(
			waits("DeletionCompleted", ""), patch(np1, `metadata: {finalizers: [example.com/inventory]}`))},
		{name: "no power", want: "blocker WaitingForVM", says: []string{"UpdateFailure (40 times)", "parent resource pool", "memory limit"}, edit: powerOn},
		{name: "no address left", want: "blocker WaitingForVM", says: []string{"CannotAllocIP", "workload network"}, edit: unmet("VirtualMachineNetworkReady", "NotReady", "CannotAllocIP")},
		{name: "no placement", want: "blocker WaitingForVM", says: []string{"zone has a host"}, edit: unmet("VirtualMachineConditionPlacementReady", "NotReady", "no result")},
		{name: "no image", want: "blocker WaitingForVM", says: []string{"content library"}, edit: unmet("VirtualMachineImageReady", "NotFound", "not found")},
		{name: "an Event that the VM has got over", want: "blocker WaitingForVM", says: []string{"console"}, omits: []string{"CreateFailure"}, edit: all(
			vm("WaitingForNetworkAddress", "powerState: poweredOn"), event("VirtualMachine", "np-3", "55m", "CreateFailure", "insufficient"))},
		{name: "an oddly typed VM", want: "blocker WaitingForVM", says: []string{"could not be read"}, edit: all(powerOn, patch("VirtualMachine/*", `status: {powerState: [1]}`))},
		{name: "an oddly typed Event", want: "blocker WaitingForVM", says: []string{"Events could not be read"}, edit: all(powerOn, patch("Event/*", `count: many`))},
		{name: "a VM with no node", want: "blocker WaitingForNode", says: []string{"powered on, 192.0.2.7", "ssh vmware-system-user@192.0.2.7"}, edit: vm("", "powerState: PoweredOn, network: {primaryIP4: 192.0.2.7}")},
		{name: "an address that is none", want: "blocker WaitingForNode", omits: []string{"ssh "}, edit: vm("", "powerState: PoweredOn, vmIp: -oProxyCommand=x")},
		{name: "failed", want: "blocker MachineFailed", edit: starting("np-3", "1m", "Failed")},
		{name: "an old Machine whose VM has just gone down", want: "blocker NotRunning transient", omits: []string{"provisioning for"}, edit: all(
			patch(np1, `status: {phase: Provisioned}`), condition(np1, "1m", "InfrastructureReady", "False", "PoweredOff", ""))},
	})
}
