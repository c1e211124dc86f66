package draining

import (
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	schedulingcorev1 "k8s.io/component-helpers/scheduling/corev1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/inventory"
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
			"It is a warning. Pinniped's agents are left to pinniped-drain.",
		Remedy: "Remove the nodeName or narrow the toleration. " +
			"If the pods need no drain and have no volumes, label them cluster.x-k8s.io/drain=skip.",
		Source: "Cluster API's documentation of Machine deletion and MachineDrainRule",
	},
	Stage:       diagnose.Drain,
	Requires:    check.Needs(inventory.Workloads),
	Reads:       append(check.Needs(inventory.Machines), drain.Needs...),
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
		case schedulingcorev1.TolerationsTolerateTaint(logr.Discard(), template.Spec.Tolerations, &api.Cordon, false):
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
			Status: check.Warning, Reason: "PodReturnsToNode", Objects: append([]api.Ref{w.Ref()}, evicted...),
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

// evictedFromAny reports whether the drain of some node, or of the one that is named, would evict a pod.
func evictedFromAny(p *check.Pass, pod *api.Pod, node string) bool {
	rules, machines := drain.RulesOf(p.View), check.Get(p, inventory.Machines)
	if node != "" || len(machines) == 0 {
		machines = inventory.MachineList{machines.On(node)}
	}
	for _, m := range machines {
		if (m == nil || m.Drains()) && rules.Decide(pod, m).Behavior != drain.Skip {
			return true
		}
	}
	return false
}
