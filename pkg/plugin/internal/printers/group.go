package printers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
)

// group is findings that call for the same next step, so that it is said once.
type group struct {
	first    *report.Result
	checks   distinct
	subjects distinct
	messages distinct
	commands distinct
	places   distinct
	// concerned holds the subjects of each message.
	concerned map[string]*distinct
	// effects are the messages of the results that its findings explain.
	effects distinct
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

func groupFindings(results []report.Result) []*group {
	type key struct {
		label, check, reason, remedy, waiver string
	}
	var groups []*group
	byKey, byRoot := map[key]*group{}, map[*report.Result]*group{}
	roots := report.RootsOf(results)
	for i := range results {
		r := &results[i]
		if !r.Status.IsFinding() || roots[r] != nil {
			continue
		}
		k := key{findingLabel(r), r.Check, r.Reason, r.Remedy, waiverNote(r)}
		if r.Status == report.Unknown {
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
		g.places.add(fileAndLine(r))
		if g.concerned[r.Message] == nil {
			g.concerned[r.Message] = &distinct{}
		}
		g.concerned[r.Message].add(r.Subject())
		byRoot[r] = g
	}
	for i := range results {
		if r := &results[i]; roots[r] != nil {
			g := byRoot[roots[r]]
			g.effects.add(effectText(r, len(g.subjects.items) > 1))
		}
	}
	return groups
}

// findingLabel is the status, with what qualifies it.
func findingLabel(r *report.Result) string {
	label := strings.ToUpper(string(r.Status))
	if r.New {
		label = "NEW " + label
	}
	switch {
	case r.Waiver != nil:
		return label + " (" + string(r.Waiver.Status) + ")"
	case r.Transient:
		return label + " (transient)"
	case r.Lasting() && r.Bearing == report.Ahead:
		return label + " (blocks nothing yet)"
	case r.FailOn:
		return label + " (--fail-on)"
	}
	return label
}

func waiverNote(r *report.Result) string {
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
		who = plain.Count(n, map[bool]string{true: "cluster", false: report.SupervisorSubject}[g.first.Cluster != "" || g.first.Namespace != ""])
	}
	return strings.Join(plain.Sorted(g.checks.items), ", ") + " on " + who
}

// cause is one check's findings of one status, across a fleet.
type cause struct {
	status   report.Status
	check    string
	subjects distinct
	// others counts the further checks that were merged into it.
	others int
}

// causes is the overview: what blocks, or is unknown or worth a look, and where.
func causes(results []report.Result) []*cause {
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
		return cmp.Or(a.status.Compare(b.status), cmp.Compare(len(b.subjects.items), len(a.subjects.items)))
	})
	// One unread input leaves the same clusters unknown for many checks.
	var merged []*cause
	for _, c := range all {
		at := slices.IndexFunc(merged, func(m *cause) bool {
			return c.status == report.Unknown && m.status == report.Unknown && slices.Equal(m.subjects.items, c.subjects.items)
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

// effectText words a result that is shown under its cause.
func effectText(r *report.Result, withSubject bool) string {
	if withSubject {
		return r.Subject() + ": " + r.Message
	}
	return r.Message
}
