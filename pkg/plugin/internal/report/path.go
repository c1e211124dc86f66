package report

import "kubectl-vks/pkg/plugin/internal/release"

// Path is the result of kubectl vks path.
type Path struct {
	Header
	// Verdict says whether every cluster has a route. The findings along the routes do not change it.
	Verdict Verdict `json:"verdict"`
	Remarks
	Clusters []Route `json:"clusters"`
	// Results are those of ScopeCheck.
	Results []Result `json:"results,omitempty"`

	// Blockers and Caveats count the findings along all routes.
	Blockers int     `json:"-"`
	Caveats  Caveats `json:"-"`
}

// Conclude sets the verdict and the counts.
func (p *Path) Conclude() {
	p.Verdict = Ready
	if len(p.Results) > 0 {
		p.Verdict = Incomplete
	}
	for _, route := range p.Clusters {
		p.Verdict = p.Verdict.Worse(route.Verdict)
		p.Caveats.Assumptions += len(route.Assumptions)
		for _, hop := range route.Hops {
			p.Blockers += countStatus(hop.Findings, Blocker)
			p.Caveats.addAll(hop.Findings)
		}
	}
}

func countStatus(results []Result, status Status) int {
	n := 0
	for i := range results {
		if results[i].Status == status {
			n++
		}
	}
	return n
}

// Route is the series of upgrades that takes one cluster to the requested version.
type Route struct {
	SupervisorRef
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	Release   string  `json:"release"`
	Hops      []Hop   `json:"hops"`
	// Stop says why the route ends before that version, if it does.
	Stop *release.Stop `json:"stop,omitzero"`
	// Unjudged names the checks whose input could not be read.
	Unjudged    []string     `json:"unjudged,omitempty"`
	Assumptions []Assumption `json:"assumptions,omitempty"`
}

// Subject names the cluster.
func (r *Route) Subject() string { return r.Qualify(r.Namespace + "/" + r.Name) }

// Hop is one upgrade.
type Hop struct {
	Release string `json:"release"`
	// Version is the string for spec.topology.version.
	Version  string `json:"version"`
	UnderWay bool   `json:"underWay,omitzero"`
	// Note says why a newer release of the same minor was not chosen.
	Note string `json:"note,omitempty"`
	// Findings are the cluster's present findings that first apply at this hop.
	Findings []Result `json:"findings,omitempty"`
}
