package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

// State is that of a cluster's rollout.
type State string

// The states.
const (
	Idle         State = "idle"
	Progressing  State = "progressing"
	Stalled      State = "stalled"
	Undetermined State = "unknown"
)

// StateOf goes by a cluster's results.
func StateOf(active bool, results []Result) State {
	switch {
	case slices.ContainsFunc(results, func(r Result) bool { return r.Bearing == Root }):
		return Stalled
	case active:
		return Progressing
	}
	return Idle
}

func (s State) style() Style {
	return map[State]Style{Stalled: Red, Undetermined: Purple, Progressing: Green}[s]
}

// Rollouts is the result of kubectl vks status.
type Rollouts struct {
	Header
	Remarks
	Clusters []Rollout `json:"clusters"`
	// Results say that the input as a whole is short.
	Results []Result `json:"results,omitempty"`
}

// Rollout is where one cluster's is.
type Rollout struct {
	Place
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     State  `json:"state"`
	// Release is the one that it runs, or comes from if there is a Target.
	Release      string         `json:"release"`
	Target       string         `json:"target,omitempty"`
	Since        time.Time      `json:"since,omitzero"`
	LastProgress time.Time      `json:"lastProgress,omitzero"`
	AwaitsAddons bool           `json:"waitingForAddons,omitzero"`
	Pools        []PoolProgress `json:"pools"`
	// Cause leads from the symptom of a stall down to its root. Check and Reason are those of preflight's result for that.
	Cause  []Step `json:"cause"`
	Check  string `json:"check,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Message says what has stalled it, or why its state is unknown.
	Message string `json:"message,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
	Command string `json:"command,omitempty"`
	// Others are the further blockers that waiting will not clear.
	Others []Result  `json:"otherBlockers,omitempty"`
	Now    time.Time `json:"-"`
}

// PoolProgress is how far the control plane or a pool has come.
type PoolProgress struct {
	Name         string `json:"name"`
	ControlPlane bool   `json:"controlPlane,omitzero"`
	Wanted       int    `json:"wanted"`
	// UpToDate counts the Machines that are new and ready.
	UpToDate int `json:"upToDate"`
	// WaitingFor names a Machine.
	WaitingFor string `json:"waitingFor,omitempty"`
}

// CannotTell makes the state unknown, unless a diagnosis finds a stall.
func (r *Rollout) CannotTell(why Result) {
	r.State, r.Reason = Undetermined, why.Reason
	r.Message, r.Remedy, r.Command = plain.Line(why.Message), plain.Line(why.Remedy), why.Command
}

// Diagnose takes in the results of the cluster's checks.
func (r *Rollout) Diagnose(results []Result) {
	results = SortResults(Obstacles(results))
	roots := rootsOf(results)
	for i := range results {
		switch result := &results[i]; {
		case result.Bearing == Root:
			r.State, r.Cause, r.Check, r.Reason = Stalled, chainOf(result, results), result.Check, result.Reason
			r.Message, r.Remedy, r.Command = result.Message, result.Remedy, result.Command
		case result.Lasting() && roots[result] == nil:
			r.Others = append(r.Others, *result)
		}
	}
}

// Count sums up the pools.
func (r *Rollout) Count() (upToDate, wanted int) {
	for _, pool := range r.Pools {
		upToDate, wanted = upToDate+pool.UpToDate, wanted+pool.Wanted
	}
	return upToDate, wanted
}

// Verdict is blocked if any has stalled, and else incomplete if any is unknown.
func (all *Rollouts) Verdict() Verdict {
	verdict := Ready
	if len(all.Results) > 0 {
		verdict = Incomplete
	}
	for _, r := range all.Clusters {
		verdict = verdict.Worse(cmp.Or(map[State]Verdict{Stalled: Blocked, Undetermined: Incomplete}[r.State], Ready))
	}
	return verdict
}

// Text shows one cluster in full. Of many it shows a line each, and then those that need attention.
func (all *Rollouts) Text(page *Page) {
	if len(all.Clusters) > 1 {
		var rows [][]Cell
		for _, r := range all.Clusters {
			upToDate, wanted := r.Count()
			rows = append(rows, []Cell{
				{Text: r.name(r.Namespace, r.Name)},
				{string(r.State), r.State.style()},
				{Text: fmt.Sprintf("%d/%d", upToDate, wanted)},
				{Text: r.versions(page.Wide)},
			})
		}
		page.Table([]string{"CLUSTER", "STATE", "MACHINES", "VERSION"}, rows)
	}
	for _, r := range all.Clusters {
		if len(all.Clusters) == 1 || r.Message != "" || len(r.Others) > 0 || (page.Wide && r.State != Idle) {
			page.BlankLine()
			r.Outline(page)
			r.explain(page)
		}
	}
	Findings(page, all.Results)
	page.Notes(slices.Concat(all.Notes, all.LeftOut))
}

func (r *Rollout) versions(full bool) string {
	return (&Cluster{Release: r.Release, Target: r.Target}).upgrade(full)
}

func (r *Rollout) headline() string {
	ago := func(t time.Time) string { return plain.Age(r.Now.Sub(t)) }
	text := string(r.State)
	if r.State == Stalled && !r.LastProgress.IsZero() {
		text += " for " + ago(r.LastProgress)
	}
	running := cmp.Or(release.VersionOf(r.Release).Short(), "an unknown version")
	switch {
	case r.Target != "":
		text += ", upgrading " + r.versions(false)
	case r.State == Idle || r.State == Undetermined:
		text += ", on " + running
	default:
		text += ", changing Machines on " + running
	}
	if !r.Since.IsZero() {
		text += " (began " + ago(r.Since) + " ago)"
	}
	return text
}

// Outline lays out the state, and a gauge for each pool.
func (r *Rollout) Outline(page *Page) {
	page.Heading(cmp.Or(r.State.style(), Bold), r.name(r.Namespace, r.Name)+": "+r.headline())
	page.BlankLine()
	const most = 10
	rows := [][2]string{}
	if r.Target != "" {
		rows = append(rows, [2]string{"add-ons", map[bool]string{true: "waiting", false: "done"}[r.AwaitsAddons]})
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

// explain lays out the chain, each object under the one that led to it, and the next step.
func (r *Rollout) explain(page *Page) {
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
		page.Item(2, map[bool]string{true: "Ahead: ", false: "Also: "}[other.Bearing == Ahead], Yellow, other.Message)
	}
	page.TrimEnd()
}
