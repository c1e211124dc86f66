package draining

import (
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/change"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/simulate/eviction"
	"kubectl-vks/pkg/plugin/internal/simulate/scheduling"
)

// PinnedPod is the check pinned-pod.
var PinnedPod = &check.Check{
	ID:      "pinned-pod",
	Summary: "A workload's pods can come back to a node that is being drained",
	Doc: check.Doc{
		Cause: "This is the Pinniped loop in general. A pod whose template names a node, or tolerates a cordon, can be recreated on " +
			"the node that it was just evicted from, so the drain never ends.",
		Evidence: "Deployments, StatefulSets and ReplicaSets of their own whose template sets nodeName or tolerates " +
			"node.kubernetes.io/unschedulable, and that no drain rule or label skips. " +
			"It is a risk. Pinniped's agents are left to pinniped-drain.",
		Remedy: "Remove the nodeName or narrow the toleration. " +
			"If the pods need no drain and have no volumes, label them cluster.x-k8s.io/drain=skip.",
		Source: "Cluster API's documentation of Machine deletion and MachineDrainRule",
	},
	Stage:       diagnose.Drain,
	Requires:    check.Needs(inventory.Workloads),
	Reads:       append(check.Needs(inventory.Machines, change.Planned), drain.Needs...),
	Skip:        noDrainRules,
	Run:         findPinnedPods,
	PassMessage: "No workload would put its pods back on a drained node.",
}

func findPinnedPods(p *check.Pass) []check.Finding {
	var findings []check.Finding
	draining := check.Get(p, inventory.Machines).Where((*inventory.Machine).Draining)
	for _, w := range check.Get(p, inventory.Workloads) {
		template := w.Spec.Template
		pod := &api.Pod{Header: api.Header{Meta: api.Meta{Namespace: w.Namespace, Labels: template.Metadata.Labels}}}
		if w.Replicas() == 0 || w.Deleting() || w.Controller().Kind == api.Deployments.Name || pod.HasLabel(drain.AgentLabel) {
			continue
		}
		var how string
		switch {
		case template.Spec.NodeName != "":
			how = "names node " + template.Spec.NodeName
		case scheduling.ToleratesCordon(&template.Spec):
			how = "tolerates a cordon"
		default:
			continue
		}
		if !evictedFromAny(p, pod, template.Spec.NodeName) {
			continue
		}
		evicted := blockingPods(draining, func(b drain.BlockingPod) bool {
			// A budget that refuses an eviction keeps the pod from ever leaving.
			return b.Namespace == w.Namespace && strings.HasPrefix(b.Name, w.Name+"-") && b.Evicted()
		})
		f := check.Finding{
			Status: check.Warning, Risk: true, Reason: "PodReturnsToNode", Objects: append([]api.Ref{w.Ref()}, evicted...),
			Message: fmt.Sprintf("The template of %s %s, so an evicted pod can come back to the node that is being drained.", w.Ref(), how),
			Remedy: "Remove the nodeName or narrow the toleration. " +
				"Or, if its pods have no volumes, label them cluster.x-k8s.io/drain=skip.", ManagedBy: w.ManagedBy(),
			Command: p.Inside.On("edit", w.Ref()),
		}
		if p.HoldsStalledRollout(f) {
			f.Status = check.Blocker
		}
		findings = append(findings, f)
	}
	return findings
}

// evictedFromAny reports whether a pod would be evicted by any drain of the change, or by that of the Node that it names.
func evictedFromAny(p *check.Pass, pod *api.Pod, node string) bool {
	planned, machines := check.Get(p, change.Planned), check.Get(p, inventory.Machines)
	if node != "" || len(machines) == 0 {
		machines = inventory.MachineList{machines.On(node)}
	}
	rules := drain.RulesOf(p.View)
	return slices.ContainsFunc(machines, func(m *inventory.Machine) bool {
		return (m == nil || planned.MayDelete(m)) && rules.Decide(pod, m).Behavior != eviction.Skip
	})
}
