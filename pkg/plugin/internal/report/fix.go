package report

import (
	"cmp"

	"kubectl-vks/pkg/plugin/internal/api"
)

// Failed is the verdict of a fix that could not be carried out.
const Failed Verdict = "failed"

// Fix is the result of one of the fixes.
type Fix struct {
	Header
	Fix string `json:"fix"`
	// DryRun is "client" or "server" for a dry run.
	DryRun  string  `json:"dryRun,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Pending is true if changes were planned and not made.
	Pending bool      `json:"pending"`
	Changed bool      `json:"changed"`
	LeftOut []string  `json:"leftOut,omitempty"`
	Results []*Change `json:"results"`

	// Cancelled is true if the operator said no, and Interrupted if a signal came.
	Cancelled   bool `json:"-"`
	Interrupted bool `json:"-"`
}

// ChangeStatus is the outcome of a Change.
type ChangeStatus string

// The statuses of a Change.
const (
	Unchanged    ChangeStatus = "unchanged"
	Pending      ChangeStatus = "pending"
	Changed      ChangeStatus = "changed"
	ChangeFailed ChangeStatus = "failed"
)

// Change is what a fix plans for one object, and the outcome.
type Change struct {
	Namespace string       `json:"namespace,omitempty"`
	Cluster   string       `json:"cluster,omitempty"`
	Object    api.Ref      `json:"object,omitzero"`
	Status    ChangeStatus `json:"status"`
	// Action is create, patch or delete. It is empty if there is nothing to write.
	Action string   `json:"action,omitempty"`
	Steps  []string `json:"steps,omitempty"`
	// Message is the context of the steps, or why there are none.
	Message string `json:"message,omitempty"`
	// Details are shown with --verbose.
	Details []string `json:"details,omitempty"`
	// Rollout is true if the change is expected to replace nodes.
	Rollout bool `json:"rollout,omitzero"`
	// UndoNote says how to undo the change, and Undo is the command.
	UndoNote string `json:"wayBack,omitempty"`
	Undo     string `json:"undo,omitempty"`
	Backup   string `json:"backup,omitempty"`
	// Remains is the blocker that is left, and Command is the next step to clear it.
	Remains string `json:"remains,omitempty"`
	Command string `json:"command,omitempty"`
	// Unknown is what could not be read, and may hide a blocker.
	Unknown string `json:"unknown,omitempty"`
	// Outcome is what was found when the object was read again.
	Outcome string `json:"outcome,omitempty"`
	Error   string `json:"error,omitempty"`

	// Sent is true if a write may have reached the server.
	Sent bool `json:"-"`
	// Restored names the object of a temporary change, once that has been undone.
	Restored string `json:"-"`
}

// Subject names the cluster, else the object.
func (c *Change) Subject() string {
	if c.Cluster != "" {
		return c.Namespace + "/" + c.Cluster
	}
	return cmp.Or(c.Object.Key(), SupervisorSubject)
}
