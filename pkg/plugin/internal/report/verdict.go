package report

import "slices"

// Verdict sums up results.
type Verdict string

// The verdicts.
const (
	Blocked    Verdict = "blocked"
	Incomplete Verdict = "incomplete"
	Ready      Verdict = "ready"
)

// Rank orders verdicts: it is 0 for the worst.
func (v Verdict) Rank() int { return slices.Index([]Verdict{Blocked, Incomplete, Ready}, v) }

// Worse returns the worse of two verdicts.
func (v Verdict) Worse(o Verdict) Verdict {
	if o.Rank() < v.Rank() {
		return o
	}
	return v
}

// Verdict returns the verdict of a report that has only this result.
func (r *Result) Verdict() Verdict {
	switch {
	case r.Status == Blocker, r.FailOn:
		return Blocked
	case r.Status == Unknown:
		return Incomplete
	}
	return Ready
}

// VerdictOf returns the worst verdict of some results.
func VerdictOf(results []Result) Verdict {
	verdict := Ready
	for i := range results {
		verdict = verdict.Worse(results[i].Verdict())
	}
	return verdict
}

// Caveats counts what a reader should know about even when the verdict is Ready.
type Caveats struct {
	// Warnings does not include the Risks.
	Risks, Warnings, Waived, Assumptions int
}

// None reports whether there is nothing to count.
func (c Caveats) None() bool { return c == Caveats{} }

func (c *Caveats) add(r *Result) {
	switch {
	case r.IsRisk():
		c.Risks++
	case r.Status == Warning:
		c.Warnings++
	case r.Status == Waived:
		c.Waived++
	}
}

func (c *Caveats) addAll(results []Result) {
	for i := range results {
		c.add(&results[i])
	}
}
