package checks

import (
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

var _ = register(&Check{
	ID:      "vm-class",
	Summary: "A VM class that the cluster uses has left the namespace",
	Doc: Doc{
		Cause:    "Running nodes do not need their VM class, so nobody notices when it is taken out of the vSphere Namespace. An upgrade makes new ones, and cannot.",
		Evidence: "The VM class of the control plane and of each pool, against the namespace's VirtualMachineClasses or, on older Supervisors, its bindings. A missing one is a blocker.",
		Remedy:   "Add the class to the vSphere Namespace again, or move the pool to one that is there.",
	},
	Required:    inputs(inventory.DesiredRelease, inventory.VMClasses),
	Run:         findMissingVMClasses,
	PassMessage: "Every VM class that the cluster uses is in its namespace.",
})

func findMissingVMClasses(p *Pass) []Finding {
	c := p.Cluster
	classes, pools := poolsBy(c, func(pool inventory.Pool) []string { return []string{pool.VMClass} })
	if len(classes) == 0 {
		return skip("NotNamed", "The cluster names no VM class.")
	}
	kind := api.VMClasses
	if !p.Serves(kind, c.Namespace) {
		kind = api.VMClassBindings
	}
	var findings []Finding
	for _, class := range classes {
		if slices.Contains(c.Shared.VMClasses, class) {
			continue
		}
		findings = append(findings, Finding{
			Status: blocker, Reason: "VMClassMissing",
			Objects: []api.Ref{c.Object.Ref(), {APIVersion: kind.APIVersion("v1alpha1"), Kind: kind.Name, Namespace: c.Namespace, Name: class}},
			Message: fmt.Sprintf("VM class %s, of %s, is not in the namespace, so no new node can be made.", class, plain.List(pools[class])),
			Remedy:  "Have it added to the vSphere Namespace again, or change to a class that is there.", ManagedBy: c.ManagedBy(),
			Command: p.Kubectl("get", kind.FullName()),
		})
	}
	return findings
}
