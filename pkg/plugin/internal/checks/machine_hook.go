package checks

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

var machineHook = &Check{
	ID:      "machine-hook",
	Summary: "A hook or a finalizer will hold a Machine's deletion",
	Doc: Doc{
		Cause: "A Machine is not drained, or not removed, until whoever set a deletion hook or a finalizer on it has taken that off.",
		Evidence: "Pre-drain and pre-terminate annotations, and finalizers, on the Machines that the upgrade replaces. " +
			"Cluster API's and VKS's own are left out. It is a warning. Once a deletion waits for it, machine-stuck reports that.",
		Remedy: "Check that the controller that set it still runs. If there is none, remove it.",
		Source: "Cluster API's documentation of Machine deletion",
	},
	Reads:       needs(inventory.Spec, inventory.MachineDetails, inventory.Machines),
	Run:         findMachineHooks,
	PassMessage: "No hook or finalizer will hold a Machine's deletion.",
}

var usualHolds = []string{
	clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/kcp-cleanup",
	clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/tkg.tanzu.vmware.com",
	metav1.FinalizerDeleteDependents, metav1.FinalizerOrphanDependents,
}

func foreignHolds(holds []string) []string {
	return where(holds, func(hold string) bool { return !slices.Contains(usualHolds, hold) })
}

func findMachineHooks(p *Pass) []Finding {
	held := map[string]inventory.MachineList{}
	for _, m := range Get(p, inventory.MachineDetails).Where(p.Replaces()) {
		for _, hold := range foreignHolds(slices.Concat(m.Hooks(), m.Finalizers)) {
			if !m.Deleting() || p.Recent(m.StageSince) {
				held[hold] = append(held[hold], m)
			}
		}
	}
	var findings []Finding
	for _, hold := range slices.Sorted(maps.Keys(held)) {
		machines, what := held[hold], "hook"
		f := Finding{
			Status: warning, Reason: "DeletionHook", Key: hold, Objects: refsOf(machines),
			Remedy:  "Check that the controller that set it still runs. If there is none, remove it.",
			Command: p.On("get", machines[0].Ref(), "-o", "yaml", "--show-managed-fields"),
		}
		if !machines[0].HasAnnotation(hold) {
			f.Reason, what = "MachineFinalizer", "finalizer"
		}
		f.Message = fmt.Sprintf("The %s %s will hold the deletion of %s until its owner removes it.",
			what, hold, plain.Named("Machine", namesOf(machines)))
		findings = append(findings, f)
	}
	return findings
}
