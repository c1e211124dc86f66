package lifecycle

import (
	"cmp"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/rollout"
)

// MachineStuck is the check machine-stuck.
var MachineStuck = &check.Check{
	ID:      "machine-stuck",
	Summary: "A Machine has been deleting or provisioning for too long",
	Doc: check.Doc{
		Cause: "A rollout replaces Machines in turn, so one that neither comes up nor goes away stops all the rest.",
		Evidence: "A Machine that has been at one stage of deleting or provisioning for over --stall-after, has failed, or is no " +
			"longer Running. A drain may also take its pods' grace periods. " +
			"It is a blocker, and names the stage: the drain and its pods, volumes, a hook, a finalizer, or the VM. " +
			"For a VM it quotes the VSphereMachine, the VirtualMachine or its Event, whichever says why. " +
			"When another check explains the stage in full, this one points there and is skipped.",
		Remedy: "Clear what the stage waits for. Deleting the node or the Machine by hand does not help.",
		Source: "Cluster API's documentation of Machine deletion",
	},
	Reads: check.Needs(
		inventory.Machines, inventory.InfraMachines, inventory.VirtualMachines, inventory.Events, inventory.PodDiagnostics,
	),
	Run:         findStuckMachines,
	PassMessage: "No Machine has been deleting or provisioning for too long.",
}

func findStuckMachines(p *check.Pass) []check.Finding {
	var findings []check.Finding
	for _, m := range check.Get(p, inventory.Machines) {
		var f check.Finding
		var state string
		switch phase := clusterv1.MachinePhase(m.Phase); {
		case m.Deleting() && !p.Recent(m.StageSince) && !p.Recent(rollout.GraceEnds(p.View, m)):
			f, state = deletionStage(p, m), "deleting for "+plain.Age(p.Age(m.Deleted))
			f.Message = fmt.Sprintf("Machine %s has been %s. %s", m.Name, state, f.Message)
			f.Transient = p.Now.Before(m.TimesOut())
		case m.Deleting(), m.Running():
			continue
		case phase == "Failed": // only before v1beta2
			f, state = check.Finding{Reason: "MachineFailed", Message: fmt.Sprintf("Machine %s has failed.", m.Name)}, "failed"
			followVM(p, &f, m, "Find the cause in its status, and in its VM's events.")
		case phase == clusterv1.MachinePhaseUpdating, p.Age(m.Created) <= p.StallAfter:
			continue
		case m.Node != "":
			vm := m.Conditions.Get("InfrastructureReady")
			f, state = check.Finding{Reason: "NotRunning", Transient: p.Recent(vm.Since)}, m.Phase+", and not Running"
			f.Message = fmt.Sprintf("Machine %s has joined the cluster, but is %s and not Running: %s.", m.Name, m.Phase, vm.Why())
			followVM(p, &f, m, "Check in vCenter that its VM exists and is powered on.")
		default:
			f, state = provisioningStage(p, m), "provisioning for "+plain.Age(p.Age(m.Created))
			f.Message = fmt.Sprintf("Machine %s has been %s. %s", m.Name, state, f.Message)
		}
		f.Causes = append(f.Causes, "progress")
		findings = append(findings, stuckMachine(p, f, m, state))
	}
	return findings
}

// stuckMachine completes the finding of a Machine that has been in a state for too long.
func stuckMachine(p *check.Pass, f check.Finding, m *inventory.Machine, state string) check.Finding {
	f.Status, f.Symptom, f.Objects = check.Blocker, check.Stuck, append([]api.Ref{m.Ref()}, f.Objects...)
	f.Chain = append([]report.Step{{Object: m.Ref(), Message: state}}, f.Chain...)
	f.Causes = append(f.Causes, "cluster-state", "rollout-paused")
	f.Command = cmp.Or(f.Command, p.On("describe", m.Ref()))
	return f
}

