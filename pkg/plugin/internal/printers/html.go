package printers

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Funcs(template.FuncMap{"join": strings.Join, "stepTitle": stepTitle}).Parse(pageHTML))
	})
)

// overview is what the page of preflight, or of plan, shows.
type overview struct {
	Title, Source, Summary, Since string
	Verdict                       report.Verdict
	CSS                           template.CSS
	Shares                        []share
	// Figures are further numbers for the top of the page.
	Figures  []share
	Versions []versionRow
	// Today is how far along the Versions' time line the report's date is, in percent.
	Today    float64
	Causes   []causeRow
	Steps    []report.PlanStep
	General  []findingRow
	Teams    []*team
	Resolved []string
	Notes    []string
}

// share is a number of clusters, and its part of a bar in percent.
type share struct {
	Name    string
	N       int
	Percent float64
}

type versionRow struct {
	Minor, Support string
	N              int
	Ended          bool
	Shares         []share
	// Ends is how far along the time line its support ends, in percent, or 0 if that is not known.
	Ends float64
}

type causeRow struct {
	share
	Example string
}

type findingRow struct {
	Label, Title      string
	Status            report.Status
	Messages, Effects []string
	Remedy            string
	Commands          []string
}

type team struct {
	Name   string
	Shares []share
	// Quiet clusters have no finding.
	Clusters, Quiet []clusterRow
}

type clusterRow struct {
	*report.Cluster
	Team, Subject, Upgrade, Work string
	Findings                     []findingRow
	results                      []report.Result
}

// HTML writes the report as one page, which has no script and fetches nothing.
func (p preflight) HTML(w io.Writer) error {
	bySubject := map[string][]report.Result{}
	for _, r := range p.Results {
		if r.Status.IsFinding() {
			bySubject[r.Subject()] = append(bySubject[r.Subject()], r)
		}
	}
	var rows []clusterRow
	for i := range p.Clusters {
		c := &p.Clusters[i]
		row := clusterRow{
			Cluster: c, Team: c.Qualify(c.Namespace),
			Subject: c.Name, results: bySubject[c.Subject()],
		}
		if c.Proposal != nil && c.Proposal.State != report.Same {
			row.Work = strings.Join(proposalSentences(c.Proposal), "; ")
		}
		rows = append(rows, row)
		delete(bySubject, c.Subject())
	}
	o := &overview{
		Title: "VKS upgrade readiness", Verdict: p.Verdict, Summary: p.conclusion(), Since: p.sinceBaseline(), Notes: p.Notes,
		General: findingRows(report.SortResults(slices.Concat(slices.Collect(maps.Values(bySubject))...)), true),
	}
	for _, r := range p.Resolved {
		o.Resolved = append(o.Resolved, resolvedText(&r))
	}
	return o.write(w, p.Header, rows)
}

// HTML writes the plan as one page. There, a cluster counts as blocked if its route or its first hop is.
func (p plan) HTML(w io.Writer) error {
	hops, nodes, _ := p.totals()
	o := &overview{
		Title: "VKS upgrade plan", Verdict: p.Verdict, Summary: p.conclusion(), Steps: p.Steps, General: findingRows(p.Results, true),
		Figures: []share{{Name: "upgrades", N: hops}, {Name: "node replacements", N: nodes}},
		Notes:   append([]string{p.datesNote()}, p.Notes...),
	}
	var rows []clusterRow
	names, members := p.groups()
	for _, name := range names {
		for _, c := range members[name] {
			row := clusterRow{Cluster: new(c.Cluster), Team: name, Subject: c.Subject(), results: c.Findings}
			if c.Stop != nil {
				row.results = report.SortResults(append([]report.Result{c.StopResult()}, c.Findings...))
			}
			for _, r := range row.results {
				row.Verdict = row.Verdict.Worse(r.Verdict())
			}
			if o.Verdict = o.Verdict.Worse(row.Verdict); c.Hops > 0 {
				row.Work = plain.Count(c.Hops, "hop") + ", " + plain.Count(c.NodeReplacements, "node")
			}
			rows = append(rows, row)
		}
	}
	return o.write(w, p.Header, rows)
}

func (o *overview) write(w io.Writer, h report.Header, rows []clusterRow) error {
	o.Source, o.CSS = sourceText(h)+". kubectl vks "+h.ToolVersion, template.CSS(pageCSS)
	slices.SortStableFunc(rows, func(a, b clusterRow) int { return cmp.Compare(a.Verdict.Rank(), b.Verdict.Rank()) })
	o.Shares = sharesOf(rows, len(rows))
	o.addVersions(rows, h.GeneratedAt)
	o.addCauses(rows)
	for _, members := range grouped(rows, func(r clusterRow) string { return r.Team }) {
		t := &team{Name: members[0].Team, Shares: sharesOf(members, len(members))}
		for _, row := range members {
			row.Upgrade, row.Findings = strings.Replace(upgradeText(row.Cluster, false), "->", "→", 1), findingRows(row.results, false)
			if row.Findings == nil {
				t.Quiet = append(t.Quiet, row)
			} else {
				t.Clusters = append(t.Clusters, row)
			}
		}
		o.Teams = append(o.Teams, t)
	}
	return pageTemplate().Execute(w, o)
}

