package report

import "kubectl-vks/pkg/plugin/internal/release"

// Plan is the result of kubectl vks plan.
type Plan struct {
	Header
	Verdict Verdict `json:"verdict"`
	Remarks
	// GroupBy is the label of the clusters' Group. VendorDate is that of the data behind the dates and limits.
	GroupBy    string           `json:"groupBy,omitempty"`
	VendorDate string           `json:"vendorDataDate"`
	Clusters   []PlannedCluster `json:"clusters"`
	Steps      []PlanStep       `json:"steps"`
	// Results say what is unknown, or stops the service.
	Results []Result `json:"results,omitempty"`
}

// PlannedCluster is one cluster's share of the work. Its Verdict is of its route, as in path.
type PlannedCluster struct {
	Cluster
	Group            string        `json:"group"`
	Hops             int           `json:"hops"`
	NodeReplacements int           `json:"nodeReplacements"`
	Blockers         int           `json:"blockers"`
	Stop             *release.Stop `json:"stop,omitzero"`
	// Unjudged are the checks that could not look, so Blockers may be too low.
	Unjudged []string `json:"unjudged,omitempty"`
	// Findings are preflight's, for its first hop.
	Findings []Result `json:"findings,omitempty"`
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

// StopResult presents the cluster's Stop as a finding.
func (c *PlannedCluster) StopResult() Result {
	return Result{
		SupervisorRef: c.SupervisorRef, Namespace: c.Namespace, Cluster: c.Name, Check: "route", Reason: c.Stop.Reason,
		Status:  map[Verdict]Status{Blocked: Blocker, Incomplete: Unknown, Ready: Warning}[c.Verdict],
		Message: c.Stop.Message, Remedy: c.Stop.Remedy, Command: c.Stop.Command,
	}
}
