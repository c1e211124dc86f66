package diagnose

import (
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// describer builds a node with its Wait, and the nodes of the objects that lead to the reason for it.
type describer struct {
	*Wait
	input.Clock
	view                 *input.View
	supervisor, workload command.Destination
	// top is the node that is described, and last the deepest one below it so far.
	top, last *Node
}

func describe(v *input.View, stage Stage, obj api.Ref) *describer {
	n := &Node{Stage: stage, Object: obj, Wait: &Wait{Objects: []api.Ref{obj}}}
	d := &describer{Wait: n.Wait, Clock: v.Clock(), view: v, top: n, last: n}
	d.supervisor, d.workload = v.Destinations()
	d.Command = d.supervisor.On("describe", obj)
	return d
}

// say adds a sentence to the message.
func (d *describer) say(sentence string) {
	d.Message = strings.TrimSpace(d.Message + " " + sentence)
}

// follow goes one object deeper.
func (d *describer) follow(obj api.Ref, state string) {
	d.last = d.last.add(observed, obj)
	d.last.State = state
}

// suspect lets the findings of some stages explain the deepest object, if the wait has lasted for too long.
func (d *describer) suspect(stages ...Stage) {
	if d.Stuck {
		d.last.addStages(stages...)
	}
}

// notRead says how far the diagnosis got, if the next objects could not be read.
func (d *describer) notRead(last api.Ref, what string, gap *input.Gap) {
	if gap == nil || gap.Effect() == input.Absent {
		return
	}
	text := what + " could not be read"
	switch gap.Reason {
	case string(snapshot.Forbidden):
		text += " with these credentials"
	case string(snapshot.Missing), string(snapshot.AssumedEmpty):
		text += " from these files"
	case input.NoWorkload:
		text += " because of --no-workload"
	}
	d.say(text + ", so the diagnosis stops here.")
	n := d.last.add(observed, last)
	n.Source, n.State = report.NotRead, text
}

func (d *describer) snapshotCommand() string {
	cluster := d.view.Cluster()
	return d.supervisor.Kubectl("vks", "snapshot", cluster.Name, "--output-dir", cluster.Name+"-snapshot", "-n", cluster.Namespace)
}

// finish returns the described node.
func (d *describer) finish() *Node {
	d.top.Overdue = d.Stuck && !d.Transient
	return d.top
}
