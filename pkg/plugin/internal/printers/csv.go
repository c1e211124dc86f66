package printers

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
)

// CSV writes a row for each finding, and one for each cluster that has none.
func (p preflight) CSV(w io.Writer) error {
	rows := [][]string{{
		"supervisor", "namespace", "cluster", "verdict", "release", "target", "endOfSupport",
		"check", "status", "reason", "new", "message", "remedy", "command",
	}}
	clusters, covered := map[string]*report.Cluster{}, map[string]bool{}
	for i := range p.Clusters {
		clusters[p.Clusters[i].Subject()] = &p.Clusters[i]
	}
	add := func(c *report.Cluster, r *report.Result) {
		rows = append(rows, []string{
			c.Supervisor, c.Namespace, c.Name, string(c.Verdict), c.Release, c.Target, c.EndOfSupport,
			r.Check, string(r.Status), r.Reason, map[bool]string{true: "new"}[r.New], r.Message, r.Remedy, r.Command,
		})
	}
	for i := range p.Results {
		if r := &p.Results[i]; r.Status.IsFinding() {
			add(cmp.Or(clusters[r.Subject()], &report.Cluster{SupervisorRef: r.SupervisorRef, Namespace: r.Namespace, Name: r.Cluster, Verdict: r.Verdict()}), r)
			covered[r.Subject()] = true
		}
	}
	for i := range p.Clusters {
		if c := &p.Clusters[i]; !covered[c.Subject()] {
			add(c, &report.Result{})
		}
	}
	return writeCSV(w, rows)
}

// CSV writes a row for each cluster, and one for whatever may hide some.
func (p plan) CSV(w io.Writer) error {
	rows := [][]string{{
		"supervisor", "namespace", "name", "group", "release", "endOfSupport", "endOfSupportBasis", "target",
		"hops", "nodeReplacements", "blockers", "verdict", "stop", "unjudged",
	}}
	for _, c := range p.Clusters {
		stop := ""
		if c.Stop != nil {
			stop = c.Stop.Message
		}
		rows = append(rows, []string{
			c.Supervisor, c.Namespace, c.Name, c.Group, c.Release, c.EndOfSupport, c.SupportBasis, c.Target,
			strconv.Itoa(c.Hops), strconv.Itoa(c.NodeReplacements), strconv.Itoa(c.Blockers), string(c.Verdict), stop,
			strings.Join(c.Unjudged, " "),
		})
	}
	for _, r := range p.Results {
		rows = append(rows, []string{r.Supervisor, r.Namespace, r.Cluster, 11: string(r.Verdict()), r.Message, ""})
	}
	return writeCSV(w, rows)
}

func writeCSV(w io.Writer, rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			// A spreadsheet would take it for a formula.
			if row[i] = plain.Line(cell); strings.IndexAny(strings.TrimSpace(row[i]), "=+-@") == 0 {
				row[i] = "'" + row[i]
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
