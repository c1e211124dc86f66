package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

var _ = register(&Check{
	ID:      "addon-health",
	Summary: "An add-on fails to reconcile",
	Doc: Doc{
		Cause: "An upgrade moves the add-ons first, and waits for them. One that fails now fails then, with the cluster paused.",
		Evidence: "A true *-ReconcileFailed condition on the ClusterBootstrap, a failed PackageInstall of the cluster, or AddonsReconciled false on the Cluster. " +
			"Each is a blocker, transient for its first 15 minutes.",
		Remedy: "Fix what the add-on's error names, before changing the version.",
		Source: article("429609"),
	},
	// Each of the three can show a failure without the others.
	Optional:    inputs(inventory.Addons, inventory.ClusterObject, inventory.Installs),
	Conditional: inputs(inventory.Machines, inventory.Releases),
	Skip:        noAddons,
	Run:         addonFailures,
	PassMessage: "No add-on has failed.",
})

func noAddons(p *Pass) []Finding {
	if g := p.Gap(inventory.Addons, p.Cluster); g.NotServed() && p.Gap(inventory.Installs, p.Cluster).NotServed() {
		return unread(g)
	}
	return legacyRelease(p)
}

func addonFailures(p *Pass) []Finding {
	c := p.Cluster
	const remedy = "Fix what the error names, before changing the version."
	var failed api.Conditions
	if c.Bootstrap != nil {
		failed = c.Bootstrap.InState("ReconcileFailed")
	}
	addon := func(c api.Condition) string { return strings.ToLower(strings.TrimSuffix(c.Type, "-ReconcileFailed")) }

	var findings []Finding
	for _, install := range c.PackageInstalls {
		failure, ok := install.Failure()
		if !ok {
			continue
		}
		// The ClusterBootstrap repeats this failure, and knows since when.
		if i := slices.IndexFunc(failed, func(f api.Condition) bool { return install.Name == c.Name+"-"+addon(f) }); i >= 0 {
			failure.Since = cmp.Or(failure.Since, failed[i].Since)
			failed = slices.Delete(failed, i, i+1)
		}
		findings = append(findings, Finding{
			Status: blocker, Reason: "PackageInstallFailed", Transient: p.Recent(failure.Since), Objects: []api.Ref{install.Ref()},
			Message: fmt.Sprintf("PackageInstall %s has failed: %s.", install.Name, failure.Why()),
			Remedy:  remedy, Command: p.On("describe", install.Ref()), Causes: []*Check{PackageDowngrade},
		})
	}
	for _, failure := range failed {
		findings = append(findings, Finding{
			Status: blocker, Reason: "AddonFailed", Transient: p.Recent(failure.Since), Objects: []api.Ref{c.Bootstrap.Ref()},
			Message: fmt.Sprintf("Add-on %s has failed: %s.", addon(failure), failure.Why()),
			Remedy:  remedy, Command: p.Inside(c).Kubectl("get", api.PackageInstalls.FullName(), "-A"),
		})
	}
	if summary := c.Conditions.Get("AddonsReconciled"); summary.Status == api.False && len(findings) == 0 {
		findings = append(findings, Finding{
			Status: blocker, Reason: "AddonsNotReconciled", Transient: p.Recent(summary.Since), Objects: []api.Ref{c.Header.Ref()},
			Message: "The cluster's add-ons are not reconciled: " + summary.Why() + ".",
			Remedy:  remedy, Command: p.On("describe", c.Header.Ref()),
		})
	}
	return findings
}
