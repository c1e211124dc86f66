package checks

import (
	"fmt"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// Admission is the check that --server-check asks for.
var Admission = register(&Check{
	ID:      "admission",
	Summary: "The Supervisor's admission refuses the version change",
	Doc: Doc{
		Cause: "The vendor's webhooks have rules of their own, which change with each VKS version. The only way to know them all is to ask.",
		Evidence: "With --server-check, the version change is sent as a server dry run, which changes nothing but needs the right to patch the cluster. " +
			"A refusal is a blocker, and is quoted. A rebase to another class is a warning.",
		Remedy: "Fix what the refusal names, or choose another target.",
	},
	Stage:       Start,
	Required:    inputs(inventory.Releases),
	Target:      NeedsTarget,
	OnlyWith:    ServerCheckFlag,
	Run:         judgeAdmission,
	PassMessage: "Admission accepts the version change, in a dry run.",
})

func judgeAdmission(p *Pass) []Finding {
	c := p.Cluster
	answer, asked := p.Admissions[c.NamespacedName]
	objects := []api.Ref{c.Object.Ref()}
	switch {
	case !asked:
		return skip("NothingToSend", "The target is already the desired release, or does not exist.")
	case answer.Gap != nil:
		return unread(answer.Gap)
	case answer.Refusal != "":
		return []Finding{{
			Status: blocker, Reason: "Refused", Objects: objects,
			Message: fmt.Sprintf("Admission refuses the change to %s: %s.", p.Target.Release.Kubernetes, plain.Quote(answer.Refusal)),
			Remedy:  "Fix what the refusal names, or choose another target.", Command: p.VKS("path"),
		}}
	case answer.Class != "":
		return []Finding{{
			Status: warning, Reason: "ClassRebase", Objects: objects,
			Message: fmt.Sprintf("Admission accepts the change, and with it rebases the cluster from class %s to %s.", c.Class.Name, answer.Class),
			Remedy:  "Expect the class and its variables to change with the version.", ManagedBy: c.ManagedBy(),
			Command: p.On("patch", c.Object.Ref(), "--dry-run=server", "--type", "json", "-p", string(api.MustMarshal(c.UpgradePatch(p.Target.Release))), "-o", "yaml"),
		}}
	}
	return nil
}
