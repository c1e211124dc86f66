package report

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/document"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// LoadBaseline reads an earlier report.
func LoadBaseline(file string) (*Preflight, error) {
	var earlier Preflight
	text, err := document.ReadFile(file)
	if err == nil {
		err = document.Each(text, func(_ int, value []byte) error {
			if earlier.Kind != "" || json.Unmarshal(value, &earlier, api.Lenient) != nil {
				return errNoReport
			}
			return nil
		})
	}
	switch {
	case err != nil:
	case earlier.Kind != "PreflightReport" || earlier.Results == nil:
		err = errNoReport
	case earlier.APIVersion != api.Own:
		err = fmt.Errorf("its apiVersion is %q, and this version reads only %q. Upgrade kubectl-vks", earlier.APIVersion, api.Own)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the baseline %s: %w", file, err)
	}
	return &earlier, nil
}

var errNoReport = errors.New("it is not one report of preflight. Save one with kubectl vks preflight -o json")

// Compare marks the findings that an earlier report lacks, and lists those of its that are resolved.
func (p *Preflight) Compare(earlier *Preflight) {
	p.Baseline, p.Resolved = &earlier.GeneratedAt, []Result{}
	// The first release's reports, and those of dumps, have no ids to go by.
	byID := !slices.ContainsFunc(earlier.Results, func(r Result) bool { return r.ID == "" }) && (earlier.addressed() == p.addressed())
	key := func(r *Result) string {
		if byID {
			return r.ID
		}
		return fmt.Sprint(r.Namespace, r.Cluster, r.Check, r.Reason, r.Objects[:min(len(r.Objects), 1)])
	}
	before, now := map[string]Status{}, map[string]bool{}
	for i := range earlier.Results {
		if r := &earlier.Results[i]; r.Status.IsFinding() {
			before[key(r)] = r.Status
		}
	}
	// judged is false for a check that could not look, and is absent for one that was not asked to.
	judged := map[[4]string]bool{}
	for i := range p.Results {
		r := &p.Results[i]
		if was, ok := before[key(r)]; r.Status.IsFinding() {
			r.New, now[key(r)] = !ok || (r.Status == Blocker && was == Warning), true
		}
		subject := [4]string{r.Supervisor, r.Namespace, r.Cluster, r.Check}
		looked, seen := judged[subject]
		judged[subject] = (looked || !seen) && r.Status != Unknown && !slices.Contains(notLookedAt, r.Reason)
	}
	for _, r := range earlier.Results {
		if r.Qualified = len(p.Supervisors) > 1; !r.Qualified && len(earlier.Supervisors) <= 1 && len(p.Supervisors) == 1 {
			if earlier.Supervisor == "" || p.Supervisor == "" || earlier.Supervisor == p.Supervisor {
				r.Supervisor = p.Supervisors[0].Name
			}
		}
		if r.Status.IsFinding() && !now[key(&r)] && judged[[4]string{r.Supervisor, r.Namespace, r.Cluster, r.Check}] {
			r.Message, r.New, r.CausedBy = plain.Line(r.Message), false, nil
			p.Resolved = append(p.Resolved, r)
		}
	}
}

var notLookedAt = []string{"LeftOut", "NotAskedFor", "NoWorkload", "NewerInput", "Unchanged", "ReportedElsewhere"}

func (h Header) addressed() bool { return h.Supervisor != "" || len(h.Supervisors) > 1 }
