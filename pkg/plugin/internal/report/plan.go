package report

import (
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

// Plan is the result of kubectl vks plan.
type Plan struct {
	Header
	// Verdict is the worst of Route and the clusters' verdicts.
	Verdict Verdict `json:"verdict"`
	// Route says whether the steps take every cluster and service to the requested version. It decides the exit code.
	Route Verdict `json:"route"`
	Remarks
	// GroupBy is the label that gives each cluster its Group.
	GroupBy string `json:"groupBy,omitempty"`
	// VendorDate is the date of the vendor data, which has the ends of support and the ranges of versions.
	VendorDate string           `json:"vendorDataDate"`
	Clusters   []PlannedCluster `json:"clusters"`
	Steps      []PlanStep       `json:"steps"`
	// Results say what could not be read, and what stops the upgrade of a service.
	Results []Result `json:"results,omitempty"`

	Caveats Caveats `json:"-"`
}

// Conclude sets the verdicts and the counts, from each cluster's Route and Findings.
func (p *Plan) Conclude() {
	p.Route = VerdictOf(p.Results)
	p.Verdict = p.Route
	for i := range p.Clusters {
		c := &p.Clusters[i]
		c.conclude()
		p.Route = p.Route.Worse(c.Route)
		p.Verdict = p.Verdict.Worse(c.Verdict)
		p.Caveats.addAll(c.Findings)
		p.Caveats.Assumptions += len(c.Assumptions)
		if c.Stop != nil {
			p.Caveats.add(new(c.StopResult()))
		}
	}
}

// PlannedCluster is one cluster in a plan. Its Verdict is the worst of its Route and its Findings.
type PlannedCluster struct {
	Cluster
	// Route says whether the cluster can reach the requested version, as path does.
	Route            Verdict       `json:"route"`
	Group            string        `json:"group"`
	Hops             int           `json:"hops"`
	NodeReplacements int           `json:"nodeReplacements"`
	Blockers         int           `json:"blockers"`
	Stop             *release.Stop `json:"stop,omitzero"`
	// Unjudged names the checks whose input could not be read, so Blockers may be too low.
	Unjudged []string `json:"unjudged,omitempty"`
	// Findings are those of preflight for the first hop.
	Findings []Result `json:"findings,omitempty"`
}

func (c *PlannedCluster) conclude() {
	c.Verdict = c.Route.Worse(VerdictOf(c.Findings))
	c.Blockers = countStatus(c.Findings, Blocker)
	var unjudged []string
	for i := range c.Findings {
		if c.Findings[i].Status == Unknown {
			unjudged = append(unjudged, c.Findings[i].Check)
		}
	}
	c.Unjudged = plain.Sorted(unjudged)
}

// The kinds of PlanStep.
const (
	ClustersStep = "clusters"
	ServiceStep  = "service"
)

// PlanStep is one hop of some clusters, or of the service.
type PlanStep struct {
	SupervisorRef
	Kind string `json:"kind"`
	To   string `json:"to"`
	// Clusters are NAMESPACE/NAME.
	Clusters []string `json:"clusters"`
	// Before says what else must be done first.
	Before []string `json:"before,omitempty"`
}

// StopResult presents the cluster's Stop as a finding. It is only a warning if no version was requested.
func (c *PlannedCluster) StopResult() Result {
	status := Warning
	switch c.Route {
	case Blocked:
		status = Blocker
	case Incomplete:
		status = Unknown
	}
	return Result{
		SupervisorRef: c.SupervisorRef, Namespace: c.Namespace, Cluster: c.Name, Check: "route", Status: status,
		Reason: c.Stop.Reason, Message: c.Stop.Message, Remedy: c.Stop.Remedy, Command: c.Stop.Command,
	}
}
