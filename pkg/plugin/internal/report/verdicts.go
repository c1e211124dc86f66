package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
)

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
	var supervisors distinct
	for i := range p.Results {
		r := &p.Results[i]
		if r.Cluster != "" && r.Status.IsFinding() {
			results[r.Subject()] = append(results[r.Subject()], r)
		}
		if r.OfService {
			supervisors.add(r.itself())
			results[r.itself()] = append(results[r.itself()], r)
		}
	}
	var lines []line
	for i := range p.Clusters {
		c := &p.Clusters[i]
		lines = append(lines, line{subject: c.subject(), cluster: c})
	}
	for _, name := range plain.Sorted(supervisors.items) {
		lines = append(lines, line{subject: name})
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
	maps.Copy(count, p.counted)
	for i := range p.Results {
		count[p.Results[i].Status]++
	}
	return tally(count, worstFirst...)
}

// conclusion is the verdict line, without the verdict.
func (p *Preflight) conclusion(lines []line) string {
	who := cmp.Or(p.who(lines, func(l line) bool { return l.own == p.Verdict }), "every cluster")
	text := map[Verdict]string{
		Blocked:    p.refusal(lines),
		Incomplete: "No blocker found, but not everything was read for " + who + ".",
		Ready:      "Nothing is in the way of " + who + ".",
	}[p.Verdict]
	if p.Partial {
		text += " Partial: " + strings.Join(p.LeftOut, "; ") + "."
	}
	return text
}

// refusal tells only those not to upgrade who have not begun.
func (p *Preflight) refusal(lines []line) string {
	in := func(state State) string {
		return p.who(lines, func(l line) bool {
			return l.own == Blocked && cmp.Or(cmp.Or(l.cluster, &Cluster{}).State, Idle) == state
		})
	}
	var sentences []string
	if who := in(Stalled); who != "" {
		sentences = append(sentences, "The rollout has stalled in "+who+".")
	}
	if who := in(Progressing); who != "" {
		sentences = append(sentences, "A rollout is under way in "+who+": start no other.")
	}
	if who := in(Idle); who != "" && p.proposed() {
		sentences = append(sentences, "Do not apply the change to "+who+".")
	} else if who != "" || sentences == nil {
		sentences = append(sentences, "Do not upgrade "+strings.Replace(cmp.Or(who, "every cluster"), " and the ", ", nor the ", 1)+".")
	}
	return strings.Join(sentences, " ")
}

// who names the subjects of some lines, or counts them if the report has several clusters.
func (p *Preflight) who(lines []line, keep func(line) bool) string {
	var subjects []string
	clusters := 0
	for _, l := range lines {
		switch {
		case !keep(l):
		case l.cluster != nil && len(p.Clusters) > 1:
			clusters++
		default:
			subjects = append(subjects, strings.Replace(l.subject, supervisorName, "the "+supervisorName, 1))
		}
	}
	if clusters > 0 {
		subjects = slices.Insert(subjects, 0, fmt.Sprintf("%d of %d clusters", clusters, len(p.Clusters)))
	}
	return plain.List(subjects)
}
