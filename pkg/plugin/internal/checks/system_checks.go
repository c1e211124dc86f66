package checks

import (
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

var systemChecks = &Check{
	ID:      "system-checks",
	Summary: "VKS's own gate refuses an upgrade, or is bypassed",
	Doc: Doc{
		Cause: "From VKS 3.5 the Supervisor looks for some misconfigured software in a cluster, and refuses an upgrade while it " +
			"finds any. It shows one cause at a time.",
		Evidence: "The Cluster's condition SystemChecksSucceeded. Anything but True is a blocker. " +
			"The annotation that bypasses the gate, left in place, is a warning.",
		Remedy: "Fix what the condition names. system-checks-next lists the causes that it hides.",
		Source: "The release notes of VKS 3.5",
	},
	Proposals:   VersionChange,
	Stage:       Start,
	Requires:    needs(inventory.Cluster),
	Reads:       needs(inventory.SyncTool, inventory.Spec),
	Run:         reportGate,
	PassMessage: "VKS's own gate is open.",
}

func reportGate(p *Pass) []Finding {
	c := Get(p, inventory.Cluster)
	gate := c.Conditions.Get("SystemChecksSucceeded")
	var findings []Finding
	f := Finding{Objects: []api.Ref{c.Ref()}, Command: p.On("describe", c.Ref())}
	switch gate.Status {
	case api.False:
		f.Status, f.Reason, f.Message = blocker, "GateClosed", "VKS's own gate refuses an upgrade: "+gate.Why()+"."
		f.Remedy = "Fix that, and whatever system-checks-next finds: the gate shows one cause at a time."
		findings = append(findings, f)
	case api.Unknown:
		f.Status, f.Reason, f.Transient = blocker, "GateUndecided", p.Recent(gate.Since)
		f.Message = "VKS's own gate has no answer, and refuses an upgrade until it has: " + gate.Why() + "."
		f.Remedy = "Check that the Supervisor can reach the cluster."
		findings = append(findings, f)
	}
	if c.HasAnnotation(api.SkipChecksAnnotation) {
		findings = append(findings, leftInPlace(p, "GateBypassed", api.SkipChecksAnnotation, "VKS's own gate is bypassed"))
	}
	if findings == nil && gate.Status == "" {
		return skip("NoGate", "The cluster has no SystemChecksSucceeded condition, which came with VKS 3.5.")
	}
	return findings
}

// leftInPlace is the warning about an annotation that switches a safeguard off.
func leftInPlace(p *Pass, reason, annotation, effect string) Finding {
	c := Get(p, inventory.Cluster)
	return Finding{
		Status: warning, Reason: reason, Objects: []api.Ref{c.Ref()},
		Message: effect + ", by the annotation " + annotation + ".",
		Remedy:  "Remove the annotation, unless this upgrade needs it.", ManagedBy: p.ManagedBy(),
		Command: p.On("annotate", c.Ref(), annotation+"-"),
	}
}
