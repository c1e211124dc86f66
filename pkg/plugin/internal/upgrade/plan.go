package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/collect"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

// PlanOptions are what plan is asked, besides its scope.
type PlanOptions struct {
	PathOptions
	// Service is --vks-version, or zero.
	Service release.Version
	GroupBy string
}

var planNeeds = slices.Concat(input.Needs{inventory.Machines, inventory.ServiceVersion}, inventory.TargetNeeds)

// Plan orders the upgrades of the clusters in scope, and of their Supervisors' services.
func Plan(ctx context.Context, sites []collect.Site, r collect.Request, o PlanOptions, toolVersion string) (*report.Plan, error) {
	r.Needs = slices.Concat(o.alongRoute().Needs(), planNeeds)
	answers, err := readClusters(ctx, sites, r)
	if err != nil {
		return nil, err
	}
	plan := &report.Plan{Verdict: report.Ready, GroupBy: o.GroupBy, VendorDate: o.Vendor.Date.String()}
	plan.Header, plan.Results = begin("UpgradePlan", answers, toolVersion)
	for _, answer := range answers.Read {
		inv := answer.Index
		p := planner{PlanOptions: o, plan: plan, inv: inv, runner: check.NewRunner(inv)}
		p.supervisor()
		leftOut := p.runner.LeftOut(o.alongRoute())
		wholeFleet := len(r.Names) == 0 && r.Selector == nil && !inv.Scope.Pruned &&
			(r.AllNamespaces || r.Namespace == "" && answer.FromFiles())
		if !o.Service.IsZero() && !wholeFleet {
			leftOut = append(leftOut, "the service's steps count only the chosen clusters, so add -A before taking one")
		}
		plan.Remark(check.SupervisorOf(inv), leftOut, inv.Notes)
	}
	for _, c := range plan.Clusters {
		plan.Verdict = plan.Verdict.Worse(c.Verdict)
	}
	for _, result := range plan.Results {
		plan.Verdict = plan.Verdict.Worse(result.Verdict())
	}
	plan.Notes = append(plan.Notes, o.Waivers.Notes()...)
	return plan, ctx.Err()
}

// planner plans one Supervisor.
type planner struct {
	PlanOptions
	plan   *report.Plan
	inv    *input.Index
	runner *check.Runner
	// installed is the service's version, and newest the highest minor that it runs. Both are zero unless the service is to move.
	installed, newest release.Version
	// last is the service as it will be.
	last vendordata.Service
}

func (p *planner) supervisor() {
	p.plan.Results = append(p.plan.Results, check.ScopeResults(p.inv)...)
	p.lookAtService()
	c := &campaign{vendor: p.Vendor}
	first := len(p.plan.Clusters)
	for _, cluster := range p.inv.InScope() {
		planned, t := p.cluster(cluster)
		p.plan.Clusters, c.clusters = append(p.plan.Clusters, planned), append(c.clusters, t)
	}
	reached := c.order(p.installed, p.Service, p.newest)
	// A route that is only unread may well lead far enough.
	status, verdict := report.Blocker, report.Blocked
	if planned := p.plan.Clusters[first:]; anyIs(planned, report.Incomplete) && !anyIs(planned, report.Blocked) {
		status, verdict = report.Unknown, report.Incomplete
	}
	if !reached.IsZero() && !reached.Reaches(p.Service) {
		p.result(status, "ServiceOutOfReach", fmt.Sprintf("The service gets no further than %s, short of %s.", reached, p.Service),
			"Clear what stops the clusters' routes, so that they can rise to the next version's minimum.")
	}
	for i, t := range c.clusters {
		planned := &p.plan.Clusters[first+i]
		if planned.Hops -= len(t.hops); len(t.hops) > 0 && planned.Stop == nil {
			planned.Verdict, planned.Stop = verdict, &release.Stop{
				Reason: release.NotCompatible, Message: fmt.Sprintf("%s is beyond VKS %s.", t.hops[0].ToMinor(), reached),
				Remedy: "Take the service further.",
			}
		}
		if planned.NodeReplacements *= planned.Hops; planned.Hops > 0 {
			planned.Target = t.at.String()
		}
	}
	for _, step := range c.steps {
		if step.SupervisorRef = check.SupervisorOf(p.inv); step.Kind == report.ServiceStep {
			step.Before = p.before(release.VersionOf(step.To))
		}
		p.plan.Steps = append(p.plan.Steps, step)
	}
}

func anyIs(clusters []report.PlannedCluster, v report.Verdict) bool {
	return slices.ContainsFunc(clusters, func(c report.PlannedCluster) bool { return c.Verdict == v })
}

func (p *planner) result(status report.Status, reason, message, remedy string) {
	p.plan.Results = append(p.plan.Results, report.Result{
		SupervisorRef: check.SupervisorOf(p.inv), ID: reason + "-" + check.SupervisorOf(p.inv).Supervisor, Check: "service-target", OfService: true,
		Status: status, Reason: reason, Message: message, Remedy: remedy,
	})
}

