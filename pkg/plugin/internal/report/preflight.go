package report

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Preflight is the result of kubectl vks preflight.
type Preflight struct {
	Header
	Verdict Verdict `json:"verdict"`
	Remarks
	Clusters []Cluster `json:"clusters"`
	Results  []Result  `json:"results"`
	// Baseline is the time of an earlier report, and Resolved are those of its findings that are gone.
	Baseline *time.Time `json:"baseline,omitzero"`
	Resolved []Result   `json:"resolved,omitzero"`

	// Subjects are set by Conclude, worst verdict first.
	Subjects []Subject `json:"-"`
	// counted holds the numbers of the results that CountPasses left out.
	counted map[Status]int
}

// Subject is a cluster, or a Supervisor's VKS service, with its verdict.
type Subject struct {
	Name string
	// Cluster is nil for a Supervisor.
	Cluster *Cluster
	Verdict Verdict
	// UpgradeVerdict is for the subject's own upgrade. It is better than Verdict for a cluster that only blocks the service's upgrade.
	UpgradeVerdict Verdict
	// Deciding are the findings that lead to Verdict. For a subject that is ready, those are its warnings and waived findings.
	Deciding []*Result
}

// add takes a finding into account.
func (s *Subject) add(r *Result) {
	verdict := r.Verdict()
	if s.Cluster == nil || !r.OfService {
		s.UpgradeVerdict = s.UpgradeVerdict.Worse(verdict)
	}
	s.Verdict = s.Verdict.Worse(verdict)
	// Results are sorted, so the worst comes first.
	if verdict == s.Verdict && r.Status.IsFinding() {
		s.Deciding = append(s.Deciding, r)
	}
}

// CountPasses counts the results that only show in the totals of a plain text report, and returns the others.
func (p *Preflight) CountPasses(results []Result) []Result {
	if p.counted == nil {
		p.counted = map[Status]int{}
	}
	return slices.DeleteFunc(results, func(r Result) bool {
		if r.Status.IsFinding() || len(r.CausedBy) > 0 {
			return false
		}
		p.counted[r.Status]++
		return true
	})
}

// CountByStatus counts all results, including those that CountPasses left out.
func (p *Preflight) CountByStatus() map[Status]int {
	count := map[Status]int{}
	maps.Copy(count, p.counted)
	for i := range p.Results {
		count[p.Results[i].Status]++
	}
	return count
}

// Conclude sorts the results, worst first, and sets every verdict of the report.
func (p *Preflight) Conclude() {
	p.Partial = len(p.LeftOut) > 0
	SortResults(p.Results)
	p.Verdict = VerdictOf(p.Results)
	p.Subjects = p.subjects()
	for _, s := range p.Subjects {
		if s.Cluster != nil {
			s.Cluster.Verdict = s.Verdict
		}
	}
}

func (p *Preflight) subjects() []Subject {
	subjects := make([]Subject, len(p.Clusters))
	clusters := make(map[[3]string]*Subject, len(p.Clusters))
	for i := range p.Clusters {
		c := &p.Clusters[i]
		subjects[i] = Subject{Name: c.Subject(), Cluster: c, Verdict: Ready, UpgradeVerdict: Ready}
		clusters[[3]string{c.Supervisor, c.Namespace, c.Name}] = &subjects[i]
	}
	services := map[string]*Subject{}
	for i := range p.Results {
		r := &p.Results[i]
		if r.Status.IsFinding() {
			if cluster := clusters[[3]string{r.Supervisor, r.Namespace, r.Cluster}]; cluster != nil {
				cluster.add(r)
			}
		}
		if r.OfService {
			name := r.supervisorSubject()
			if services[name] == nil {
				services[name] = &Subject{Name: name, Verdict: Ready, UpgradeVerdict: Ready}
			}
			services[name].add(r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		subjects = append(subjects, *services[name])
	}
	slices.SortStableFunc(subjects, func(a, b Subject) int { return cmp.Compare(a.Verdict.Rank(), b.Verdict.Rank()) })
	return subjects
}
