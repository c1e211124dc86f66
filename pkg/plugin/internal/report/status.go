package report

import (
	"slices"
	"time"

	"kubectl-vks/pkg/plugin/internal/plain"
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

// StateOf returns the state of a cluster's rollout, given whether one is active and the results of the cluster's checks.
func StateOf(active bool, results []Result) State {
	switch {
	case slices.ContainsFunc(results, func(r Result) bool { return r.Role == RootCause }):
		return Stalled
	case active:
		return Progressing
	}
	return Idle
}

// Rollouts is the result of kubectl vks status.
type Rollouts struct {
	Header
	Remarks
	Clusters []Rollout `json:"clusters"`
	// Results are those of ScopeCheck.
	Results []Result `json:"results,omitempty"`
}

// Rollout is the state and the progress of one cluster's rollout.
type Rollout struct {
	SupervisorRef
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     State  `json:"state"`
	// Release is the release that the cluster runs. If there is a Target, it is the one that is being replaced.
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

// Subject names the cluster.
func (r *Rollout) Subject() string { return r.Qualify(r.Namespace + "/" + r.Name) }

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
	r.State = Undetermined
	r.Reason = why.Reason
	r.Message = plain.Line(why.Message)
	r.Remedy = plain.Line(why.Remedy)
	r.Command = why.Command
}

// Count sums up the pools.
func (r *Rollout) Count() (upToDate, wanted int) {
	for _, pool := range r.Pools {
		upToDate += pool.UpToDate
		wanted += pool.Wanted
	}
	return upToDate, wanted
}

// Verdict is Blocked if a rollout has stalled, and otherwise Incomplete if anything is unknown.
func (all *Rollouts) Verdict() Verdict {
	verdict := Ready
	if len(all.Results) > 0 {
		verdict = Incomplete
	}
	for _, r := range all.Clusters {
		switch r.State {
		case Stalled:
			return Blocked
		case Undetermined:
			verdict = Incomplete
		}
	}
	return verdict
}
