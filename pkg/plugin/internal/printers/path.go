package printers

import (
	"fmt"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
)

// Text draws each route once, with the clusters that share it.
func (p path) Text(page *Page) {
	page.Heading(Faint, sourceText(p.Header))
	var shapes distinct
	sharing := map[string][]*report.Route{}
	for i := range p.Clusters {
		r := &p.Clusters[i]
		shapes.add(routeKey(r))
		sharing[routeKey(r)] = append(sharing[routeKey(r)], r)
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

func routeKey(r *report.Route) string {
	shape := fmt.Sprint("from ", r.Release, r.Stop, r.Unjudged)
	for _, hop := range r.Hops {
		shape += fmt.Sprint(hop.Release, hop.UnderWay, hop.Note)
		for _, f := range hop.Findings {
			shape += f.Check + f.Reason
		}
	}
	return shape
}

func drawRoute(page *Page, routes []*report.Route) {
	r := routes[0]
	names := make([]string, len(routes))
	for i, other := range routes {
		names[i] = other.Subject()
	}
	page.BlankLine()
	page.Heading(Bold, plain.ListOf(names, len(names))+": "+routeSummary(r))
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
			page.Item(8, "! ", statusStyle(f.Status), fmt.Sprintf("%s %s: %s", f.Status, f.Check, message))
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

func routeSummary(r *report.Route) string {
	switch {
	case len(r.Hops) > 0:
		return plain.Count(len(r.Hops), "hop") + " to " + release.VersionOf(r.Hops[len(r.Hops)-1].Release).Short()
	case r.Stop != nil:
		return "no route"
	}
	return "nothing to upgrade"
}
