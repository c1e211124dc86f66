package printers

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
)

// stepTitle words the step, but for its clusters.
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

func (p plan) totals() (hops, nodes, blocked int) {
	for _, c := range p.Clusters {
		hops, nodes, blocked = hops+c.Hops, nodes+c.NodeReplacements, blocked+min(c.Blockers, 1)
	}
	return hops, nodes, blocked
}

func (p plan) conclusion() string {
	hops, nodes, blocked := p.totals()
	text := fmt.Sprintf("%s and %s, in %s. %d of %s %s a blocker today.", plain.Count(hops, "cluster upgrade"),
		plain.Count(nodes, "node replacement"), plain.Count(len(p.Steps), "step"),
		blocked, plain.Count(len(p.Clusters), "cluster"), plain.Pick(blocked, "has", "have"))
	text = map[report.Verdict]string{report.Blocked: "The goal is out of reach for some. ", report.Incomplete: "Not everything was read. "}[p.Verdict] + text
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

func (p plan) datesNote() string {
	return "Ends of support are from the vendor data of " + p.VendorDate + ", much of it at second hand. " +
		"One marked upstream is Kubernetes' own, and an estimated one follows from the vendor's rule of 24 months."
}

func (p plan) groups() (names []string, members map[string][]*report.PlannedCluster) {
	members = map[string][]*report.PlannedCluster{}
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

func planRow(c *report.PlannedCluster) []string {
	support := c.EndOfSupport
	if c.SupportBasis != "" && c.SupportBasis != "vendor" {
		support += " " + c.SupportBasis
	}
	return []string{
		c.Subject(), release.VersionOf(c.Release).Short(), fmt.Sprint(c.Hops), fmt.Sprint(c.NodeReplacements), blockerCount(c),
		cmp.Or(support, "not known"),
	}
}

func blockerCount(c *report.PlannedCluster) string {
	if len(c.Unjudged) > 0 {
		return fmt.Sprint(c.Blockers, " or more")
	}
	return fmt.Sprint(c.Blockers)
}

var planHeadings = []string{"Cluster", "Release", "Hops", "Nodes", "Blockers", "Support ends"}

// stops are the routes that end short, as findings, so that what repeats is said once.
func (p plan) stops() []report.Result {
	var stops []report.Result
	for _, c := range p.Clusters {
		if c.Stop != nil {
			stops = append(stops, c.StopResult())
		}
	}
	return slices.Concat(report.SortResults(stops), p.Results)
}

// Text lays the plan out for a person.
func (p plan) Text(page *Page) {
	page.Heading(Faint, sourceText(p.Header))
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
			rows = append(rows, row)
		}
		page.Table(strings.Split(strings.ToUpper(strings.Join(planHeadings, ",")), ","), rows)
	}
	page.BlankLine()
	for i, step := range p.Steps {
		text := stepTitle(step)
		if step.Kind == report.ClustersStep {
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
	page.Item(0, "Plan: ", verdictStyle(p.Verdict), p.conclusion())
}

// Markdown writes the plan for a ticket.
func (p plan) Markdown(w io.Writer) error {
	var b bytes.Buffer
	fmt.Fprintf(&b, "# VKS upgrade plan\n\n%s\n\n%s.\n\n## Steps\n\n", escape(p.conclusion()), escape(sourceText(p.Header)))
	for i, step := range p.Steps {
		fmt.Fprintf(&b, "%d. %s\n", i+1, escape(strings.TrimSuffix(stepTitle(step)+": "+strings.Join(step.Clusters, ", "), ": ")))
		for _, before := range step.Before {
			fmt.Fprintf(&b, "    - First: %s\n", escape(before))
		}
	}
	names, members := p.groups()
	for _, name := range names {
		fmt.Fprintf(&b, "\n## %s\n\n| %s |\n|%s\n", escape(name),
			strings.Join(planHeadings, " | "), strings.Repeat("---|", len(planHeadings)))
		for _, c := range members[name] {
			for _, text := range planRow(c) {
				fmt.Fprintf(&b, "| %s ", escape(text))
			}
			b.WriteString("|\n")
		}
	}
	findingsMarkdown(&b, p.stops(), append([]string{p.datesNote()}, p.Notes...))
	_, err := b.WriteTo(w)
	return err
}