func (p *planner) lookAtService() {
	if p.Service.IsZero() {
		return
	}
	v := p.inv.View(types.NamespacedName{}, planNeeds)
	installed := input.Partial(v, inventory.ServiceVersion)
	last, listed := p.Vendor.Service(p.Service)
	switch {
	case !listed:
		p.result(report.Unknown, "VersionNotInTable", p.Vendor.NotListed(p.Service), "Pass newer data with --vendor-data.")
		return
	case installed.IsZero():
		p.result(report.Unknown, "NoServiceVersion", "The installed version of the VKS service cannot be read, so its steps are left out.",
			"Use a login that may list the PackageInstalls of vmware-system-supervisor-services.")
		p.last = last
		return
	}
	today, known := p.Vendor.Service(installed)
	if p.installed, p.newest, p.last = installed, today.NewestCluster, last; installed.Reaches(p.Service) {
		p.last = today
	}
	// Of a version that the data does not list, the releases tell how far it goes.
	for _, r := range input.Partial(v, inventory.Releases) {
		if !known && r.Unusable == nil && p.newest.IsZero() {
			p.newest = r.Version.ToMinor()
		}
	}
}

// cluster returns a cluster's line, with its Machines in place of its node replacements.
func (p *planner) cluster(cluster types.NamespacedName) (report.PlannedCluster, *traveller) {
	v := p.inv.View(cluster, planNeeds)
	spec, running := input.Partial(v, inventory.Spec), input.Partial(v, inventory.RunningRelease).Running
	router := router{p.PathOptions, p.inv, p.runner}
	// For the service's sake alone, a cluster goes no further than it must.
	if floor := p.last.OldestCluster; !floor.IsZero() && !router.Goal.AtLeast(floor) && (router.Goal.IsZero() || !running.AtLeast(floor)) {
		router.Goal = floor
	}
	onlyForService := router.Goal != p.Goal
	route, hops := router.find(cluster)
	t := &traveller{name: plain.Line(cluster.String()), at: running, underWay: len(hops) > 0 && route.Hops[0].UnderWay}
	if onlyForService && running.AtLeast(router.Goal) && !t.underWay {
		hops = nil
	}
	reached := running
	for _, hop := range hops {
		t.hops, reached = append(t.hops, hop.Version), hop.Version
	}
	if later := p.laterHops(route.Stop, reached, router.Goal, spec.TKC); later != nil {
		// The route ended on the newest patch for want of a higher minor. On the way to one, that hop is wasted.
		if reached.MinorsAbove(running) == 0 && !t.underWay {
			t.hops, hops = nil, nil
		}
		t.hops, route.Stop, route.Verdict = append(t.hops, later...), nil, report.Ready
	}
	if serviceUnknown := !p.Service.IsZero() && p.installed.IsZero(); serviceUnknown && wantsRelease(route.Stop) {
		route.Verdict = report.Incomplete
	}

	planned := report.PlannedCluster{
		Cluster: report.Cluster{
			SupervisorRef: route.SupervisorRef, Namespace: route.Namespace,
			Name: route.Name, Release: route.Release, Verdict: route.Verdict,
		},
		Group: plain.Line(spec.Labels()[p.GroupBy]), Hops: len(t.hops), Stop: route.Stop,
		NodeReplacements: len(input.Partial(v, inventory.Machines)),
	}
	addSupport(&planned.Cluster, p.Vendor)
	next := running
	if len(hops) > 0 {
		next = hops[0].Version
	}
	for _, result := range report.SortResults(p.runner.Run(cluster, p.options(p.alongRoute(), next))) {
		switch result.Status {
		case report.Blocker:
			planned.Blockers++
		case report.Unknown:
			planned.Unjudged = plain.Sorted(append(planned.Unjudged, result.Check))
		}
		if result.Status.IsFinding() {
			planned.Findings = append(planned.Findings, result)
		}
	}
	return planned, t
}

// wantsRelease is true of a stop that a later VKS may lift.
func wantsRelease(stop *release.Stop) bool {
	return stop != nil && (stop.Reason == release.NoRelease || stop.Reason == release.NotCompatible)
}

// laterHops are those that only a later VKS can offer, each given by its minor, if they lead to the goal.
func (p *planner) laterHops(stop *release.Stop, reached, goal release.Version, tkc bool) []release.Version {
	if !wantsRelease(stop) || p.newest.IsZero() || !reached.AtLeast(p.newest) || !p.last.NewestCluster.AtLeast(goal) {
		return nil
	}
	var hops []release.Version
	for minor := reached.Minor + 1; minor <= goal.Minor; minor++ {
		hop := release.Minor(reached.Major, minor)
		if (release.Position{Version: cmp.Or(last(hops), reached), TKC: tkc}).RefusalOfVersion(hop) != nil {
			return nil
		}
		hops = append(hops, hop)
	}
	return hops
}

func last(versions []release.Version) release.Version {
	if len(versions) == 0 {
		return release.Version{}
	}
	return versions[len(versions)-1]
}

// before says what a service upgrade needs besides the clusters' versions.
func (p *planner) before(to release.Version) []string {
	service, _ := p.Vendor.Service(to)
	var tkcs, onOldClass []string
	for _, cluster := range p.inv.InScope() {
		spec := input.Partial(p.inv.View(cluster, planNeeds), inventory.Spec)
		if spec.TKC && service.DropsTKC {
			tkcs = append(tkcs, plain.Line(cluster.String()))
		}
		if slices.Contains(service.RemovedClasses, spec.Cluster.Class.Name) {
			onOldClass = append(onOldClass, plain.Line(cluster.String()))
		}
	}
	var needs []string
	if !service.Supervisor.IsZero() {
		needs = append(needs, "The Supervisor must be on "+service.Supervisor.String()+" or later.")
	}
	if tkcs != nil {
		needs = append(needs, "Retire the TanzuKubernetesCluster of "+plain.ListOf(tkcs, len(tkcs))+".")
	}
	if onOldClass != nil {
		needs = append(needs, "It removes the class of "+plain.ListOf(onOldClass, len(onOldClass))+": rebase those that no upgrade has.")
	}
	return needs
}
