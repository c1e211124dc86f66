package printers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
)

// Text shows one cluster in full. Of many it shows a line each, and then those that need attention.
func (all rollouts) Text(page *Page) {
	if len(all.Clusters) > 1 {
		var rows [][]Cell
		for _, r := range all.Clusters {
			upToDate, wanted := r.Count()
			rows = append(rows, []Cell{
				{Text: r.Subject()},
				{string(r.State), stateStyles[r.State]},
				{Text: fmt.Sprintf("%d/%d", upToDate, wanted)},
				{Text: rolloutVersions(&r, page.Wide)},
			})
		}
		page.Table([]string{"CLUSTER", "STATE", "MACHINES", "VERSION"}, rows)
	}
	for _, r := range all.Clusters {
		if len(all.Clusters) == 1 || r.Message != "" || len(r.Others) > 0 || (page.Wide && r.State != report.Idle) {
			page.BlankLine()
			RolloutProgress(page, &r)
			printCause(page, &r)
		}
	}
	printFindings(page, all.Results)
	printNotes(page, slices.Concat(all.Notes, all.LeftOut))
}

func rolloutVersions(r *report.Rollout, full bool) string {
	return upgradeText(&report.Cluster{Release: r.Release, Target: r.Target}, full)
}

func rolloutHeadline(r *report.Rollout) string {
	ago := func(t time.Time) string { return plain.Age(r.Now.Sub(t)) }
	text := string(r.State)
	if r.State == report.Stalled && !r.LastProgress.IsZero() {
		text += " for " + ago(r.LastProgress)
	}
	running := cmp.Or(release.VersionOf(r.Release).Short(), "an unknown version")
	switch {
	case r.Target != "":
		text += ", upgrading " + rolloutVersions(r, false)
	case r.State == report.Idle || r.State == report.Undetermined:
		text += ", on " + running
	default:
		text += ", changing Machines on " + running
	}
	if !r.Since.IsZero() {
		text += " (began " + ago(r.Since) + " ago)"
	}
	return text
}

// RolloutProgress lays out the state, and a gauge for each pool.
func RolloutProgress(page *Page, r *report.Rollout) {
	page.Heading(cmp.Or(stateStyles[r.State], Bold), r.Subject()+": "+rolloutHeadline(r))
	page.BlankLine()
	const most = 10
	rows := [][2]string{}
	if r.Target != "" {
		state := "done"
		if r.AwaitsAddons {
			state = "waiting"
		}
		rows = append(rows, [2]string{"add-ons", state})
	}
	cells := 0
	for _, pool := range r.Pools {
		cells = max(cells, min(pool.Wanted, most))
	}
	for _, pool := range r.Pools {
		size := max(min(pool.Wanted, most), 0)
		full := size * pool.UpToDate / max(pool.Wanted, 1)
		gauge := plain.Pad(strings.Repeat("#", full)+strings.Repeat(".", size-full), cells)
		row := [2]string{"pool " + pool.Name, fmt.Sprintf("%s  %d/%d", gauge, pool.UpToDate, pool.Wanted)}
		if pool.ControlPlane {
			row[0] = "control plane"
		}
		if pool.WaitingFor != "" {
			row[1] += "   waiting for Machine " + pool.WaitingFor
		}
		rows = append(rows, row)
	}
	page.Columns(2, rows)
}

// printCause lays out the chain, each object under the one that led to it, and the next step.
func printCause(page *Page, r *report.Rollout) {
	var rows [][2]string
	depth := -1
	for i, step := range r.Cause {
		name := step.Object.Kind + " " + step.Object.Name
		if step.Object.Namespace != "" && step.Object.Namespace != r.Namespace {
			name = step.Object.String()
		}
		again := i > 0 && step.Object == r.Cause[i-1].Object
		if !again {
			depth = min(depth+1, 4)
		}
		margin := strings.Repeat("  ", depth)
		switch {
		case again && step.Label != "":
			rows = append(rows, [2]string{margin + "  " + step.Label, step.Message})
		case again:
			rows = append(rows, [2]string{"", step.Message})
		case step.Label != "":
			rows = append(rows, [2]string{margin + name, ""}, [2]string{margin + "  " + step.Label, step.Message})
		default:
			rows = append(rows, [2]string{margin + name, step.Message})
		}
	}
	page.BlankLine()
	page.Columns(2, rows)
	if len(rows) == 0 && r.Message != "" {
		page.Text(2, r.Message)
	}
	if r.Remedy != "" {
		page.BlankLine()
		page.Item(2, "Next: ", Bold, r.Remedy)
		page.Command(4, r.Command)
	}
	for _, other := range r.Others {
		page.BlankLine()
		label := "Also: "
		if other.Role == report.Ahead {
			label = "Ahead: "
		}
		page.Item(2, label, Yellow, other.Message)
	}
	page.TrimEnd()
}

// Text lays out how the wait ended.
func (w waited) Text(page *Page) {
	printFindings(page, report.SortResults(w.Blockers))
	page.BlankLine()
	conclude(w.Verdict, report.Caveats{}, w.Summary).print(page)
}
