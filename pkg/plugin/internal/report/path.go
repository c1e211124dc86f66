package report

import "kubectl-vks/pkg/plugin/internal/release"

// Path is the result of kubectl vks path.
type Path struct {
	Header
	Verdict Verdict `json:"verdict"`
	Remarks
	Clusters []Route `json:"clusters"`
	// Results are those of ScopeCheck.
	Results []Result `json:"results,omitempty"`
}

// Route is one cluster's way to the goal.
type Route struct {
	SupervisorRef
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	Release   string  `json:"release"`
	Hops      []Hop   `json:"hops"`
	// Stop says why the route ends short, if it does.
	Stop *release.Stop `json:"stop,omitzero"`
	// Unjudged names the checks that could not look along the route.
	Unjudged []string `json:"unjudged,omitempty"`
}

// Subject names the cluster.
func (r *Route) Subject() string { return r.Qualify(r.Namespace + "/" + r.Name) }

// Hop is one upgrade.
type Hop struct {
	Release string `json:"release"`
	// Version is the string for spec.topology.version.
	Version  string `json:"version"`
	UnderWay bool   `json:"underWay,omitzero"`
	// Note says why a newer release of the same minor was passed over.
	Note string `json:"note,omitempty"`
	// Findings are those of today that first apply at this hop.
	Findings []Result `json:"findings,omitempty"`
}
