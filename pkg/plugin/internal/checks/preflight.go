package checks

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

// Preflight runs the checks over an inventory's scope, and adds that to a report.
func Preflight(r *report.Preflight, inv *input.Index, o *Options) {
	clusters, runner := inv.InScope(), NewRunner(inv)
	inScope := o.Catalogue.ForScope(len(clusters) > 0, inv.Scope.Supervisor)
	chosen := inScope.Where(o.chose)
	if !o.CountPasses {
		r.Results = slices.Grow(r.Results, (len(clusters)+1)*len(inScope))
	}
	targeted := slices.ContainsFunc(chosen, func(c *Check) bool { return c.Target != IgnoresTarget })
	for _, cluster := range clusters {
		results := runner.Run(cluster, o)
		line := describeCluster(inv.View(cluster, inventory.TargetNeeds), targeted)
		line.SupervisorRef = runner.place
		AddSupport(&line, o.vendor())
		if line.Proposal = describeProposal(inventory.ProposalOf(inv, cluster)); line.Proposal == nil {
			line.State = report.StateOf(runner.Progress(cluster).Active, results)
		} else if inventory.ProposalOf(inv, cluster).Version.IsZero() {
			line.Target, line.TargetVersion = "", ""
		}
		if o.CountPasses {
			results = r.CountPasses(results)
		}
		r.Clusters, r.Results = append(r.Clusters, line), append(r.Results, results...)
		inv.Forget(cluster)
	}
	if inv.Scope.Supervisor {
		r.Results = append(r.Results, runner.Run(types.NamespacedName{}, o)...)
	}
	r.Results = append(r.Results, ScopeResults(inv)...)

	var leftOut []string
	if n := len(inScope) - len(chosen); n > 0 {
		leftOut = append(leftOut, plain.Count(n, "check")+" left out by --check or --skip")
	}
	leftOut = append(leftOut, runner.LeftOut(chosen)...)
	if !o.VKSVersion.IsZero() && !inv.Scope.Supervisor {
		leftOut = append(leftOut, "the upgrade of the service to --vks-version was not judged, for which add --supervisor")
	}
	r.Remark(runner.place, leftOut, slices.Concat(inv.Notes, unlistedService(inv, o)))
}

// AddSupport gives a cluster the end of support of its release, if that is known.
func AddSupport(c *report.Cluster, vendor *vendordata.Data) {
	if support, ok := vendor.SupportOf(release.VersionOf(c.Release)); ok {
		c.EndOfSupport, c.SupportBasis = support.Ends.String(), plain.Line(cmp.Or(support.Basis, "vendor"))
	}
}

// unlistedService says so if the known issues cannot cover the VKS version.
func unlistedService(inv *input.Index, o *Options) []string {
	installed := input.Partial(inv.View(types.NamespacedName{}, needs(inventory.ServiceVersion)), inventory.ServiceVersion)
	version, vendor := cmp.Or(o.VKSVersion, installed), o.vendor()
	if _, listed := vendor.Service(version); listed || version.IsZero() {
		return nil
	}
	return []string{vendor.NotListed(version) + " Its known issues were not checked: pass newer data with --vendor-data."}
}

// describeCluster makes do with what was read, as the results tell of the rest.
func describeCluster(v *input.View, targeted bool) report.Cluster {
	state := input.Partial(v, inventory.RunningRelease)
	line := report.Cluster{
		Namespace: plain.Line(v.Cluster().Namespace), Name: plain.Line(v.Cluster().Name),
		Release: state.Running.String(), Upgrading: state.Upgrading,
	}
	if target := input.Partial(v, inventory.TargetRelease); !target.Unknown && targeted {
		line.Target, line.NoUpgrade = target.Version.String(), target.Version.IsZero()
		if target.Release != nil {
			line.TargetVersion = target.Release.Spelling(state.Running).String()
		}
	}
	return line
}

// LeftOut says what some checks would have looked at, and what the run went without.
func (r *Runner) LeftOut(checks Set) []string {
	var notes []string
	if r.inv.NoWorkload && slices.ContainsFunc(checks, (*Check).ReadsWorkload) {
		notes = append(notes, "workload clusters left out by --no-workload")
	}
	if fallback := r.inv.Scope.Fallback; len(fallback) > 0 {
		const note = "listing across namespaces is forbidden, so -A covers only the kubeconfig's "
		notes = append(notes, plain.Line(note+plain.Named("namespace", fallback)))
	}
	return append(notes, report.NewerInputs(r.inv, r.newer)...)
}

// ScopeResults say that the input as a whole is short. No waiver covers them.
func ScopeResults(inv *input.Index) []report.Result {
	var all []outcome
	add := func(f Finding, subject types.NamespacedName) {
		all = append(all, outcome{finding: f, Result: f.result(report.ScopeCheck, subject)})
		all[len(all)-1].SupervisorRef = SupervisorOf(inv)
	}
	for _, reading := range inv.Scope.Unlisted {
		f := findingOf(report.Unread(inv, report.GapOf(reading)))
		f.Message += " There may be clusters that were not judged."
		add(f, types.NamespacedName{Namespace: reading.Namespace})
	}
	subjects := inv.InScope()
	if inv.Scope.Supervisor {
		subjects = append(subjects, types.NamespacedName{})
	}
	for _, subject := range subjects {
		for _, line := range inv.DumpErrors(subject) {
			add(Finding{
				Status: unknown, Reason: "ErrorInFiles",
				Message: "kubectl failed while the files were made, so they lack something: " + line + ".",
				Remedy:  "Dump what it failed on again. If that does not matter, remove the line.",
			}, subject)
			all[len(all)-1].OfService = subject.Name == ""
		}
	}
	identify(inv.Server, all, false)
	return resultsOf(all)
}

// Unread returns a result for each input in scope that could not be read. It is
// how a snapshot knows that it is partial.
func (r *Runner) Unread(catalogue Set) []report.Result {
	inv := r.inv
	var results []report.Result
	note := func(checks Set, subject types.NamespacedName) {
		for _, c := range checks {
			for _, g := range inv.View(subject, c.Needs()).DeclaredGaps() {
				if g.Unread() {
					results = append(results, findingOf(report.Unread(inv, g)).result(c.ID, subject))
				} else if g.Effect() == input.LeftOut {
					r.newer = append(r.newer, g)
				}
			}
		}
	}
	for _, cluster := range inv.InScope() {
		note(catalogue.ForClusters(), cluster)
	}
	if inv.Scope.Supervisor {
		note(catalogue.ForSupervisor(), types.NamespacedName{})
	}
	return results
}
