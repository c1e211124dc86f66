package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
)

// group is findings that call for the same next step, so that it is said once.
type group struct {
	first    *Result
	checks   distinct
	subjects distinct
	messages distinct
	commands distinct
	// concerned holds the subjects of each message.
	concerned map[string]*distinct
}

// distinct is a list without repeats, in the order of first appearance.
type distinct struct {
	items []string
	seen  map[string]bool
}

func (d *distinct) add(item string) {
	if item == "" || d.seen[item] {
		return
	}
	if d.seen == nil {
		d.seen = map[string]bool{}
	}
	d.seen[item], d.items = true, append(d.items, item)
}

func groupFindings(results []Result) []*group {
	type key struct {
		label, check, reason, remedy, waiver string
	}
	var groups []*group
	byKey := map[key]*group{}
	for i := range results {
		r := &results[i]
		if !r.Status.IsFinding() {
			continue
		}
		k := key{r.label(), r.Check, r.Reason, r.Remedy, r.waiverNote()}
		if r.Status == Unknown {
			k.check = "" // one unread input leaves many checks unknown
		}
		g := byKey[k]
		if g == nil {
			g = &group{first: r, concerned: map[string]*distinct{}}
			byKey[k], groups = g, append(groups, g)
		}
		g.checks.add(r.Check)
		g.subjects.add(r.Subject())
		g.messages.add(r.Message)
		g.commands.add(r.Command)
		if g.concerned[r.Message] == nil {
			g.concerned[r.Message] = &distinct{}
		}
		g.concerned[r.Message].add(r.Subject())
	}
	return groups
}

// label is the status, with what qualifies it.
func (r *Result) label() string {
	label := strings.ToUpper(string(r.Status))
	switch {
	case r.Waiver != nil:
		return label + " (" + string(r.Waiver.Status) + ")"
	case r.Transient:
		return label + " (transient)"
	case r.FailOn:
		return label + " (--fail-on)"
	}
	return label
}

func (r *Result) waiverNote() string {
	switch {
	case r.Waiver == nil:
		return ""
	case r.Waiver.Expires != "":
		return fmt.Sprintf("%s (until %s)", r.Waiver.Reason, r.Waiver.Expires)
	}
	return r.Waiver.Reason
}

// title names the checks, and whom they concern.
func (g *group) title() string {
	who := g.subjects.items[0]
	if n := len(g.subjects.items); n > 1 {
		who = plain.Count(n, "cluster")
	}
	return strings.Join(plain.Sorted(g.checks.items), ", ") + " on " + who
}

// cause is one check's findings of one status, across a fleet.
type cause struct {
	status   Status
	check    string
	subjects distinct
	// others counts the further checks that were merged into it.
	others int
}

// causes is the overview: what blocks, or is unknown or worth a look, and where.
func causes(results []Result) []*cause {
	var all []*cause
	for i := range results {
		r := &results[i]
		if !r.Status.IsFinding() {
			continue
		}
		at := slices.IndexFunc(all, func(c *cause) bool { return c.status == r.Status && c.check == r.Check })
		if at < 0 {
			at, all = len(all), append(all, &cause{status: r.Status, check: r.Check})
		}
		all[at].subjects.add(r.Subject())
	}
	slices.SortStableFunc(all, func(a, b *cause) int {
		return cmp.Or(a.status.compare(b.status), cmp.Compare(len(b.subjects.items), len(a.subjects.items)))
	})
	// One unread input leaves the same clusters unknown for many checks.
	var merged []*cause
	for _, c := range all {
		at := slices.IndexFunc(merged, func(m *cause) bool {
			return c.status == Unknown && m.status == Unknown && slices.Equal(m.subjects.items, c.subjects.items)
		})
		if at < 0 {
			merged = append(merged, c)
			continue
		}
		merged[at].others++
		merged[at].check = plain.Count(merged[at].others+1, "check")
	}
	return merged
}

// line is a cluster, or the Supervisor, in the table of verdicts.
type line struct {
	subject string
	// own leaves out what a cluster does to the service's upgrade, and not to its own.
	verdict, own Verdict
	// cluster is nil for the Supervisor.
	cluster *Cluster
	// because names the checks behind the verdict, or else those that warn.
	because string
}

func (p *Preflight) lines() []line {
	results := map[string][]*Result{}
	for i := range p.Results {
		r := &p.Results[i]
		if r.Cluster != "" && r.Status.IsFinding() {
			results[r.Subject()] = append(results[r.Subject()], r)
		}
		if r.OfService {
			results[supervisorName] = append(results[supervisorName], r)
		}
	}
	var lines []line
	for i := range p.Clusters {
		c := &p.Clusters[i]
		lines = append(lines, line{subject: c.Namespace + "/" + c.Name, cluster: c})
	}
	if len(results[supervisorName]) > 0 {
		lines = append(lines, line{subject: supervisorName})
	}
	for i := range lines {
		l := &lines[i]
		l.verdict, l.because = explain(results[l.subject])
		l.own, _ = explain(slices.DeleteFunc(results[l.subject], func(r *Result) bool { return r.OfService && l.cluster != nil }))
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.verdict.rank(), b.verdict.rank()) })
	return lines
}

// explain takes results that are in order, worst first.
func explain(results []*Result) (Verdict, string) {
	if len(results) == 0 {
		return Ready, ""
	}
	verdict := results[0].Verdict()
	var checks distinct
	count := map[Status]int{}
	for _, r := range results {
		if r.Verdict() == verdict {
			checks.add(r.Check)
			count[r.Status]++
		}
	}
	switch {
	case verdict == Blocked, verdict == Incomplete && len(checks.items) == 1:
		return verdict, strings.Join(checks.items, ", ")
	case verdict == Incomplete:
		return verdict, plain.Count(len(checks.items), "check") + " unknown"
	}
	return verdict, tally(count, Warning, Waived)
}

func tally(count map[Status]int, statuses ...Status) string {
	var parts []string
	for _, s := range statuses {
		switch n := count[s]; {
		case n == 0:
		case s == Blocker || s == Warning:
			parts = append(parts, plain.Count(n, string(s)))
		case s == Pass:
			parts = append(parts, fmt.Sprintf("%d passed", n))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", n, s))
		}
	}
	return strings.Join(parts, ", ")
}

func (p *Preflight) tally() string {
	count := map[Status]int{}
	for i := range p.Results {
		count[p.Results[i].Status]++
	}
	return tally(count, worstFirst...)
}

// conclusion is the verdict line, without the verdict.
func (p *Preflight) conclusion(lines []line) string {
	var subjects []string
	clusters := 0
	for _, l := range lines {
		if l.own == p.Verdict && l.cluster != nil {
			clusters++
		}
		if l.own == p.Verdict && (l.cluster == nil || len(p.Clusters) == 1) {
			subjects = append(subjects, strings.Replace(l.subject, supervisorName, "the "+supervisorName, 1))
		}
	}
	if clusters > 0 && len(p.Clusters) > 1 {
		subjects = slices.Insert(subjects, 0, fmt.Sprintf("%d of %d clusters", clusters, len(p.Clusters)))
	}
	who := cmp.Or(plain.List(subjects), "every cluster")
	text := map[Verdict]string{
		Blocked:    "Do not upgrade " + strings.Replace(who, " and the ", ", nor the ", 1) + ".",
		Incomplete: "No blocker found, but not everything was read for " + who + ".",
		Ready:      "Nothing is in the way of " + who + ".",
	}[p.Verdict]
	if p.Partial {
		text += " Partial: " + strings.Join(p.LeftOut, "; ") + "."
	}
	return text
}
