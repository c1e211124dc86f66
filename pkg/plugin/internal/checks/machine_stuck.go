package checks

import (
	"cmp"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

var machineStuck = &Check{
	ID:      "machine-stuck",
	Summary: "A Machine has been deleting or provisioning for too long",
	Doc: Doc{
		Cause: "A rollout replaces Machines in turn, so one that neither comes up nor goes away stops all the rest.",
		Evidence: "A Machine that has been deleting or provisioning for over 15 minutes, has failed, or is no longer Running. " +
			"It is a blocker, and names the stage: the drain and its pods, volumes, a hook, or the VM. " +
			"When pinniped-drain or disruption-budget explains the drain, this check points there and is skipped.",
		Remedy: "Clear what the stage waits for. Deleting the node or the Machine by hand does not help.",
		Source: "Cluster API's documentation of Machine deletion",
	},
	Reads:       needs(inventory.Machines),
	Run:         findStuckMachines,
	PassMessage: "No Machine has been deleting or provisioning for over 15 minutes.",
}

func findStuckMachines(p *Pass) []Finding {
	var findings []Finding
	for _, m := range Get(p, inventory.Machines) {
		var f Finding
		switch phase := clusterv1.MachinePhase(m.Phase); {
		case m.Deleting() && !p.Recent(m.Deleted):
			f = deletionStage(p, m)
			f.Message = fmt.Sprintf("Machine %s has been deleting for %s. %s", m.Name, plain.Age(p.Age(m.Deleted)), f.Message)
		case m.Deleting(), m.Running():
			continue
		case phase == "Failed": // only before v1beta2
			f = Finding{
				Reason:  "MachineFailed",
				Message: fmt.Sprintf("Machine %s has failed.", m.Name), Remedy: "Find the cause in its status, and in its VM's events.",
			}
		case phase == clusterv1.MachinePhaseUpdating, p.Age(m.Created) <= gracePeriod:
			continue
		case m.Node != "":
			vm := m.Conditions.Get("InfrastructureReady")
			f = Finding{
				Reason: "NotRunning", Transient: p.Recent(vm.Since), Remedy: "Check in vCenter that its VM exists and is powered on.",
				Message: fmt.Sprintf("Machine %s has joined the cluster, but is %s and not Running: %s.", m.Name, m.Phase, vm.Why()),
			}
		default:
			f = provisioningStage(m)
			f.Message = fmt.Sprintf("Machine %s has been provisioning for %s. %s", m.Name, plain.Age(p.Age(m.Created)), f.Message)
		}
		f.Status, f.Objects = blocker, append([]api.Ref{m.Ref()}, f.Objects...)
		f.Command = cmp.Or(f.Command, p.On("describe", m.Ref()))
		findings = append(findings, f)
	}
	return findings
}

func deletionStage(p *Pass, m *inventory.Machine) Finding {
	deleting := m.Conditions.Get(clusterv1.DeletingCondition)
	// Each generation has its own way to say where a deletion waits.
	waitsAt := func(reason, oldCondition string) (api.Condition, bool) {
		if deleting.Status != "" {
			return deleting, deleting.Reason == reason
		}
		c := m.Conditions.Get(oldCondition)
		return c, c.Status == api.False
	}
	hook := func(prefix string) Finding {
		return Finding{
			Reason: "WaitingForHook", Message: "It waits for " + cmp.Or(plain.List(m.AnnotationsUnder(prefix)), "a deletion hook") + ".",
			Remedy: "Find out why the controller that set the hook has not removed it.",
		}
	}
	if _, ok := waitsAt(clusterv1.MachineDeletingWaitingForPreDrainHookReason, "PreDrainDeleteHookSucceeded"); ok {
		return hook(clusterv1.PreDrainDeleteHookAnnotationPrefix)
	}
	if c, ok := waitsAt(clusterv1.MachineDeletingWaitingForVolumeDetachReason, "VolumeDetachSucceeded"); ok {
		return Finding{
			Reason: "WaitingForVolumeDetach", Message: "It waits for volumes to detach: " + c.Why() + ".",
			Remedy: "Find what still uses the node's volumes.", Command: p.Inside.Kubectl("get", "volumeattachments"),
		}
	}
	if _, ok := waitsAt(clusterv1.MachineDeletingWaitingForPreTerminateHookReason, "PreTerminateDeleteHookSucceeded"); ok {
		return hook(clusterv1.PreTerminateDeleteHookAnnotationPrefix)
	}
	if c, draining := m.Drain(); draining {
		return drainStage(p, m, c)
	}
	if deleting.Status == "" {
		deleting = m.Conditions.Get("InfrastructureReady")
	}
	return Finding{
		Reason:  "WaitingForVM",
		Message: "It waits for its VM to go: " + deleting.Why() + ".", Remedy: "Look at the VM's events, and at its tasks in vCenter.",
	}
}

func drainStage(p *Pass, m *inventory.Machine, c api.Condition) Finding {
	f := Finding{
		Reason: "DrainStuck", Transient: p.Age(c.Since) < m.DrainTimeout, Causes: []*Check{pinnipedDrain, disruptionBudget},
		Message: "Its drain has not ended: " + c.Why() + ".", Remedy: "Find out why those pods do not leave the node.",
	}
	if m.Node != "" {
		f.Command = p.Inside.Kubectl("get", "pods", "-A", "--field-selector", "spec.nodeName="+m.Node)
	}
	blocking := drain.BlockingPods(string(c.Message))
	var pods []string
	for _, h := range blocking {
		pods = append(pods, h.String())
		f.Objects = append(f.Objects, h.Ref())
	}
	f.Parts = f.Objects
	if len(blocking) > 0 {
		f.Message = fmt.Sprintf("Its drain waits for %s: %s.", plain.Named("pod", pods), plain.Quote(blocking[0].Cause))
	}
	return f
}

func provisioningStage(m *inventory.Machine) Finding {
	i := slices.IndexFunc(m.Conditions,
		func(c api.Condition) bool { return c.Type == "BootstrapReady" || c.Type == "BootstrapConfigReady" })
	switch vm := m.Conditions.Get("InfrastructureReady"); {
	case i >= 0:
		return Finding{
			Reason: "WaitingForBootstrap", Message: "Its bootstrap data is not ready: " + m.Conditions[i].Why() + ".",
			Remedy: "Look at its KubeadmConfig, and at the control plane's health.",
		}
	case vm.Status != "" || m.Phase == string(clusterv1.MachinePhaseProvisioning):
		return Finding{
			Reason:  "WaitingForVM",
			Message: "Its VM is not ready: " + vm.Why() + ".", Remedy: "Look at the VM's events, and at the namespace's capacity.",
		}
	}
	return Finding{
		Reason:  "WaitingForNode",
		Message: "Its node has not joined the cluster.", Remedy: "Read /var/log/cloud-init-output.log on its VM.",
	}
}
