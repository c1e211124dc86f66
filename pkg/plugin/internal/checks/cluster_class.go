package checks

import (
	"fmt"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

var clusterClass = &Check{
	ID:      "cluster-class",
	Summary: "The cluster's class is missing, broken or too old for the target",
	Doc: Doc{
		Cause: "The topology controller needs the cluster's class to make any change. " +
			"A class supports a range of versions, and an upgrade beyond it relies on the automatic rebase to a newer one.",
		Evidence: "The ClusterClass, its condition for variables, and its label kubernetes.vmware.com/max-version-supported. " +
			"A missing class, variables that are not reconciled, " +
			"and a target above the maximum with the rebase switched off are blockers. " +
			"A target above the maximum of a custom class is a warning.",
		Remedy: "Restore or fix the class. Remove the annotation kubernetes.vmware.com/skip-auto-cc-rebase, or move to a newer class " +
			"first.",
	},
	Proposals:   AnyManifest,
	Requires:    needs(inventory.Cluster, inventory.OwnClass),
	Target:      UsesTarget,
	Skip:        noTopology,
	Reads:       needs(inventory.SyncTool),
	Run:         findClassFaults,
	PassMessage: "The cluster's class is there, and does not rule the target out.",
}

func findClassFaults(p *Pass) []Finding {
	c, class := Get(p, inventory.Cluster), Get(p, inventory.OwnClass)
	if class == nil {
		return []Finding{{
			Status: blocker, Reason: "ClassMissing", Objects: []api.Ref{c.Ref()},
			Message: fmt.Sprintf("The cluster's class %s does not exist.", c.Class),
			Remedy: "Restore the class, or move the cluster to one that exists. " +
				"From builtin-generic-v3.4.0 they are only in " + api.PublicClassNamespace + ".",
			ManagedBy: p.ManagedBy(),
			Command:   p.Supervisor.Kubectl("get", api.ClusterClasses.FullName(), "-n", c.Class.Namespace),
		}}
	}
	var findings []Finding
	objects := []api.Ref{class.Ref(), c.Ref()}
	for _, variables := range class.Status.Conditions {
		if variables.Status == api.False {
			findings = append(findings, Finding{
				Status: blocker, Reason: "ClassNotReconciled", Objects: objects,
				Message: fmt.Sprintf("The variables of %s are not reconciled: %s.", class.Ref(), variables.Why()),
				Remedy:  "Fix what the error names. It is often the runtime extension that supplies the variables.",
				Command: p.On("describe", class.Ref()),
			})
			break
		}
	}
	highest := inventory.MaxSupported(class)
	spec := Get(p, inventory.Spec)
	if highest.IsZero() || spec.Rebases() {
		return findings
	}
	if target, ok := p.Target(); !ok || highest.AtLeast(target.Version) {
		return findings
	}
	f := Finding{
		Objects: objects, ManagedBy: p.ManagedBy(),
		Message: fmt.Sprintf("Class %s supports Kubernetes up to %s, ", class.Name, highest),
	}
	annotated := spec.Object
	if !annotated.HasAnnotation(api.SkipRebaseAnnotation) {
		annotated = c.Header
	}
	if annotated.HasAnnotation(api.SkipRebaseAnnotation) {
		f.Status, f.Reason, f.Command = blocker, "ClassTooOld", p.On("annotate", annotated.Ref(), api.SkipRebaseAnnotation+"-")
		f.Message += "and an annotation switches the rebase to a newer one off."
		f.Remedy = "Remove the annotation, or move to a newer class first."
	} else {
		f.Status, f.Reason, f.Command = warning, "CustomClassTooOld", p.On("get", class.Ref(), "-o", "yaml")
		f.Message += "and a custom class is not known to be rebased."
		f.Remedy = "Move to a class that supports the target."
	}
	return append(findings, f)
}
