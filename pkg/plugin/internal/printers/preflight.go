package printers

import (
	"cmp"
	"fmt"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
)

const (
	// fleetSize is the number of clusters from which their table no longer shows
	// at a glance what blocks them.
	fleetSize = 8
	// shown caps the examples in one finding, unless the output is wide.
	shown = 3
)

// Text lays the report out for a person.
func (p preflight) Text(page *Page) {
	page.Heading(Faint, sourceText(p.Header))
	p.changesText(page)
	if all := causes(p.Results); len(p.Clusters) >= fleetSize && len(all) > 0 {
		page.BlankLine()
		page.Heading(Bold, census(p.Subjects))
		var rows [][]Cell
		for _, c := range all {
			n := len(c.subjects.items)
			clusters := plain.ListOf(c.subjects.items, page.limit(n, 2*shown))
			rows = append(rows, []Cell{{string(c.status), statusStyle(c.status)}, {Text: c.check}, {Text: fmt.Sprint(n)}, {Text: clusters}})
		}
		page.BlankLine()
		page.Table([]string{"STATUS", "CHECK", "COUNT", "CLUSTERS"}, rows)
	}
	var rows [][]Cell
	for _, l := range p.Subjects {
		rows = append(rows, []Cell{
			{Text: l.Name},
			{string(l.Verdict), verdictStyle(l.Verdict)},
			{Text: upgradeText(l.Cluster, page.Wide)},
			{Text: reasons(l)},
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
		page.Item(0, "RESOLVED ", Green, resolvedText(&r))
	}
	page.Notes(p.Notes)
	page.BlankLine()
	page.Heading(Faint, "Results: "+p.tally()+". "+p.sinceBaseline())
	page.Verdict(p.Verdict, p.conclusion())
}

// Notes lays out what is worth knowing, and is no finding.
func (p *Page) Notes(notes []string) {
	for _, note := range notes {
		p.BlankLine()
		p.Item(0, "NOTE ", Yellow, note)
	}
}

// Verdict lays out the line that ends a report.
func (p *Page) Verdict(v report.Verdict, text string) {
	p.Item(0, "Verdict: "+string(v)+". ", verdictStyle(v), text)
}

func census(lines []report.Subject) string {
	count, total := map[report.Verdict]int{}, 0
	for _, l := range lines {
		if l.Cluster != nil {
			count[l.Verdict]++
			total++
		}
	}
	return fmt.Sprintf("%s: %d blocked, %d incomplete, %d ready",
		plain.Count(total, "cluster"), count[report.Blocked], count[report.Incomplete], count[report.Ready])
}

// limit is how many of n items to show.
func (p *Page) limit(n, most int) int {
	// "and 1 more" would take as much room as the item.
	if p.Wide || n <= most+1 {
		return n
	}
	return most
}

func upgradeText(c *report.Cluster, full bool) string {
	if c == nil {
		return "VKS service"
	}
	from, to := c.Release, c.Target
	if !full {
		from, to = release.VersionOf(from).Short(), release.VersionOf(to).Short()
	}
	from = cmp.Or(from, "unknown")
	switch {
	case c.Proposal != nil && c.Proposal.State == report.Created:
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
func Findings(page *Page, results []report.Result) {
	wide := page.Wide
	defer func() { page.Wide = wide }()
	for _, g := range groupFindings(results) {
		r := g.first
		// Each cluster in the way of the service is work to be done.
		page.Wide = wide || r.OfService
		page.BlankLine()
		page.Item(0, findingLabel(r)+" ", statusStyle(r.Status), g.title())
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
			page.Item(2, "Reason: ", Bold, waiverNote(r))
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

func (p preflight) passes(page *Page) {
	var subjects distinct
	rows := map[string][][]Cell{}
	for i := range p.Results {
		if r := &p.Results[i]; !r.Status.IsFinding() {
			subjects.add(r.Subject())
			rows[r.Subject()] = append(rows[r.Subject()], []Cell{{Text: r.Check}, {string(r.Status), statusStyle(r.Status)}, {Text: r.Message}})
		}
	}
	for _, subject := range subjects.items {
		page.BlankLine()
		page.Heading(Bold, "Other checks of "+strings.Replace(subject, report.SupervisorSubject, "the "+report.SupervisorSubject, 1))
		page.Table([]string{"CHECK", "STATUS", "MESSAGE"}, rows[subject])
	}
}

// sinceBaseline sums up the comparison, or returns "".
func (p preflight) sinceBaseline() string {
	if p.Baseline == nil {
		return ""
	}
	fresh := 0
	for i := range p.Results {
		if p.Results[i].New {
			fresh++
		}
	}
	return fmt.Sprintf("Since %s: %d new, %d resolved.", p.Baseline.UTC().Format("2006-01-02 15:04 UTC"), fresh, len(p.Resolved))
}

func resolvedText(r *report.Result) string { return r.Check + " on " + r.Subject() + ": " + r.Message }

func sourceText(h report.Header) string {
	source := "Files"
	var names []string
	for _, s := range h.Supervisors {
		names = append(names, s.Name)
	}
	if len(names) > 1 {
		source = "Supervisors " + plain.ListOf(names, len(names))
	} else if name := cmp.Or(h.Supervisor, strings.Join(names, "")); name != "" {
		source = "Supervisor " + name
	}
	return source + ", as of " + h.GeneratedAt.Format("2006-01-02 15:04 UTC")
}
