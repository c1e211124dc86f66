package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Preflight is the result of kubectl vks preflight.
type Preflight struct {
	Header
	Verdict Verdict `json:"verdict"`
	Remarks
	Clusters []Cluster `json:"clusters"`
	// Services has one for each Supervisor whose own checks ran.
	Services []ServiceVersions `json:"services,omitempty"`
	Results  []Result          `json:"results"`
	// Baseline is the time of an earlier report, and Resolved are those of its findings that are gone.
	Baseline *time.Time `json:"baseline,omitzero"`
	Resolved []Result   `json:"resolved,omitzero"`

	// FailOnPartial is --fail-on partial.
	FailOnPartial bool `json:"-"`
	// Conclude sets Subjects, with the worst verdict first, and Caveats.
	Subjects []Subject `json:"-"`
	Caveats  Caveats   `json:"-"`
	// counted holds the numbers of the results that CountPasses left out.
	counted map[Status]int
}

// FleetSize is the number of clusters from which their table no longer shows at a glance what blocks them.
const FleetSize = 8

// Subject is a cluster, or a Supervisor's VKS service, with its verdict.
type Subject struct {
	Name string
	// Cluster is nil for a Supervisor.
	Cluster *Cluster
	// Service is zero for a cluster.
	Service ServiceVersions
	Verdict Verdict
	// UpgradeVerdict is for the subject's own upgrade. It is better than Verdict for a cluster that only blocks the service's upgrade.
	UpgradeVerdict Verdict
	// Checks are those whose findings make Verdict blocked or incomplete.
	Checks  []string
	Caveats Caveats
}

// add takes a result into account. The worst must be added first.
func (s *Subject) add(r *Result) {
	verdict := r.Verdict()
	if s.Cluster == nil || !r.OfService {
		s.UpgradeVerdict = s.UpgradeVerdict.Worse(verdict)
	}
	s.Verdict = s.Verdict.Worse(verdict)
	s.Caveats.add(r)
	if verdict != Ready && verdict == s.Verdict && !slices.Contains(s.Checks, r.Check) {
		s.Checks = append(s.Checks, r.Check)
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
	if p.Partial && p.FailOnPartial {
		p.Results = append(p.Results, p.partialResult())
	}
	SortResults(p.Results)
	p.Verdict = VerdictOf(p.Results)
	p.Subjects = p.subjects()
	p.Caveats = Caveats{}
	p.Caveats.addAll(p.Results)
	for _, s := range p.Subjects {
		if s.Cluster != nil {
			s.Cluster.Verdict = s.Verdict
			p.Caveats.Assumptions += len(s.Cluster.Assumptions)
		}
	}
}

// partialResult is a result, and not only a verdict, so that JUnit, CSV and the metrics show why the run failed.
func (p *Preflight) partialResult() Result {
	r := Result{
		ID: "partial", Check: ScopeCheck, Status: Unknown, Reason: "Partial",
		Message: "The report is partial: " + strings.Join(p.LeftOut, "; ") + ".",
		Remedy:  "Run it again with nothing left out, or without --fail-on partial.",
	}
	if len(p.Supervisors) == 1 {
		r.Supervisor = p.Supervisors[0].Name
	}
	return r
}

func (p *Preflight) subjects() []Subject {
	subjects := make([]Subject, len(p.Clusters))
	clusters := make(map[[3]string]*Subject, len(p.Clusters))
	for i := range p.Clusters {
		c := &p.Clusters[i]
		subjects[i] = Subject{Name: c.Subject(), Cluster: c, Verdict: Ready, UpgradeVerdict: Ready}
		subjects[i].Caveats.Assumptions = len(c.Assumptions)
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
			name := r.SupervisorSubject()
			if services[name] == nil {
				services[name] = &Subject{Name: name, Verdict: Ready, UpgradeVerdict: Ready}
			}
			services[name].add(r)
		}
	}
	for _, versions := range p.Services {
		if s := services[versions.SupervisorSubject()]; s != nil {
			s.Service = versions
		}
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		subjects = append(subjects, *services[name])
	}
	slices.SortStableFunc(subjects, func(a, b Subject) int { return cmp.Compare(a.Verdict.Rank(), b.Verdict.Rank()) })
	return subjects
}