func deletionStage(p *check.Pass, m *inventory.Machine) check.Finding {
	stage := func(reason, what, remedy string) check.Finding {
		f := check.Finding{Reason: reason, Message: "It waits for " + what + ".", Remedy: remedy}
		f.Follow(m.Ref(), "waits for "+what)
		return f
	}
	hook := func(prefix string) check.Finding {
		hooks := m.AnnotationsUnder(prefix)
		if foreign := rollout.ForeignHolds(hooks); len(foreign) > 0 {
			hooks = foreign // the control plane's own runs last
		}
		return stage("WaitingForHook", cmp.Or(plain.List(hooks), "a deletion hook"),
			"Find out why the controller that set the hook has not removed it.")
	}
	if _, ok := m.WaitsAt(clusterv1.MachineDeletingWaitingForPreDrainHookReason, "PreDrainDeleteHookSucceeded"); ok {
		return hook(clusterv1.PreDrainDeleteHookAnnotationPrefix)
	}
	if c, ok := m.Detach(); ok {
		f := stage("WaitingForVolumeDetach", "volumes to detach: "+c.Why(), "Find what still uses the node's volumes.")
		f.Command, f.Causes, f.Stands = p.Inside.Kubectl("get", "volumeattachments"), []string{"volume-detach"}, true
		return f
	}
	if _, ok := m.WaitsAt(clusterv1.MachineDeletingWaitingForPreTerminateHookReason, "PreTerminateDeleteHookSucceeded"); ok {
		return hook(clusterv1.PreTerminateDeleteHookAnnotationPrefix)
	}
	if c, draining := m.Drain(); draining {
		return drainStage(p, m, c)
	}
	deleting := m.Conditions.Get(clusterv1.DeletingCondition)
	if held := rollout.ForeignHolds(m.Finalizers); len(held) > 0 &&
		deleting.Reason != clusterv1.MachineDeletingWaitingForInfrastructureDeletionReason {
		return stage("WaitingForFinalizer", "the "+plain.Named("finalizer", held),
			"Find out why the controller that owns the finalizer has not removed it.")
	}
	if deleting.Status == "" {
		deleting = m.Conditions.Get("InfrastructureReady")
	}
	f := stage("WaitingForVM", "its VM to go: "+deleting.Why(), "")
	followVM(p, &f, m, "Look at the VM's events, and at its tasks in vCenter.")
	return f
}

func drainStage(p *check.Pass, m *inventory.Machine, c api.Condition) check.Finding {
	f := check.Finding{
		Reason: "DrainStuck", Causes: []string{"pinniped-drain", "disruption-budget", "rehearsal", "pod-termination", "pinned-pod"},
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
	if len(blocking) == 0 {
		f.Follow(m.Ref(), "its drain has not ended: "+c.Why())
	} else {
		f.Message = fmt.Sprintf("Its drain waits for %s: %s.", plain.Named("pod", pods), plain.Quote(blocking[0].Cause))
		f.Follow(blocking[0].Ref(), "holds the drain: "+plain.Quote(blocking[0].Cause))
	}
	deadEnd(&f, m.Ref(), "The node's pods", check.Get(p, inventory.PodDiagnostics).Gap)
	return f
}

func provisioningStage(p *check.Pass, m *inventory.Machine) check.Finding {
	i := slices.IndexFunc(m.Conditions,
		func(c api.Condition) bool { return c.Type == "BootstrapReady" || c.Type == "BootstrapConfigReady" })
	switch vm := m.Conditions.Get("InfrastructureReady"); {
	case i >= 0:
		f := check.Finding{
			Reason: "WaitingForBootstrap", Message: "Its bootstrap data is not ready: " + m.Conditions[i].Why() + ".",
			Remedy: "Look at its KubeadmConfig, and at the control plane's health.",
		}
		f.Follow(m.Ref(), "has no bootstrap data: "+m.Conditions[i].Why())
		return f
	case vm.Status != "" || m.Phase == string(clusterv1.MachinePhaseProvisioning):
		f := check.Finding{Reason: "WaitingForVM", Message: "Its VM is not ready: " + vm.Why() + "."}
		followVM(p, &f, m, "Look at the VM's events, and at its tasks in vCenter.")
		if len(f.Chain) == 0 || f.Chain[0].Object == m.Ref() {
			f.Chain = slices.Insert(f.Chain, 0, report.Step{Object: m.Ref(), Message: "its VM is not ready: " + vm.Why()})
		}
		return f
	}
	f := check.Finding{Reason: "WaitingForNode", Message: "Its node has not joined the cluster."}
	followBoot(p, &f, m)
	return f
}
