package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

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
	Place
	Kind string `json:"kind"`
	To   string `json:"to"`
	// Clusters are NAMESPACE/NAME.
	Clusters []string `json:"clusters"`
	// Before says what else must be done first.
	Before []string `json:"before,omitempty"`
}

// What words the step, but for its clusters.
func (s PlanStep) What() string {
	on := ""
	if s.Qualified {
		on = " on " + s.Supervisor
	}
	if s.Kind == ServiceStep {
		return "Upgrade the VKS service" + on + " to " + s.To
	}
	return "Upgrade " + plain.Count(len(s.Clusters), "cluster") + on + " to " + s.To
}

func (p *Plan) totals() (hops, nodes, blocked int) {
	for _, c := range p.Clusters {
		hops, nodes, blocked = hops+c.Hops, nodes+c.NodeReplacements, blocked+min(c.Blockers, 1)
	}
	return hops, nodes, blocked
}

func (p *Plan) conclusion() string {
	hops, nodes, blocked := p.totals()
	text := fmt.Sprintf("%s and %s, in %s. %d of %s %s a blocker today.", plain.Count(hops, "cluster upgrade"),
		plain.Count(nodes, "node replacement"), plain.Count(len(p.Steps), "step"),
		blocked, plain.Count(len(p.Clusters), "cluster"), plain.Pick(blocked, "has", "have"))
	text = map[Verdict]string{Blocked: "The goal is out of reach for some. ", Incomplete: "Not everything was read. "}[p.Verdict] + text
	unjudged := 0
	for _, c := range p.Clusters {
		unjudged += min(len(c.Unjudged), 1)
	}
	if unjudged > 0 {
		text += fmt.Sprintf(" Of %d, not every check could look: preflight says why.", unjudged)
	}
	if p.Partial {
		text += " Partial: " + strings.Join(p.LeftOut, "; ") + "."
	}
	return text
}

func (p *Plan) datesNote() string {
	return "Ends of support are from the vendor data of " + p.VendorDate + ", much of it at second hand. " +
		"One marked upstream is Kubernetes' own, and an estimated one follows from the vendor's rule of 24 months."
}

func (p *Plan) groups() (names []string, members map[string][]*PlannedCluster) {
	members = map[string][]*PlannedCluster{}
	for i := range p.Clusters {
		c := &p.Clusters[i]
		name := "Clusters"
		if p.GroupBy != "" {
			name = cmp.Or(c.Group, "(no "+p.GroupBy+")")
		}
		names, members[name] = append(names, name), append(members[name], c)
	}
	return plain.Sorted(names), members
}

func (c *PlannedCluster) cells() []string {
	support := c.EndOfSupport
	if c.SupportBasis != "" && c.SupportBasis != "vendor" {
		support += " " + c.SupportBasis
	}
	return []string{
		c.subject(), release.VersionOf(c.Release).Short(), fmt.Sprint(c.Hops), fmt.Sprint(c.NodeReplacements), c.blockers(),
		cmp.Or(support, "not known"),
	}
}

func (c *PlannedCluster) blockers() string {
	if len(c.Unjudged) > 0 {
		return fmt.Sprint(c.Blockers, " or more")
	}
	return fmt.Sprint(c.Blockers)
}

var planHeadings = []string{"Cluster", "Release", "Hops", "Nodes", "Blockers", "Support ends"}

// stops are the routes that end short, as findings, so that what repeats is said once.
func (p *Plan) stops() []Result {
	var stops []Result
	for _, c := range p.Clusters {
		if c.Stop != nil {
			stops = append(stops, c.stopResult())
		}
	}
	return slices.Concat(SortResults(stops), p.Results)
}

func (c *PlannedCluster) stopResult() Result {
	return Result{
		Place: c.Place, Namespace: c.Namespace, Cluster: c.Name, Check: "route", Reason: c.Stop.Reason,
		Status:  map[Verdict]Status{Blocked: Blocker, Incomplete: Unknown, Ready: Warning}[c.Verdict],
		Message: c.Stop.Message, Remedy: c.Stop.Remedy, Command: c.Stop.Command,
	}
}

// Text lays the plan out for a person.
func (p *Plan) Text(page *Page) {
	page.Heading(Faint, p.source())
	names, members := p.groups()
	for _, name := range names {
		page.BlankLine()
		if p.GroupBy != "" {
			page.Heading(Bold, name)
		}
		var rows [][]Cell
		for _, c := range members[name] {
			var row []Cell
			for _, text := range c.cells() {
				row = append(row, Cell{Text: text})
			}
			rows = append(rows, row)
		}
		page.Table(strings.Split(strings.ToUpper(strings.Join(planHeadings, ",")), ","), rows)
	}
	page.BlankLine()
	for i, step := range p.Steps {
		text := step.What()
		if step.Kind == ClustersStep {
			text += ": " + plain.ListOf(step.Clusters, len(step.Clusters))
		}
		page.Item(0, fmt.Sprintf("%2d. ", i+1), Green, text)
		for _, before := range step.Before {
			page.Item(4, "First: ", Bold, before)
		}
	}
	Findings(page, p.stops())
	page.Notes(append([]string{p.datesNote()}, p.Notes...))
	page.BlankLine()
	page.Item(0, "Plan: ", p.Verdict.style(), p.conclusion())
}

// Markdown writes the plan for a ticket.
func (p *Plan) Markdown(w io.Writer) error {
	var b bytes.Buffer
	fmt.Fprintf(&b, "# VKS upgrade plan\n\n%s\n\n%s.\n\n## Steps\n\n", escape(p.conclusion()), escape(p.source()))
	for i, step := range p.Steps {
		fmt.Fprintf(&b, "%d. %s\n", i+1, escape(strings.TrimSuffix(step.What()+": "+strings.Join(step.Clusters, ", "), ": ")))
		for _, before := range step.Before {
			fmt.Fprintf(&b, "    - First: %s\n", escape(before))
		}
	}
	names, members := p.groups()
	for _, name := range names {
		fmt.Fprintf(&b, "\n## %s\n\n| %s |\n|%s\n", escape(name),
			strings.Join(planHeadings, " | "), strings.Repeat("---|", len(planHeadings)))
		for _, c := range members[name] {
			for _, text := range c.cells() {
				fmt.Fprintf(&b, "| %s ", escape(text))
			}
			b.WriteString("|\n")
		}
	}
	findingsMarkdown(&b, p.stops(), append([]string{p.datesNote()}, p.Notes...))
	_, err := b.WriteTo(w)
	return err
}
