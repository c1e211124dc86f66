package checks

import (
	"cmp"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

var _ = register(&Check{
	ID:      "cluster-paused",
	Summary: "The cluster is paused, or was unpaused before its add-ons moved",
	Doc: Doc{
		Cause: "Every upgrade pauses the cluster until its add-ons have moved to the new release. If they cannot, it stays paused. " +
			"Unpausing it then rolls out nodes that the old add-ons cannot run, and control plane nodes are replaced without end.",
		Evidence: "spec.paused, the annotations tkg.tanzu.vmware.com/paused and cluster.x-k8s.io/paused, the age of the Paused condition, and the ClusterBootstrap's resolvedTKR. " +
			"Every case is a blocker. An upgrade's own pause is transient for 15 minutes, unless a downgrade or a failed add-on is found.",
		Remedy: "Do not unpause a cluster that an upgrade paused. Wait, or go back to the previous release by the vendor's procedure.",
		Source: titled(backInTimeArticle),
	},
	Required:    inputs(inventory.ClusterObject),
	Conditional: inputs(inventory.Addons, inventory.Machines, inventory.Releases, inventory.Installs),
	Run:         judgePause,
	PassMessage: "The cluster is not paused.",
})

func judgePause(p *Pass) []Finding {
	c := p.Cluster
	if !c.IsPaused() {
		return unpausedEarly(p)
	}
	var findings []Finding
	var byHand []string
	if c.Paused && c.Header.HasAnnotation(api.UpgradePauseAnnotation) {
		findings = append(findings, upgradePause(p))
	} else if c.Paused {
		byHand = append(byHand, "spec.paused")
	}
	// The add-on manager lifts its own pause, and never this one.
	if c.Header.HasAnnotation(clusterv1.PausedAnnotation) {
		byHand = append(byHand, "the annotation "+clusterv1.PausedAnnotation)
	}
	if byHand == nil {
		return findings
	}
	return append(findings, Finding{
		Status: blocker, Reason: "PausedByHand", Objects: []api.Ref{c.Header.Ref()},
		Message: fmt.Sprintf("A person or a tool paused the cluster, with %s. Nothing rolls out until that is undone.", plain.List(byHand)),
		Remedy:  "Find out who paused it and why, and have them undo that. The managedFields name the tool.", ManagedBy: c.ManagedBy(),
		Command: p.On("get", c.Header.Ref(), "-o", "yaml", "--show-managed-fields"),
	})
}

func upgradePause(p *Pass) Finding {
	c := p.Cluster
	f := Finding{Status: blocker, Objects: []api.Ref{c.Header.Ref()}}
	target := cmp.Or(release.VersionOf(c.Header.Annotations[api.UpgradePauseAnnotation]), c.Desired)
	f.Message = "The upgrade to " + target.String() + " paused the cluster"
	pause := c.Conditions.Get(clusterv1.PausedCondition)
	dated := pause.Status == api.True && !pause.Since.IsZero()
	if dated {
		f.Message += " " + plain.Age(p.Age(pause.Since)) + " ago"
	}

	var downgrades []release.Change
	if r := p.Releases.Resolve(target, c.Position()); r != nil {
		downgrades, _ = r.Downgrades(c.Packages)
	}
	switch {
	case len(downgrades) > 0 || len(refusedInstalls(p)) > 0:
		f.Message += ", and cannot go on: it would downgrade an add-on."
	case slices.ContainsFunc(addonFailures(p), func(f Finding) bool { return !f.Transient }):
		f.Message += ", and cannot go on: an add-on has failed."
	case dated && !p.Recent(pause.Since):
		f.Message += ", and its add-ons have still not followed."
	default:
		f.Reason, f.Transient = "UpgradePause", true
		f.Message += ", while its add-ons move."
		f.Remedy, f.Command = "Wait: the add-on manager unpauses it, normally within 15 minutes.", p.VKS("wait", "--for", target.String())
		return f
	}
	previous := "the previous release"
	if !c.Running.Agrees(target) {
		previous = c.Running.String()
	}
	f.Reason, f.Command, f.ManagedBy = "UpgradePauseStuck", p.SnapshotCommand(), c.ManagedBy()
	f.Remedy = "Do not unpause it. Go back to " + previous + " by the vendor's procedure, as admission may refuse a plain edit. Take a snapshot first."
	return f
}

func unpausedEarly(p *Pass) []Finding {
	c := p.Cluster
	labelled := cmp.Or(c.LabelledRelease(), c.Desired)
	if c.Legacy || c.Chained() || !p.Read(inventory.Addons) {
		return nil
	}
	addons := c.AddonRelease()
	if addons.IsZero() || labelled.IsZero() || addons.Agrees(labelled) || !p.Read(inventory.Machines) {
		return nil
	}
	moved := slices.DeleteFunc(slices.Clone(c.Machines), func(m *inventory.Machine) bool {
		return !m.Version.Agrees(labelled) || m.Version.Agrees(addons)
	})
	if len(moved) == 0 {
		return nil
	}
	return []Finding{{
		Status: blocker, Reason: "UnpausedEarly", Objects: append([]api.Ref{c.Header.Ref(), c.Bootstrap.Ref()}, refsOf(moved)...),
		Message: fmt.Sprintf("The cluster was unpaused, by hand or by a git sync, before its add-ons had moved: they are of %s, and %s of %s.",
			addons, plain.Named("Machine", namesOf(moved))+plain.Pick(len(moved), " is", " are"), labelled),
		Remedy: "Change nothing more. Open a support case, and attach a snapshot.", Command: p.SnapshotCommand(),
	}}
}
