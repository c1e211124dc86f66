package printers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
)

func tally(count map[report.Status]int, statuses ...report.Status) string {
	var parts []string
	for _, s := range statuses {
		switch n := count[s]; {
		case n == 0:
		case s == report.Blocker || s == report.Warning:
			parts = append(parts, plain.Count(n, string(s)))
		case s == report.Pass:
			parts = append(parts, fmt.Sprintf("%d passed", n))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", n, s))
		}
	}
	return strings.Join(parts, ", ")
}

func (p preflight) tally() string {
	return tally(p.CountByStatus(), report.Statuses...)
}

// conclusion is the verdict line, without the verdict.
func (p preflight) conclusion() string {
	who := cmp.Or(p.who(func(l report.Subject) bool { return l.UpgradeVerdict == p.Verdict }), "every cluster")
	text := map[report.Verdict]string{
		report.Blocked:    p.refusal(),
		report.Incomplete: "No blocker found, but not everything was read for " + who + ".",
		report.Ready:      "Nothing is in the way of " + who + ".",
	}[p.Verdict]
	if p.Partial {
		text += " Partial: " + strings.Join(p.LeftOut, "; ") + "."
	}
	return text
}

// refusal tells only those not to upgrade who have not begun.
func (p preflight) refusal() string {
	in := func(state report.State) string {
		return p.who(func(l report.Subject) bool {
			return l.UpgradeVerdict == report.Blocked && cmp.Or(cmp.Or(l.Cluster, &report.Cluster{}).State, report.Idle) == state
		})
	}
	var sentences []string
	if who := in(report.Stalled); who != "" {
		sentences = append(sentences, "The rollout has stalled in "+who+".")
	}
	if who := in(report.Progressing); who != "" {
		sentences = append(sentences, "A rollout is under way in "+who+": start no other.")
	}
	if who := in(report.Idle); who != "" && p.proposed() {
		sentences = append(sentences, "Do not apply the change to "+who+".")
	} else if who != "" || sentences == nil {
		sentences = append(sentences, "Do not upgrade "+strings.Replace(cmp.Or(who, "every cluster"), " and the ", ", nor the ", 1)+".")
	}
	return strings.Join(sentences, " ")
}

// who names the subjects of some lines, or counts them if the report has several clusters.
func (p preflight) who(keep func(report.Subject) bool) string {
	var subjects []string
	clusters := 0
	for _, l := range p.Subjects {
		switch {
		case !keep(l):
		case l.Cluster != nil && len(p.Clusters) > 1:
			clusters++
		default:
			subjects = append(subjects, strings.Replace(l.Name, report.SupervisorSubject, "the "+report.SupervisorSubject, 1))
		}
	}
	if clusters > 0 {
		subjects = slices.Insert(subjects, 0, fmt.Sprintf("%d of %d clusters", clusters, len(p.Clusters)))
	}
	return plain.List(subjects)
}

// reasons names the checks behind a subject's verdict, or counts its warnings if it is ready.
func reasons(s report.Subject) string {
	var checks distinct
	count := map[report.Status]int{}
	for _, r := range s.Deciding {
		checks.add(r.Check)
		count[r.Status]++
	}
	switch {
	case s.Verdict == report.Ready:
		return tally(count, report.Warning, report.Waived)
	case s.Verdict == report.Incomplete && len(checks.items) > 1:
		return plain.Count(len(checks.items), "check") + " unknown"
	}
	return strings.Join(checks.items, ", ")
}
