package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// PlanOptions are the options of plan, other than its scope.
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
	plan := &report.Plan{GroupBy: o.GroupBy, VendorDate: o.Vendor.Date.String()}
	plan.Header, plan.Results = begin("UpgradePlan", answers, toolVersion)
	for _, answer := range answers.Read {
		inv := answer.Index
		p := planner{PlanOptions: o, plan: plan, inv: inv, runner: check.NewRunner(inv)}
		if err := p.addClustersAndSteps(ctx); err != nil {
			return nil, err
		}
		leftOut := p.runner.LeftOut(o.alongRoute())
		wholeFleet := len(r.Names) == 0 && r.Selector == nil && !inv.Scope.Pruned &&
			(r.AllNamespaces || r.Namespace == "" && answer.FromFiles())
		if !o.Service.IsZero() && !wholeFleet {
			leftOut = append(leftOut, "the service's steps consider only the selected clusters, so plan with -A before you follow them")
		}
		plan.Remark(check.SupervisorOf(inv), leftOut, inv.Notes)
	}
	plan.Conclude()
	plan.Notes = append(plan.Notes, o.Waivers.Notes()...)
	return plan, nil
}

// planner plans one Supervisor.
type planner struct {
	PlanOptions
	plan   *report.Plan
	inv    *input.Index
	runner *check.Runner
	// installed is the service's version, and newest is the highest minor version that it supports. Both are zero without --vks-version.
	installed, newest release.Version
	// final is the service at the end of the plan.
	final vendordata.Service
}

func (p *planner) addClustersAndSteps(ctx context.Context) error {
	p.plan.Results = append(p.plan.Results, check.ScopeResults(p.inv)...)
	p.readService()
	c := &campaign{vendor: p.Vendor}
	var clusters []report.PlannedCluster
	for _, name := range p.inv.InScope() {
		if err := ctx.Err(); err != nil {
			return err
		}
		planned, pending := p.cluster(name)
		clusters = append(clusters, planned)
		c.clusters = append(c.clusters, pending)
	}
	reached := c.order(p.installed, p.Service, p.newest)

	// A route whose input was not read may well lead far enough.
	status, verdict := report.Blocker, report.Blocked
	if anyRoute(clusters, report.Incomplete) && !anyRoute(clusters, report.Blocked) {
		status, verdict = report.Unknown, report.Incomplete
	}
	why, remedy := "", "Plan with a later --vks-version."
	if !reached.IsZero() && !reached.Reaches(p.Service) {
		why, remedy = whyServiceStops(c)
		message := fmt.Sprintf("The VKS service cannot be upgraded from %s to %s. %s", reached, p.Service, why)
		p.addServiceResult(status, "ServiceOutOfReach", message, remedy)
	}
	for i, pending := range c.clusters {
		planned := &clusters[i]
		if len(pending.hops) > 0 && planned.Stop == nil {
			message := fmt.Sprintf("The plan ends at VKS %s, which does not support %s. %s", reached, pending.hops[0].ToMinor(), why)
			planned.Stop = &release.Stop{Reason: release.NotCompatible, Message: strings.TrimSpace(message), Remedy: remedy}
			planned.Route = verdict
		}
		planned.Hops -= len(pending.hops)
		planned.NodeReplacements *= planned.Hops
		if planned.Hops > 0 {
			planned.Target = pending.version.String()
		}
	}
	p.plan.Clusters = append(p.plan.Clusters, clusters...)
	for _, step := range c.steps {
		step.SupervisorRef = check.SupervisorOf(p.inv)
		if step.Kind == report.ServiceStep {
			step.Before = p.prerequisites(release.VersionOf(step.To))
		}
		p.plan.Steps = append(p.plan.Steps, step)
	}
	return nil
}

func whyServiceStops(c *campaign) (why, remedy string) {
	if len(c.tooOld) == 0 {
		return "The vendor data lists no further upgrade of the service.", "Pass newer data with --vendor-data."
	}
	names := plain.List(c.tooOld)
	why = fmt.Sprintf("VKS %s needs every cluster on %s or later, and %s cannot get there.",
		c.refused.Version, c.refused.OldestCluster, names)
	return why, "Fix what stops the upgrade of " + names + ", then plan again."
}

func anyRoute(clusters []report.PlannedCluster, v report.Verdict) bool {
	return slices.ContainsFunc(clusters, func(c report.PlannedCluster) bool { return c.Route == v })
}

func (p *planner) addServiceResult(status report.Status, reason, message, remedy string) {
	at := check.SupervisorOf(p.inv)
	p.plan.Results = append(p.plan.Results, report.Result{
		SupervisorRef: at, ID: reason + "-" + at.Supervisor, Check: "service-target", OfService: true,
		Status: status, Reason: reason, Message: message, Remedy: remedy,
	})
}

