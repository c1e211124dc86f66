package report

import (
	"cmp"
	"fmt"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// Failed is the verdict of a fix that could not be carried out.
const Failed Verdict = "failed"

// Fix is the result of one of the fixes.
type Fix struct {
	Header
	Fix string `json:"fix"`
	// DryRun is "client" or "server" for a run that was not to write.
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

// ChangeStatus is what became of a Change.
type ChangeStatus string

// The statuses of a Change.
const (
	Unchanged    ChangeStatus = "unchanged"
	Pending      ChangeStatus = "pending"
	Changed      ChangeStatus = "changed"
	ChangeFailed ChangeStatus = "failed"
)

// Change is what a fix plans for one object, and what came of it.
type Change struct {
	Namespace string       `json:"namespace,omitempty"`
	Cluster   string       `json:"cluster,omitempty"`
	Object    api.Ref      `json:"object,omitzero"`
	Status    ChangeStatus `json:"status"`
	// Action is create, patch or delete. It is empty with nothing to write.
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
	// Remains is the blocker that is left, and Command the next step against it.
	Remains string `json:"remains,omitempty"`
	Command string `json:"command,omitempty"`
	// Unknown is what could not be read, and may hide a blocker.
	Unknown string `json:"unknown,omitempty"`
	// Outcome is what was seen on reading back.
	Outcome string `json:"outcome,omitempty"`
	Error   string `json:"error,omitempty"`

	// Sent is true if a write may have reached the server.
	Sent bool `json:"-"`
	// Restored names what a temporary change took, once it has been given back.
	Restored string `json:"-"`
}

// Subject names the cluster, else the object.
func (c *Change) Subject() string {
	if c.Cluster != "" {
		return c.Namespace + "/" + c.Cluster
	}
	return cmp.Or(c.Object.Key(), supervisorName)
}

// Plan lays out what the fix would write.
func (f *Fix) Plan(page *Page) {
	page.Heading(Bold, "Plan for Supervisor "+f.Supervisor)
	var reasons distinct
	idle := map[string][]string{}
	for _, c := range f.Results {
		if c.Action == "" && c.Remains == "" && c.Unknown == "" && c.Error == "" && len(c.Details) == 0 {
			reasons.add(c.Message)
			idle[c.Message] = append(idle[c.Message], c.Subject())
		} else if c.Error == "" {
			c.plan(page)
		}
	}
	for _, reason := range reasons.items {
		page.BlankLine()
		page.Heading(Bold, plain.ListOf(idle[reason], 4*shown)+": nothing to write")
		page.Text(2, reason)
	}
	for _, note := range f.LeftOut {
		page.BlankLine()
		page.Text(0, "Partial: "+note+".")
	}
	page.BlankLine()
}

func (c *Change) plan(page *Page) {
	page.BlankLine()
	switch {
	case c.Action == "":
		page.Heading(Bold, c.Subject()+": nothing to write")
	case c.Cluster == "":
		page.Heading(Bold, fmt.Sprintf("%s %s", c.Action, c.Object))
	default:
		page.Heading(Bold, fmt.Sprintf("%s: %s %s %s", c.Subject(), c.Action, c.Object.Kind, c.Object.Name))
	}
	if c.Message != "" {
		page.Text(2, c.Message)
	}
	for _, step := range c.Steps {
		page.Item(2, "- ", Normal, step)
	}
	for _, detail := range c.Details {
		page.Item(4, "| ", Faint, detail)
	}
	if c.Rollout {
		page.Item(2, "Rollout: ", Yellow, "expect the control plane's nodes to be replaced. That cannot be undone.")
	}
	if c.UndoNote != "" {
		page.Item(2, "Undo: ", Bold, c.UndoNote)
		page.Command(4, c.Undo)
	}
	c.remains(page)
}

func (c *Change) remains(page *Page) {
	if c.Remains != "" {
		page.Item(2, "Remains: ", Red, c.Remains)
		page.Command(4, c.Command)
	}
	if c.Unknown != "" {
		page.Item(2, "Unknown: ", Purple, c.Unknown)
	}
}

// Text lays out what came of the plan. Errors are for the caller to print.
func (f *Fix) Text(page *Page) {
	count := map[ChangeStatus]int{}
	blocked := 0
	for _, c := range f.Results {
		count[c.Status]++
		if c.Remains != "" {
			blocked++
		}
		if c.Status != Changed && c.Outcome == "" && c.Backup == "" {
			continue
		}
		page.BlankLine()
		page.Heading(Bold, c.Subject()+": "+string(c.Status))
		if c.Outcome != "" {
			page.Text(2, c.Outcome)
		}
		if c.Backup != "" {
			page.Text(2, "To undo it:")
			page.Command(4, c.Undo)
		}
		c.remains(page)
	}
	page.BlankLine()
	switch {
	case f.Cancelled:
		page.Item(0, "Cancelled. ", Yellow, f.aftermath())
	case f.Verdict == Failed && f.Interrupted:
		page.Item(0, "Interrupted. ", Red, f.aftermath())
	case f.Verdict == Failed:
		page.Item(0, "Failed. ", Red, f.aftermath())
	case f.DryRun == "server" && f.Pending:
		page.Text(0, "Dry run: the server accepts "+plain.Count(count[Pending], "change")+". Nothing was written.")
	case f.DryRun != "":
		page.Text(0, "Dry run: "+plain.Count(count[Pending], "change")+" pending. Nothing was written.")
	case blocked > 0:
		remain := plain.Pick(blocked, "the blocker remains", "blockers remain")
		page.Item(0, "Still blocked: ", Red, plain.Count(count[Changed], "object")+" changed, and "+remain+".")
	case f.Verdict == Incomplete:
		page.Item(0, "Incomplete: ", Purple, plain.Count(count[Changed], "object")+" changed, and a blocker may remain.")
	case count[Changed] > 0:
		page.Item(0, "Done: ", Green, plain.Count(count[Changed], "object")+" changed.")
	default:
		page.Item(0, "Done: ", Green, "nothing to change.")
	}
}

// aftermath says how a run that did not finish leaves things.
func (f *Fix) aftermath() string {
	var sentences []string
	changed, unsure := 0, 0
	for _, c := range f.Results {
		switch {
		case c.Restored != "":
			sentences = append(sentences, c.Restored+" was restored.")
		case c.Status == Changed:
			changed++
		case c.Sent:
			unsure++
		}
	}
	if changed > 0 {
		sentences = append(sentences, plain.Count(changed, "object")+" changed.")
	}
	if unsure > 0 {
		sentences = append(sentences, plain.Count(unsure, "object")+" may have changed.")
	}
	return cmp.Or(strings.Join(sentences, " "), "Nothing was changed.")
}
