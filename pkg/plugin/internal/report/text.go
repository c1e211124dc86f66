package report

import (
	"cmp"
	"fmt"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

const (
	// fleetSize is the number of clusters from which their table no longer shows
	// at a glance what blocks them.
	fleetSize = 8
	// shown caps the examples in one finding, unless the output is wide.
	shown = 3
)

// Text lays the report out for a person.
func (p *Preflight) Text(page *Page) {
	page.Heading(Faint, p.source())
	p.changesText(page)
	lines := p.lines()
	if all := causes(p.Results); len(p.Clusters) >= fleetSize && len(all) > 0 {
		page.BlankLine()
		page.Heading(Bold, census(lines))
		var rows [][]Cell
		for _, c := range all {
			n := len(c.subjects.items)
			clusters := plain.ListOf(c.subjects.items, page.limit(n, 2*shown))
			rows = append(rows, []Cell{{string(c.status), c.status.style()}, {Text: c.check}, {Text: fmt.Sprint(n)}, {Text: clusters}})
		}
		page.BlankLine()
		page.Table([]string{"STATUS", "CHECK", "COUNT", "CLUSTERS"}, rows)
	}
	var rows [][]Cell
	for _, l := range lines {
		rows = append(rows, []Cell{
			{Text: l.subject},
			{string(l.verdict), l.verdict.style()},
			{Text: l.cluster.upgrade(page.Wide)},
			{Text: l.because},
		})
	}
	page.BlankLine()
	page.Table([]string{"CLUSTER", "VERDICT", "UPGRADE", "FINDINGS"}, rows)
	if len(p.Clusters) == 1 && p.Clusters[0].Target != "" {
		page.BlankLine()
		c := p.Clusters[0]
		page.Text(0, "Target release: "+c.Target)
		if c.TargetVersion != "" && c.TargetVersion != c.Target {
			page.Text(0, "Its spec.topology.version: "+c.TargetVersion)
		}
	}

	Findings(page, p.Results)
	if page.Wide {
		p.passes(page)
	}
	page.BlankLine()
	for _, r := range p.Resolved {
		page.Item(0, "RESOLVED ", Green, r.resolution())
	}
	page.Notes(p.Notes)
	page.BlankLine()
	page.Heading(Faint, "Results: "+p.tally()+". "+p.sinceBaseline())
	page.Verdict(p.Verdict, p.conclusion(lines))
}

// Notes lays out what is worth knowing, and is no finding.
func (p *Page) Notes(notes []string) {
	for _, note := range notes {
		p.BlankLine()
		p.Item(0, "NOTE ", Yellow, note)
	}
}

// Verdict lays out the line that ends a report.
func (p *Page) Verdict(v Verdict, text string) {
	p.Item(0, "Verdict: "+string(v)+". ", v.style(), text)
}

func census(lines []line) string {
	count, total := map[Verdict]int{}, 0
	for _, l := range lines {
		if l.cluster != nil {
			count[l.verdict]++
			total++
		}
	}
	return fmt.Sprintf("%s: %d blocked, %d incomplete, %d ready",
		plain.Count(total, "cluster"), count[Blocked], count[Incomplete], count[Ready])
}

// limit is how many of n items to show.
func (p *Page) limit(n, most int) int {
	// "and 1 more" would take as much room as the item.
	if p.Wide || n <= most+1 {
		return n
	}
	return most
}

func (c *Cluster) upgrade(full bool) string {
	if c == nil {
		return "VKS service"
	}
	from, to := c.Release, c.Target
	if !full {
		from, to = release.VersionOf(from).Short(), release.VersionOf(to).Short()
	}
	from = cmp.Or(from, "unknown")
	switch {
	case c.Proposal != nil && c.Proposal.State == Created:
		return cmp.Or(to, from) + ", new"
	case c.Proposal != nil && to == "":
		return from + ", " + c.Proposal.State
	case c.NoUpgrade:
		return from + ", no upgrade available"
	case to == "":
		return from
	}
	return from + " -> " + to
}

// Findings lays out what calls for attention, with the next step for each.
func Findings(page *Page, results []Result) {
	wide := page.Wide
	defer func() { page.Wide = wide }()
	for _, g := range groupFindings(results) {
		r := g.first
		// Each cluster in the way of the service is work to be done.
		page.Wide = wide || r.OfService
		page.BlankLine()
		page.Item(0, r.label()+" ", r.Status.style(), g.title())
		messages := g.messages.items
		for _, message := range messages[:page.limit(len(messages), shown)] {
			subjects := g.concerned[message].items
			who := plain.ListOf(subjects, page.limit(len(subjects), 4*shown))
			switch {
			case len(g.subjects.items) == 1 && len(messages) == 1:
				page.Text(2, message)
			case len(g.subjects.items) == 1:
				page.Item(2, "- ", Normal, message)
			case len(messages) == 1:
				page.Text(2, message)
				page.Item(2, "In: ", Bold, who)
			default:
				page.Item(2, "- ", Normal, who+": "+message)
			}
		}
		page.more(2, len(messages))
		effects := g.effects.items
		for _, effect := range effects[:page.limit(len(effects), shown)] {
			page.Item(4, "So: ", Faint, effect)
		}
		page.more(4, len(effects))
		if r.Waiver != nil {
			page.Item(2, "Reason: ", Bold, r.waiverNote())
			continue
		}
		if places := g.places.items; places != nil {
			page.Item(2, "At: ", Bold, plain.ListOf(places, page.limit(len(places), shown)))
		}
		if r.Remedy != "" {
			page.Item(2, "Next: ", Bold, r.Remedy)
		}
		commands := g.commands.items
		for _, cmd := range commands[:page.limit(len(commands), shown)] {
			page.Command(4, cmd)
		}
		page.more(4, len(commands))
	}
}

func (p *Page) more(indent, n int) {
	if hidden := n - p.limit(n, shown); hidden > 0 {
		p.Item(indent, fmt.Sprintf("... and %d more, which -o wide shows", hidden), Faint, "")
	}
}

func (p *Preflight) passes(page *Page) {
	var subjects distinct
	rows := map[string][][]Cell{}
	for i := range p.Results {
		if r := &p.Results[i]; !r.Status.IsFinding() {
			subjects.add(r.Subject())
			rows[r.Subject()] = append(rows[r.Subject()], []Cell{{Text: r.Check}, {string(r.Status), r.Status.style()}, {Text: r.Message}})
		}
	}
	for _, subject := range subjects.items {
		page.BlankLine()
		page.Heading(Bold, "Other checks of "+strings.Replace(subject, supervisorName, "the "+supervisorName, 1))
		page.Table([]string{"CHECK", "STATUS", "MESSAGE"}, rows[subject])
	}
}