// grouped is in the order of the keys.
func grouped(rows []clusterRow, key func(clusterRow) string) [][]clusterRow {
	byKey := map[string][]clusterRow{}
	for _, row := range rows {
		byKey[key(row)] = append(byKey[key(row)], row)
	}
	var groups [][]clusterRow
	for _, k := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[k])
	}
	return groups
}

func percent(part, whole float64) float64 { return float64(int(1000*part/max(whole, 1))) / 10 }

func sharesOf(rows []clusterRow, whole int) []share {
	shares := []share{{Name: string(report.Blocked)}, {Name: string(report.Incomplete)}, {Name: string(report.Ready)}}
	for _, row := range rows {
		s := &shares[row.Verdict.Rank()]
		s.N++
		s.Percent = percent(float64(s.N), float64(whole))
	}
	return shares
}

func (o *overview) addVersions(rows []clusterRow, now time.Time) {
	minorOf := func(r clusterRow) release.Version { return release.VersionOf(r.Release).ToMinor() }
	groups := grouped(rows, func(r clusterRow) string { return minorOf(r).String() })
	slices.SortFunc(groups, func(a, b []clusterRow) int { return minorOf(a[0]).Compare(minorOf(b[0])) })
	const margin = 4 // months
	first, last, most := now, now, 0
	for _, group := range groups {
		if end, err := time.Parse(time.DateOnly, group[0].EndOfSupport); err == nil {
			first = slices.MinFunc([]time.Time{first, end}, time.Time.Compare)
			last = slices.MaxFunc([]time.Time{last, end}, time.Time.Compare)
		}
		most = max(most, len(group))
	}
	first, last = first.AddDate(0, -margin, 0), last.AddDate(0, margin, 0)
	along := func(t time.Time) float64 { return percent(t.Sub(first).Hours(), last.Sub(first).Hours()) }
	o.Today = along(now)
	for _, group := range groups {
		c := group[0]
		row := versionRow{Minor: minorOf(c).String(), N: len(group), Shares: sharesOf(group, most), Support: "not known"}
		if release.VersionOf(c.Release).IsZero() {
			row.Minor = "?"
		}
		if end, err := time.Parse(time.DateOnly, c.EndOfSupport); err == nil {
			row.Ended, row.Ends = end.AddDate(0, 0, 1).Before(now), along(end)
			row.Support = map[bool]string{true: "ended ", false: "until "}[row.Ended] + c.EndOfSupport + " (" + c.SupportBasis + ")"
		}
		o.Versions = append(o.Versions, row)
	}
}

// addCauses counts the clusters that each root cause blocks.
func (o *overview) addCauses(rows []clusterRow) {
	byCheck := map[string]*causeRow{}
	for _, row := range rows {
		var checks distinct
		roots := report.RootsOf(row.results)
		for i := range row.results {
			r := &row.results[i]
			if r.Verdict() != report.Blocked || roots[r] != nil || checks.seen[r.Check] {
				continue
			}
			if checks.add(r.Check); byCheck[r.Check] == nil {
				byCheck[r.Check] = &causeRow{share{Name: r.Check}, cmp.Or(r.Summary, r.Message)}
			}
			byCheck[r.Check].N++
		}
	}
	const most = 5
	commonestFirst := func(a, b *causeRow) int { return cmp.Or(b.N-a.N, cmp.Compare(a.Name, b.Name)) }
	for _, c := range slices.SortedFunc(maps.Values(byCheck), commonestFirst) {
		if o.Causes = append(o.Causes, *c); len(o.Causes) == most {
			break
		}
	}
	for i := range o.Causes {
		o.Causes[i].Percent = percent(float64(o.Causes[i].N), float64(o.Causes[0].N))
	}
}

func findingRows(results []report.Result, withSubject bool) []findingRow {
	var rows []findingRow
	for _, g := range groupFindings(results) {
		r := g.first
		row := findingRow{
			Label: strings.ToLower(findingLabel(r)), Status: r.Status, Title: strings.Join(plain.Sorted(g.checks.items), ", "),
			Messages: g.messages.items, Effects: g.effects.items, Remedy: r.Remedy, Commands: g.commands.items,
		}
		if withSubject {
			row.Title = g.title()
		}
		if r.Waiver != nil {
			row.Remedy, row.Commands = "Waived: "+waiverNote(r), nil
		}
		rows = append(rows, row)
	}
	return rows
}
