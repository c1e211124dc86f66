package report

import (
	"fmt"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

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
	Place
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

// Text draws each route once, with the clusters that share it.
func (p *Path) Text(page *Page) {
	page.Heading(Faint, p.source())
	var shapes distinct
	sharing := map[string][]*Route{}
	for i := range p.Clusters {
		r := &p.Clusters[i]
		shapes.add(r.shape())
		sharing[r.shape()] = append(sharing[r.shape()], r)
	}
	for _, shape := range shapes.items {
		drawRoute(page, sharing[shape])
	}
	Findings(page, p.Results)
	page.Notes(p.Notes)
	if p.Partial {
		page.BlankLine()
		page.Text(0, "Partial: "+strings.Join(p.LeftOut, "; ")+".")
	}
}

func (r *Route) shape() string {
	shape := fmt.Sprint("from ", r.Release, r.Stop, r.Unjudged)
	for _, hop := range r.Hops {
		shape += fmt.Sprint(hop.Release, hop.UnderWay, hop.Note)
		for _, f := range hop.Findings {
			shape += f.Check + f.Reason
		}
	}
	return shape
}

func drawRoute(page *Page, routes []*Route) {
	r := routes[0]
	names := make([]string, len(routes))
	for i, other := range routes {
		names[i] = other.name(other.Namespace, other.Name)
	}
	page.BlankLine()
	page.Heading(Bold, plain.ListOf(names, len(names))+": "+r.summary())
	page.Item(2, "now   ", Faint, r.Release)
	for i, hop := range r.Hops {
		text := hop.Release
		if hop.UnderWay {
			text += " (under way)"
		}
		page.Item(2, fmt.Sprintf("%2d -> ", i+1), Green, text)
		if hop.Note != "" {
			page.Text(8, hop.Note)
		}
		for j, f := range hop.Findings {
			message := f.Message
			if len(routes) > 1 {
				message = "on each of them, as on " + names[0] + ": " + message
			}
			page.Item(8, "! ", f.Status.style(), fmt.Sprintf("%s %s: %s", f.Status, f.Check, message))
			for _, other := range routes[:page.limit(len(routes), shown)] {
				page.Command(10, other.Hops[i].Findings[j].Command)
			}
			if hidden := len(routes) - page.limit(len(routes), shown); hidden > 0 {
				page.Text(10, fmt.Sprintf("... and %d more, which -o json has", hidden))
			}
		}
	}
	if r.Stop != nil {
		page.Item(2, "stop  ", Red, r.Stop.Message+" "+r.Stop.Remedy)
		page.Command(8, r.Stop.Command)
	}
	if len(r.Unjudged) > 0 {
		page.Item(2, "note  ", Faint, "Not judged along the route, for lack of input: "+strings.Join(r.Unjudged, ", ")+".")
	}
}

func (r *Route) summary() string {
	switch {
	case len(r.Hops) > 0:
		return plain.Count(len(r.Hops), "hop") + " to " + release.VersionOf(r.Hops[len(r.Hops)-1].Release).Short()
	case r.Stop != nil:
		return "no route"
	}
	return "nothing to upgrade"
}
