package check

import (
	"slices"

	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/rollout"
)

// diagnose tells the findings that hold a rollout now from those that lie ahead of it or behind it, and picks the root cause.
// It is the one diagnosis of preflight, status and wait.
func diagnose(progress rollout.Progress, all []outcome) {
	if !progress.Active {
		return
	}
	markHolding(progress, all)
	for i := range all {
		if o := &all[i]; o.finding.Symptom == Unexplained && o.Lasting() {
			o.explain(progress, all)
		}
	}
	root := rootOf(all)
	for i := range all {
		switch o := &all[i]; {
		case o == root:
			o.Bearing = report.Root
		case o.finding.Symptom == Unfinished && o.Status == Blocker && root != nil:
			o.Bearing, o.CausedBy = report.Holding, []string{root.ID}
		case o.Bearing == report.Holding, o.finding.Symptom == Unfinished:
		case o.stage == Start, o.stage == Choice, o.stage == ControlPlaneRollout && !inControlPlane(progress):
			o.Bearing = report.Behind
		default:
			o.Bearing = report.Ahead
		}
	}
}

func inControlPlane(progress rollout.Progress) bool {
	return progress.Front != nil && progress.Front.ControlPlane
}

// markHolding marks what is stuck, the lasting blockers on what the rollout waits for, and their causes and consequences.
func markHolding(progress rollout.Progress, all []outcome) {
	for i := range all {
		o := &all[i]
		if o.Lasting() && (o.finding.Symptom == Stuck || o.inTheWay(progress)) {
			o.Bearing = report.Holding
		}
	}
	// A symptom that a cause explains in full is skipped by now, and its cause may be about other objects.
	for i := range all {
		if o := &all[i]; o.finding.Symptom == Stuck && o.Status == report.Skipped {
			o.Bearing = report.Holding
		}
	}
	for changed := true; changed; {
		changed = false
		for i := range all {
			for _, cause := range causesOf(all, &all[i]) {
				if all[i].Bearing == report.Holding && cause.Bearing != report.Holding && !cause.Transient {
					cause.Bearing, changed = report.Holding, true
				}
			}
		}
	}
}

// inTheWay reports whether a finding is about what the rollout's next step needs.
func (o outcome) inTheWay(progress rollout.Progress) bool {
	if o.stage == Start || o.stage == Choice || o.stage == NewNode || o.finding.Symptom != 0 {
		return false
	}
	parts := o.parts()
	if len(parts) == 0 {
		return true
	}
	// Unhealthy components hold only the control plane's own turn.
	return slices.ContainsFunc(parts, progress.WaitsFor) && (o.stage != ControlPlaneRollout || inControlPlane(progress))
}

// explain lets a stall as such give way to what holds the rollout, or else to the suspects in its way.
func (o *outcome) explain(progress rollout.Progress, all []outcome) {
	holding := func(other outcome) bool { return other.Bearing == report.Holding && other.Lasting() }
	if !slices.ContainsFunc(all, holding) {
		for i := range all {
			if suspect := &all[i]; suspect.finding.Suspect && suspect.Status == Warning && suspect.inTheWay(progress) {
				suspect.Status, suspect.Bearing = Blocker, report.Holding
			}
		}
	}
	if root := rootOf(all); root != nil {
		o.CausedBy = []string{root.ID}
		o.deferTo([]outcome{*root})
		return
	}
	o.Bearing = report.Holding
}

func causesOf(all []outcome, o *outcome) []*outcome {
	var causes []*outcome
	for _, id := range o.CausedBy {
		causes = append(causes, &all[slices.IndexFunc(all, func(other outcome) bool { return other.ID == id })])
	}
	return causes
}

// rootOf returns the lasting blocker that holds the rollout and has no such cause itself. Of several, it
// takes the one that explains the most, and a cause before a symptom.
func rootOf(all []outcome) *outcome {
	holds := func(o *outcome) bool { return o.Bearing == report.Holding && o.Lasting() }
	weight := map[*outcome]int{}
	var credit func(o *outcome, depth int)
	credit = func(o *outcome, depth int) {
		for _, cause := range causesOf(all, o) {
			if weight[cause] += 2; depth < len(all) {
				credit(cause, depth+1)
			}
		}
	}
	for i := range all {
		if o := &all[i]; o.finding.Symptom != Unexplained {
			credit(o, 0)
		}
		if all[i].finding.Symptom == 0 {
			weight[&all[i]]++
		}
	}
	var root *outcome
	for i := range all {
		o := &all[i]
		if holds(o) && !slices.ContainsFunc(causesOf(all, o), holds) && (root == nil || weight[o] > weight[root]) {
			root = o
		}
	}
	return root
}
