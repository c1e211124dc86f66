package report

import "testing"

func onShop(status Status) Result {
	return Result{Namespace: "team-a", Cluster: "shop", Check: string(status) + "-check", Status: status}
}

func with(r Result, edit func(*Result)) Result {
	edit(&r)
	return r
}

var (
	risky     = with(onShop(Warning), func(r *Result) { r.Risk = true })
	shop      = Cluster{Namespace: "team-a", Name: "shop"}
	unchecked = []Assumption{{Reason: "NotAsked", Message: "A policy was not asked."}}
)

func TestPreflightVerdicts(t *testing.T) {
	for name, tc := range map[string]struct {
		results         []Result
		report, cluster Verdict
		caveats         Caveats
	}{
		"passes":               {[]Result{onShop(Pass), onShop(Skipped)}, Ready, Ready, Caveats{}},
		"a risk and a warning": {[]Result{onShop(Warning), risky}, Ready, Ready, Caveats{Risks: 1, Warnings: 1}},
		"a waived risk":        {[]Result{with(risky, func(r *Result) { r.Status = Waived })}, Ready, Ready, Caveats{Waived: 1}},
		"--fail-on":            {[]Result{with(risky, func(r *Result) { r.FailOn = true })}, Blocked, Blocked, Caveats{Risks: 1}},
		"unknown":              {[]Result{onShop(Pass), onShop(Unknown)}, Incomplete, Incomplete, Caveats{}},
		"blocker and unknown":  {[]Result{onShop(Unknown), onShop(Blocker)}, Blocked, Blocked, Caveats{}},
		"a namesake's blocker": {[]Result{with(onShop(Blocker), func(r *Result) { r.Supervisor = "west" })}, Blocked, Ready, Caveats{}},
		"an unread namespace":  {[]Result{{Namespace: "team-b", Check: ScopeCheck, Status: Unknown}}, Incomplete, Ready, Caveats{}},
	} {
		p := Preflight{Clusters: []Cluster{shop}, Results: tc.results}
		p.Conclude()
		if p.Verdict != tc.report || p.Clusters[0].Verdict != tc.cluster || p.Subjects[0].Verdict != tc.cluster || p.Caveats != tc.caveats {
			t.Errorf("%s: the report is %s, the cluster %s, with %+v", name, p.Verdict, p.Clusters[0].Verdict, p.Caveats)
		}
	}
}

func TestAssumptionsAreCountedAndDoNotBlock(t *testing.T) {
	p := Preflight{Clusters: []Cluster{{Name: "shop", Assumptions: unchecked}, {Name: "docs"}}}
	p.Conclude()
	if p.Verdict != Ready || p.Caveats != (Caveats{Assumptions: 1}) || p.Subjects[0].Caveats.None() || !p.Subjects[1].Caveats.None() {
		t.Errorf("got %+v", p)
	}
}

func TestAClusterThatOnlyBlocksTheServiceMayBeUpgraded(t *testing.T) {
	p := Preflight{Clusters: []Cluster{shop}, Results: []Result{with(onShop(Blocker), func(r *Result) { r.OfService = true })}}
	p.Conclude()
	cluster, service := p.Subjects[0], p.Subjects[1]
	if cluster.Verdict != Blocked || cluster.UpgradeVerdict != Ready || service.Cluster != nil || service.UpgradeVerdict != Blocked {
		t.Errorf("got %+v", p.Subjects)
	}
}

func TestFailOnPartial(t *testing.T) {
	for _, tc := range []struct {
		leftOut []string
		failOn  bool
		want    Verdict
	}{{nil, true, Ready}, {[]string{"workload clusters"}, false, Ready}, {[]string{"workload clusters"}, true, Incomplete}} {
		p := Preflight{Remarks: Remarks{LeftOut: tc.leftOut}, FailOnPartial: tc.failOn, Clusters: []Cluster{shop}}
		p.Conclude()
		if p.Verdict != tc.want || VerdictOf(p.Results) != tc.want {
			t.Errorf("%+v: got %s, with %+v", tc, p.Verdict, p.Results)
		}
	}
}

func TestPlanKeepsTheRouteApartFromTheVerdict(t *testing.T) {
	for _, tc := range []struct {
		route    Verdict
		findings []Result
		want     Verdict
	}{
		{Ready, []Result{risky}, Ready},
		{Ready, []Result{onShop(Unknown)}, Incomplete},
		{Ready, []Result{onShop(Blocker), onShop(Unknown)}, Blocked},
		{Incomplete, []Result{onShop(Blocker)}, Blocked},
		{Blocked, nil, Blocked},
	} {
		p := Plan{Clusters: []PlannedCluster{{Route: tc.route, Findings: tc.findings}, {Route: Ready}}}
		p.Conclude()
		if p.Route != tc.route || p.Verdict != tc.want || p.Clusters[0].Verdict != tc.want || p.Clusters[1].Verdict != Ready {
			t.Errorf("%+v: got %+v", tc, p)
		}
	}
}

func TestPathCountsFindingsWithoutChangingItsVerdict(t *testing.T) {
	hops := []Hop{{Findings: []Result{onShop(Blocker)}}, {Findings: []Result{risky}}}
	p := Path{Clusters: []Route{{Verdict: Ready, Hops: hops, Assumptions: unchecked}}}
	p.Conclude()
	if p.Verdict != Ready || p.Blockers != 1 || p.Caveats != (Caveats{Risks: 1, Assumptions: 1}) {
		t.Errorf("got %+v", p)
	}
}