func (p *planner) readService() {
	if p.Service.IsZero() {
		return
	}
	v := p.inv.View(types.NamespacedName{}, planNeeds)
	installed := input.Partial(v, inventory.ServiceVersion)
	requested, listed := p.Vendor.Service(p.Service)
	switch {
	case !listed:
		p.addServiceResult(report.Unknown, "VersionNotInTable", p.Vendor.NotListed(p.Service), "Pass newer data with --vendor-data.")
		return
	case installed.IsZero():
		p.addServiceResult(report.Unknown, "NoServiceVersion",
			"The installed version of the VKS service cannot be read, so its steps are left out.",
			"Use credentials that may list the PackageInstalls of vmware-system-supervisor-services.")
		p.final = requested
		return
	}
	today, known := p.Vendor.Service(installed)
	p.installed = installed
	p.newest = today.NewestCluster
	p.final = requested
	if installed.Reaches(p.Service) {
		p.final = today
	}
	// If the vendor data lacks the installed version, its newest usable release shows what it supports.
	for _, r := range input.Partial(v, inventory.Releases) {
		if !known && r.Unusable == nil && p.newest.IsZero() {
			p.newest = r.Version.ToMinor()
		}
	}
}

// cluster returns a cluster's whole route, before the campaign decides how much of it can be taken.
// NodeReplacements is still that of one hop.
func (p *planner) cluster(cluster types.NamespacedName) (report.PlannedCluster, *campaignCluster) {
	v := p.inv.View(cluster, planNeeds)
	spec := input.Partial(v, inventory.Spec)
	running := input.Partial(v, inventory.RunningRelease).Running
	router := router{p.PathOptions, p.inv, p.runner}
	// A cluster that is upgraded only for the service goes no further than the service requires.
	minimum := p.final.OldestCluster
	if !minimum.IsZero() && !router.Goal.AtLeastMinor(minimum) && (router.Goal.IsZero() || !running.AtLeastMinor(minimum)) {
		router.Goal = minimum
	}
	onlyForService := router.Goal != p.Goal
	route, hops := router.find(cluster)
	pending := &campaignCluster{name: plain.Line(cluster.String()), version: running, inProgress: len(hops) > 0 && route.Hops[0].UnderWay}
	if onlyForService && running.AtLeastMinor(router.Goal) && !pending.inProgress {
		hops = nil
	}
	reached := running
	for _, hop := range hops {
		pending.hops = append(pending.hops, hop.Version)
		reached = hop.Version
	}
	later := p.laterHops(route.Stop, reached, router.Goal, spec.TKC)
	if later != nil {
		// The route ended on the newest patch because no higher minor version is offered yet. That hop is not needed to reach one.
		if reached.MinorsAbove(running) == 0 && !pending.inProgress {
			pending.hops = nil
		}
		route.Stop = nil
		route.Verdict = report.Ready
	}
	firstHop := running
	if len(pending.hops) > 0 {
		firstHop = pending.hops[0]
	}
	pending.hops = append(pending.hops, later...)
	if serviceUnknown := !p.Service.IsZero() && p.installed.IsZero(); serviceUnknown && lacksRelease(route.Stop) {
		route.Verdict = report.Incomplete
	}

	planned := report.PlannedCluster{
		Cluster: report.Cluster{SupervisorRef: route.SupervisorRef, Namespace: route.Namespace, Name: route.Name, Release: route.Release},
		Route:   route.Verdict, Stop: route.Stop, Hops: len(pending.hops), Group: plain.Line(spec.Labels()[p.GroupBy]),
		NodeReplacements: len(input.Partial(v, inventory.Machines)),
	}
	addSupport(&planned.Cluster, p.Vendor)
	for _, result := range report.SortResults(p.runner.Run(cluster, p.options(p.alongRoute(), firstHop))) {
		if result.Status.IsFinding() {
			planned.Findings = append(planned.Findings, result)
		}
	}
	planned.Assumptions = p.runner.Assumptions()
	return planned, pending
}

// lacksRelease reports whether a later version of VKS may offer the release that a route lacks.
func lacksRelease(stop *release.Stop) bool {
	return stop != nil && (stop.Reason == release.NoRelease || stop.Reason == release.NotCompatible)
}

// laterHops returns the hops that only a later VKS can offer, each as a minor version. It returns nil unless they lead to the goal.
func (p *planner) laterHops(stop *release.Stop, reached, goal release.Version, tkc bool) []release.Version {
	if !lacksRelease(stop) || p.newest.IsZero() || !reached.AtLeastMinor(p.newest) || !p.final.NewestCluster.AtLeastMinor(goal) {
		return nil
	}
	from := release.Position{Version: reached, TKC: tkc}
	var hops []release.Version
	for minor := reached.Minor + 1; minor <= goal.Minor; minor++ {
		hop := release.Minor(reached.Major, minor)
		if from.RefusalOfVersion(hop) != nil {
			return nil
		}
		from.Version = hop
		hops = append(hops, hop)
	}
	return hops
}

// prerequisites says what a service upgrade needs besides the clusters' versions.
func (p *planner) prerequisites(to release.Version) []string {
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
		needs = append(needs, "This version removes the ClusterClass of "+plain.ListOf(onOldClass, len(onOldClass))+
			". Move any cluster that still uses it to a newer class.")
	}
	return needs
}
