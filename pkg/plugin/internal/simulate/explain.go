package simulate

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/change"
	"kubectl-vks/pkg/plugin/internal/simulate/scheduling"
)

// explain says why a pod has no Node at this moment of the run.
func (r *run) explain(p *pod) Failure {
	f := r.admit(p)
	f.Doubt = r.doubtAbout(p)
	if r.notAdmitted[p] {
		return f
	}

	f.Cause = NoWorkers
	for n, reason := range r.rejections(p) {
		if f.Reason == nil || reason.Compare(f.Reason) >= 0 {
			f.Cause, f.Reason = Unschedulable, reason
		}
		if reason.DependsOnPods() && r.mayPreempt(p, n) {
			f.Doubt = cmp.Or(f.Doubt, Preemption)
		}
	}

	goesByLabels := f.Reason == nil || f.Reason.Filter <= scheduling.TaintToleration || f.Reason.Filter == scheduling.PodTopologySpread
	if label, lost := r.lostLabel(p); lost && goesByLabels {
		f.Cause, f.Label = NodeLabelLost, label
	}
	return f
}

// rejections gives the Nodes that reject a pod. If even the final Nodes all do when they are empty, that is the deeper reason.
func (r *run) rejections(p *pod) iter.Seq2[*node, *scheduling.Reason] {
	nodes := r.final[r.outlook]
	filter := scheduling.FilterEmptyNode
	if fitsAny(p, nodes) {
		nodes = nil
		for _, n := range r.snapshot.Schedulable() {
			nodes = append(nodes, r.nodes[n.ID])
		}
		filter = r.snapshot.Filter
	}

	return func(yield func(*node, *scheduling.Reason) bool) {
		for _, n := range nodes {
			r.work++
			reason := filter(p.Pod, n.Node)
			if reason != nil && !isOrdinaryControlPlaneTaint(p, n, reason) && !yield(n, reason) {
				return
			}
		}
	}
}

// isOrdinaryControlPlaneTaint is true if a control plane Node rejects a pod that never asked to run there. That explains nothing.
func isOrdinaryControlPlaneTaint(p *pod, n *node, reason *scheduling.Reason) bool {
	isRole := func(t corev1.Taint) bool { return t.Key == change.ControlPlaneRole }
	return reason.Filter == scheduling.TaintToleration && slices.ContainsFunc(n.Spec.Taints, isRole) && len(p.SelectorLabels()) == 0
}

// lostLabel returns a label that a pod needs, and that the replacement of its Node does not get.
func (r *run) lostLabel(p *pod) (LostLabel, bool) {
	old := p.start
	// A pod that is Pending already had a Node like one of those that are left.
	if i := slices.IndexFunc(r.existing, func(n *node) bool { return n.outdated && p.MatchesNode(n.Node) }); old == nil && i >= 0 {
		old = r.existing[i]
	}
	if old == nil || !old.outdated || old.pool.Desired == 0 {
		return LostLabel{}, false
	}

	replacement := old.replacement[r.outlook]
	var keys []string
	if !p.MatchesNode(replacement.Node) {
		keys = slices.Clone(p.SelectorLabels())
	}
	for _, constraint := range p.Spec.Spread {
		if _, ok := replacement.Labels[constraint.TopologyKey]; !ok {
			keys = append(keys, constraint.TopologyKey)
		}
	}
	for _, key := range keys {
		before, had := old.Labels[key]
		if after, has := replacement.Labels[key]; had && (!has || after != before) {
			return LostLabel{Key: key, Value: before, Origin: replacement.template.Labels[key].Origin, Pool: old.pool.PoolSpec}, true
		}
	}
	return LostLabel{}, false
}

// doubtAbout returns what may give a pod a replacement, wherever the other pods are.
func (m *model) doubtAbout(p *pod) Doubt {
	cause := m.admit(p).Cause
	switch {
	case p.OfOperator():
		return Operator
	case cause == CreationFails:
		return MayRecover
	case cause != 0:
		return NoDoubt
	case cmp.Or(p.Spec.Scheduler, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName:
		return OtherScheduler
	}
	for _, pool := range m.pools {
		if !pool.CanAutoscale() {
			continue
		}
		// Of a pool without any Node, nothing tells which pods a new one would take.
		examples := slices.Concat(pool.kept, pool.newNodes(pool.outdated, optimistic))
		if len(examples) == 0 || fitsAny(p, examples) {
			return Autoscaler
		}
	}
	return NoDoubt
}

func (r *run) mayPreempt(p *pod, n *node) bool {
	hasLowerPriority := func(other *scheduling.Pod) bool { return other.Spec.Priority < p.Spec.Priority }
	return p.Spec.PreemptionPolicy != string(corev1.PreemptNever) && slices.ContainsFunc(r.snapshot.PodsOn(n.Node), hasLowerPriority)
}
