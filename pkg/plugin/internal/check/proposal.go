package check

import (
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
)

// Applies is to which proposals a check applies.
type Applies int

// The kinds of proposal.
const (
	// AnyChange is of a cluster that exists.
	AnyChange Applies = iota
	// VersionChange checks have nothing to say if the version stays.
	VersionChange
	// AnyManifest checks also apply to a cluster that does not exist yet.
	AnyManifest
)

// notForProposal says why a check does not apply to a proposal, or returns nil.
func notForProposal(c *Check, p *inventory.Proposal) []Finding {
	switch {
	case p == nil:
	case p.Unchanged():
		return Skip("Unchanged", "The manifest changes nothing.")
	case p.New && c.Proposals != AnyManifest:
		return Skip("NewCluster", "The cluster does not exist yet.")
	case p.Version.IsZero() && (c.Proposals == VersionChange || c.Stage == diagnose.Choice):
		return Skip("SameVersion", "The manifest keeps the version.")
	}
	return nil
}

// underProposal places a finding in the manifest.
func underProposal(c *Check, p *Pass, f Finding, r *report.Result) {
	proposal := p.Proposal
	if proposal == nil || !r.Status.IsFinding() {
		return
	}
	words := []string{f.Key}
	if f.Key == "" && c.Target == NeedsTarget {
		words = append(words, api.VersionText(proposal.Object))
	}
	// What the manifest changes is what brings the finding on.
	if len(proposal.Changes) > 0 {
		first := proposal.Changes[0]
		words = append(words, first.To, first.Field)
		if first.Field == "version" {
			words = slices.Insert(words, 1, api.VersionText(proposal.Object))
		}
	}
	file, line := proposal.Locate(words...)
	r.File, r.Line = plain.Line(file), line
	// The manifest is what to edit.
	if r.Command == p.On("edit", proposal.Object.Head().Ref()) {
		r.Command = ""
	}
}

// doubtIfShrinking is for a proposal that only scales pools down: nothing tells which Machines will go.
func doubtIfShrinking(c *Check, p *Pass, f *Finding) {
	drains := (c.Stage == diagnose.Drain || c.Stage == diagnose.Rescheduling) && f.Reason != "InvalidDrainRule"
	if p.Proposal == nil || !drains || f.Status != Blocker || len(p.Proposal.Replaced()) > 0 {
		return
	}
	emptied := func(change inventory.Change) bool {
		return change.Field == "removed" || (change.Field == "replicas" && change.To == "0")
	}
	if !slices.ContainsFunc(p.Proposal.Changes, emptied) {
		f.Status, f.Message = Warning, f.Message+" That depends on which Machines the scale-down takes."
	}
}
