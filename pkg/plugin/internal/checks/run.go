package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/waiver"
)

// Options are what a run is asked, besides its scope.
type Options struct {
	Checks Set
	// To is --to, and VKSVersion is --vks-version. Either may be zero.
	To, VKSVersion release.Version
	// ServerCheck is --server-check, and Admissions holds its answers.
	ServerCheck bool
	Admissions  map[types.NamespacedName]inventory.Admission
	Waivers     *waiver.List
	// FailOn holds the ids of checks whose warnings block, or "warning" for all.
	FailOn []string
}

// Asks reports whether the flag that a check needs, if any, was given.
func (o *Options) Asks(c *Check) bool {
	return c.OnlyWith == "" || c.OnlyWith == ServerCheckFlag && o.ServerCheck || c.OnlyWith == VKSVersionFlag && !o.VKSVersion.IsZero()
}

// Preflight runs the checks over a scope.
func Preflight(inv *inventory.Inventory, scope inventory.Scope, o *Options, toolVersion string) *report.Preflight {
	r := &report.Preflight{
		Header:  report.NewHeader("PreflightReport", inv.Server, inv.Time, toolVersion),
		Results: make([]report.Result, 0, (len(scope.Clusters)+1)*len(catalogue)),
	}
	targeted := slices.ContainsFunc(o.Checks, func(c *Check) bool { return c.Target != IgnoresTarget })
	inScope := catalogue.Where(func(c *Check) bool {
		return c.Supervisor && scope.Supervisor || !c.Supervisor && len(scope.Clusters) > 0
	})
	for _, c := range scope.Clusters {
		p := Pass{Inventory: inv, Options: o, Cluster: c}
		line := report.Cluster{Namespace: plain.Line(c.Namespace), Name: plain.Line(c.Name), Release: c.Running.String(), Upgrading: c.Upgrading}
		if targeted && p.targetGap() == nil {
			p.Target = inv.Target(c, o.To)
			line.Target, line.NoUpgrade = p.Target.Version.String(), p.Target.Version.IsZero()
		}
		if p.Target.Release != nil {
			line.TargetVersion = p.Target.Release.Kubernetes.String()
		}
		r.Clusters = append(r.Clusters, line)
		r.Results = append(r.Results, p.judge(inScope.ForClusters())...)
	}
	r.Results = append(r.Results, Pass{Inventory: inv, Options: o}.judge(inScope.ForSupervisor())...)
	r.Results = append(r.Results, Unlisted(inv)...)

	if n := len(inScope.Where(func(c *Check) bool { return !slices.Contains(o.Checks, c) })); n > 0 {
		r.LeftOut = append(r.LeftOut, plain.Count(n, "check")+" left out by --check or --skip")
	}
	r.LeftOut = append(r.LeftOut, LeftOut(inv, inScope.Where(func(c *Check) bool { return slices.Contains(o.Checks, c) }))...)
	r.Notes = o.Waivers.Notes()
	r.Conclude()
	return r
}

// LeftOut says what some checks would have looked at, and was not read on purpose.
func LeftOut(inv *inventory.Inventory, checks Set) []string {
	var notes []string
	if inv.NoWorkload && slices.ContainsFunc(checks, (*Check).ReadsWorkload) {
		notes = append(notes, "workload clusters left out by --no-workload")
	}
	if inv.Scope != nil && len(inv.Scope.Fallback) > 0 {
		notes = append(notes, plain.Line("listing across namespaces is forbidden, so -A covers only the kubeconfig's "+plain.Named("namespace", inv.Scope.Fallback)))
	}
	return notes
}

// Unlisted returns a result for each failed list that may hide clusters.
func Unlisted(inv *inventory.Inventory) []report.Result {
	if inv.Scope == nil {
		return nil
	}
	var results []report.Result
	for _, reading := range inv.Scope.Unlisted {
		r := unread(inv.Failure(reading, reading.Namespace, nil))[0].result(report.ScopeCheck)
		r.Namespace = reading.Namespace
		r.Message += " There may be clusters that were not judged."
		results = append(results, r)
	}
	return results
}

// Unread returns a result for each input in scope that could not be read. It is
// how a snapshot knows that it is partial.
func Unread(inv *inventory.Inventory, scope inventory.Scope) []report.Result {
	var results []report.Result
	note := func(checks Set, c *inventory.Cluster) {
		for _, check := range checks {
			for _, in := range check.Inputs() {
				// Older Supervisors forbid the namespace of newer classes, which they lack.
				g := inv.Gap(in, c)
				if g == nil || !g.Unread() || in == inventory.NewerClasses && g.Reason == string(snapshot.Forbidden) {
					continue
				}
				r := unread(g)[0].result(check.ID)
				if c != nil {
					r.Namespace, r.Cluster = c.Namespace, c.Name
				}
				results = append(results, r)
			}
		}
	}
	for _, c := range scope.Clusters {
		note(catalogue.ForClusters(), c)
	}
	if scope.Supervisor {
		note(catalogue.ForSupervisor(), nil)
	}
	return results
}

