// Package upgrade looks at a whole upgrade: the route to a version, and the gate
// between one hop and the next.
package upgrade

import (
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
)

// PathChecks are those that can apply along a route. The route itself answers
// for the choice of each release.
func PathChecks() checks.Set {
	return checks.All().ForClusters().Where(func(c *checks.Check) bool { return c.OnlyWith == "" && c != checks.TargetRelease })
}

// Path plans the route of each cluster to goal, or as far as it goes if goal is zero.
func Path(inv *inventory.Inventory, clusters []*inventory.Cluster, goal release.Version, toolVersion string) *report.Path {
	p := &report.Path{Header: report.NewHeader("PathReport", inv.Server, inv.Time, toolVersion), Verdict: report.Ready}
	for _, c := range clusters {
		r := route(inv, c, goal)
		p.Clusters, p.Verdict = append(p.Clusters, r), p.Verdict.Worse(r.Verdict)
	}
	if p.Results = checks.Unlisted(inv); len(p.Results) > 0 {
		p.Verdict = p.Verdict.Worse(report.Incomplete)
	}
	p.LeftOut = checks.LeftOut(inv, PathChecks())
	p.Partial = len(p.LeftOut) > 0
	return p
}

func route(inv *inventory.Inventory, c *inventory.Cluster, goal release.Version) report.Route {
	r := report.Route{Namespace: plain.Line(c.Namespace), Name: plain.Line(c.Name), Verdict: report.Ready, Release: c.Running.String()}
	// A route from inputs that were not read could lead into a downgrade.
	for _, in := range []*inventory.Input{inventory.DesiredRelease, inventory.Releases, inventory.Machines, inventory.Addons} {
		g := inv.Gap(in, c)
		if g == nil || in == inventory.Addons && (c.Legacy || g.NotServed()) {
			continue
		}
		r.Verdict, r.Stop = report.Incomplete, &release.Stop{Reason: g.Reason, Message: plain.Line(g.Message), Remedy: g.Remedy, Command: g.Command}
		return r
	}

	from := c.Position()
	var hops []*release.Release
	if c.Upgrading {
		target := inv.Releases.Exact(c.Desired)
		if r.Stop = stuck(inv, c, target); r.Stop != nil {
			r.Verdict = report.Blocked
			return r
		}
		hops, from = append(hops, target), from.After(target)
	}
	rest := inv.Releases.Route(from, goal)
	if c.Upgrading && goal.Covers(c.Desired) {
		rest = release.Route{} // the upgrade under way gets there
	}
	hops = append(hops, rest.Hops...)
	if r.Stop = rest.Stop; r.Stop != nil && !goal.IsZero() {
		r.Verdict = report.Blocked
	}

	at := c.RunningPosition()
	for i, hop := range hops {
		h := report.Hop{Release: hop.Version.String(), Version: hop.Kubernetes.String(), UnderWay: c.Upgrading && i == 0}
		if !h.UnderWay && !goal.Covers(hop.Version) {
			h.Note = passedOver(inv.Releases, at, hop)
		}
		r.Hops, at = append(r.Hops, h), at.After(hop)
	}
	markFindings(inv, c, hops, &r)
	return r
}

// stuck says why the upgrade under way cannot be the route's first hop, or returns nil.
func stuck(inv *inventory.Inventory, c *inventory.Cluster, target *release.Release) *release.Stop {
	detail := "is not among this Supervisor's releases"
	if target != nil {
		from := c.RunningPosition()
		if c.Chained() {
			from = c.Position()
		}
		o := from.Obstacle(target)
		if o == nil {
			return nil
		}
		detail = o.Detail
	}
	return &release.Stop{
		Reason: "UpgradeStuck", Message: fmt.Sprintf("The upgrade under way cannot finish: %s %s.", c.Desired, detail),
		Remedy: "See what preflight says to do.", Command: inv.Destination.VKS("preflight", c.Name, "-n", c.Namespace),
	}
}

// passedOver explains a hop that is not the newest usable release of its minor.
func passedOver(releases release.Catalog, from release.Position, hop *release.Release) string {
	newest := releases.Resolve(hop.Version.ToMinor(), from)
	if newest == nil || newest == hop {
		return ""
	}
	if o := from.Obstacle(newest); o != nil {
		return fmt.Sprintf("The newer %s %s.", newest.Version, o.Detail)
	}
	return fmt.Sprintf("The newer %s would not lead on as far, or as directly.", newest.Version)
}

// markFindings judges today's cluster against each hop, and shows each finding
// at the first hop that it stands in the way of.
func markFindings(inv *inventory.Inventory, c *inventory.Cluster, hops []*release.Release, r *report.Route) {
	set := PathChecks()
	seen := map[string]bool{}
	for i, hop := range hops {
		for _, result := range checks.Cluster(inv, c, inventory.TargetOf(hop), checks.Options{Checks: set}) {
			if result.Status == report.Unknown {
				r.Unjudged = append(r.Unjudged, result.Check)
			}
			// Ownership that is only a warning at this hop does not apply here.
			harmless := result.Status == report.Warning && result.Check == checks.ManagedFields.ID
			if result.Status != report.Blocker && result.Status != report.Warning || harmless || result.Transient && r.Hops[i].UnderWay {
				continue
			}
			if key := fmt.Sprint(result.Check, result.Reason, result.Objects[:min(len(result.Objects), 1)]); !seen[key] {
				seen[key] = true
				r.Hops[i].Findings = append(r.Hops[i].Findings, result)
			}
		}
		// Later hops start from other packages than today's.
		set = slices.DeleteFunc(set, func(c *checks.Check) bool { return c.Target == checks.IgnoresTarget || c == checks.PackageDowngrade })
	}
	r.Unjudged = plain.Sorted(r.Unjudged)
}
