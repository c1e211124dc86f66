package printers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
)

// Text lays the plan out for a person.
func (p plan) Text(page *Page) {
	page.Heading(Faint, sourceText(p.Header))
	var headings []string
	for _, heading := range planHeadings {
		headings = append(headings, strings.ToUpper(heading))
	}
	names, members := p.groups()
	for _, name := range names {
		page.BlankLine()
		if p.GroupBy != "" {
			page.Heading(Bold, name)
		}
		var rows [][]Cell
		for _, c := range members[name] {
			var row []Cell
			for _, text := range planRow(c) {
				row = append(row, Cell{Text: text})
			}
			row[verdictColumn].Style = verdictStyles[c.Verdict]
			rows = append(rows, row)
		}
		page.Table(headings, rows)
	}
	page.BlankLine()
	for i, step := range p.Steps {
		text := stepTitle(step)
		if step.Kind == report.ClustersStep {
			text += ": " + fullList(step.Clusters)
		}
		page.Item(0, fmt.Sprintf("%2d. ", i+1), Green, text)
		for _, before := range step.Before {
			page.Item(4, "First: ", Bold, before)
		}
	}
	if overview := p.overview(); len(overview) > 0 {
		page.BlankLine()
		page.Text(0, firstHopCaption)
		printOverview(page, overview)
	}
	printFindings(page, p.stops())
	printNotes(page, p.notes())
	page.BlankLine()
	page.Heading(Faint, "Plan: "+p.totalsSentence())
	p.conclusion().print(page)
}

const firstHopCaption = "These apply to each cluster's first upgrade. Run preflight for the details."

var planHeadings = []string{"Cluster", "Verdict", "Release", "Hops", "Nodes", "Blockers", "Support ends"}

const verdictColumn = 1

func planRow(c *report.PlannedCluster) []string {
	support := c.EndOfSupport
	if c.SupportBasis != "" && c.SupportBasis != "vendor" {
		support += " " + c.SupportBasis
	}
	blockers := strconv.Itoa(c.Blockers)
	if len(c.Unjudged) > 0 {
		blockers += "+"
	}
	return []string{
		c.Subject(), string(c.Verdict), release.VersionOf(c.Release).Short(), strconv.Itoa(c.Hops), strconv.Itoa(c.NodeReplacements),
		blockers, cmp.Or(support, "not known"),
	}
}

// groups returns the clusters by the label of --group-by, and the label's values in order.
func (p plan) groups() (names []string, members map[string][]*report.PlannedCluster) {
	members = map[string][]*report.PlannedCluster{}
	for i := range p.Clusters {
		c := &p.Clusters[i]
		name := "Clusters"
		if p.GroupBy != "" {
			name = cmp.Or(c.Group, "(no "+p.GroupBy+")")
		}
		members[name] = append(members[name], c)
	}
	return slices.Sorted(maps.Keys(members)), members
}

// stepTitle describes a step, without the names of its clusters.
func stepTitle(s report.PlanStep) string {
	on := ""
	if s.Qualified {
		on = " on " + s.Supervisor
	}
	if s.Kind == report.ServiceStep {
		return "Upgrade the VKS service" + on + " to " + s.To
	}
	return "Upgrade " + plain.Count(len(s.Clusters), "cluster") + on + " to " + s.To
}

func (p plan) overview() []*checkSummary {
	var lists [][]report.Result
	for i := range p.Clusters {
		c := &p.Clusters[i]
		lists = append(lists, c.Findings, clusterAssumptions(&c.Cluster))
	}
	return summarizeChecks(lists...)
}

// stops returns the routes that end early as findings, so that those with the same cause are printed together.
func (p plan) stops() []report.Result {
	var stops []report.Result
	for _, c := range p.Clusters {
		if c.Stop != nil {
			stops = append(stops, c.StopResult())
		}
	}
	return slices.Concat(report.SortResults(stops), p.Results)
}

func (p plan) notes() []string {
	dates := "The ends of support are from the vendor data of " + p.VendorDate + ", much of which is not from the vendor directly. " +
		`A date marked "upstream" is that of the Kubernetes project, and one marked "estimated" assumes 24 months of support.`
	return append([]string{dates}, p.Notes...)
}

func (p plan) totals() (hops, nodes int) {
	for _, c := range p.Clusters {
		hops += c.Hops
		nodes += c.NodeReplacements
	}
	return hops, nodes
}

func (p plan) totalsSentence() string {
	hops, nodes := p.totals()
	return fmt.Sprintf("%s and %s, in %s.",
		plain.Count(hops, "cluster upgrade"), plain.Count(nodes, "node replacement"), plain.Count(len(p.Steps), "step"))
}

func (p plan) conclusion() conclusion {
	var routes []report.Verdict
	blocked, unknown := 0, 0
	for _, c := range p.Clusters {
		routes = append(routes, c.Route)
		if c.Blockers > 0 {
			blocked++
		}
		if len(c.Unjudged) > 0 {
			unknown++
		}
	}
	sentences := []string{routeProblem(p.Route, routes)}
	if slices.ContainsFunc(p.Results, func(r report.Result) bool { return r.OfService && r.Status == report.Blocker }) {
		sentences = append(sentences, "The VKS service cannot reach the requested version.")
	}
	if blocked > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s a blocker to clear before the first upgrade.",
			plain.Capital(someClusters(blocked, len(p.Clusters))), plain.Pick(blocked, "has", "have")))
	}
	if unknown > 0 {
		sentences = append(sentences, "Some checks could not read their input for "+someClusters(unknown, len(p.Clusters))+".")
	}
	switch {
	case p.Verdict != report.Ready:
	case p.Caveats.None():
		sentences = append(sentences, "The checks found no problem. Run preflight before each step.")
	default:
		sentences = append(sentences, reviewAdvice(p.Caveats))
	}
	return conclude(p.Verdict, p.Caveats, append(sentences, partialSentence(p.LeftOut))...)
}