// Cluster runs o's checks on one cluster, against a given target.
func Cluster(inv *inventory.Inventory, c *inventory.Cluster, target inventory.Target, o Options) []report.Result {
	o.To = target.Version
	return Pass{Inventory: inv, Options: &o, Cluster: c, Target: target}.judge(o.Checks.ForClusters())
}

// judge returns at least one result for each of the checks.
func (p Pass) judge(checks Set) []report.Result {
	results := make([]report.Result, 0, len(checks))
	causes := map[int][]*Check{}
	add := func(c *Check, f Finding) {
		r := f.result(c.ID)
		if p.Cluster != nil {
			r.Namespace, r.Cluster = plain.Line(p.Cluster.Namespace), plain.Line(p.Cluster.Name)
		}
		p.Waivers.Apply(&r)
		r.FailOn = r.Status == warning && (slices.Contains(p.FailOn, c.ID) || slices.Contains(p.FailOn, string(warning)))
		if f.Causes != nil {
			causes[len(results)] = f.Causes
		}
		results = append(results, r)
	}
	for _, c := range checks {
		start := len(results)
		p.gaps = nil
		for _, f := range p.run(c) {
			add(c, f)
		}
		// Only a blocker is sure to outrank whatever an unread input hides.
		blocked := slices.ContainsFunc(results[start:], func(r report.Result) bool { return r.Status == blocker })
		i := slices.IndexFunc(p.gaps, func(g *inventory.Gap) bool { return !g.LeftOut() })
		switch {
		case i >= 0 && !blocked:
			results = append(results[:start], slices.DeleteFunc(results[start:], func(r report.Result) bool { return !r.Status.IsFinding() })...)
			add(c, unread(p.gaps[i])[0])
		case len(results) > start:
		case len(p.gaps) > 0:
			add(c, unread(p.gaps[0])[0])
		default:
			add(c, Finding{Status: report.Pass, Reason: "OK", Message: c.PassMessage})
		}
	}
	for i := range results {
		pointToCause(&results[i], causes[i], results)
	}
	return results
}

func (p *Pass) run(c *Check) []Finding {
	if !slices.Contains(p.Checks, c) {
		return skip("LeftOut", "Left out by --check or --skip.")
	}
	if !p.Asks(c) {
		return skip("NotAskedFor", "Runs only with "+c.OnlyWith+".")
	}
	if c.Skip != nil {
		if findings := c.Skip(p); findings != nil {
			return findings
		}
	}
	// An input that does not apply excuses those that are unread.
	var gap *inventory.Gap
	for _, in := range c.Required {
		g := p.Gap(in, p.Cluster)
		if in == inventory.Releases && c.Target == NeedsTarget {
			g = p.releasesGap()
		}
		if g.NotServed() || g.LeftOut() {
			return unread(g)
		}
		gap = cmp.Or(gap, g)
	}
	if c.Target == NeedsTarget {
		g := p.targetGap()
		if g == nil && p.Target.Version.IsZero() {
			return noTarget()
		}
		gap = cmp.Or(gap, g)
	}
	if gap != nil {
		return unread(gap)
	}
	for _, in := range c.Optional {
		p.Read(in)
	}
	return c.Run(p)
}

// result is the one way from a check to a report, so cluster text is made safe here.
func (f Finding) result(check string) report.Result {
	switch f.ManagedBy {
	case "":
	case api.TMC:
		f.Remedy += " Tanzu Mission Control manages the object: make the change there, or change it in git if that is its source."
	default:
		f.Remedy += " " + f.ManagedBy + " manages the object: change it in git, or the next sync undoes the change."
	}
	objects := slices.Clone(f.Objects)
	for i, o := range objects {
		objects[i] = api.Ref{APIVersion: plain.Line(o.APIVersion), Kind: o.Kind, Namespace: plain.Line(o.Namespace), Name: plain.Line(o.Name)}
	}
	return report.Result{
		Check: check, Status: f.Status, Reason: f.Reason, Transient: f.Transient && f.Status == blocker, Objects: objects,
		Message: plain.Line(f.Message), Remedy: plain.Line(strings.TrimSpace(f.Remedy)), Command: f.Command,
	}
}

// pointToCause keeps one cause from being reported twice.
func pointToCause(r *report.Result, causes []*Check, all []report.Result) {
	if r.Status != blocker {
		return
	}
	for _, other := range all {
		if other.Status != blocker || !slices.Contains(Set(causes).IDs(), other.Check) {
			continue
		}
		if i := slices.IndexFunc(r.Objects, func(o api.Ref) bool { return slices.Contains(other.Objects, o) }); i >= 0 {
			r.Status, r.Reason, r.Transient = report.Skipped, "ReportedElsewhere", false
			r.Message = plain.Line(fmt.Sprintf("What holds %s is reported by %s.", r.Objects[0], other.Check))
			r.Remedy, r.Command = "See the finding of "+other.Check+".", other.Command
			return
		}
	}
}
