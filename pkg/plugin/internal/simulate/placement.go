package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/simulate/scheduling"
)

func (r *run) podsOn(n *node) []*pod {
	bound := r.snapshot.PodsOn(n.Node)
	pods := make([]*pod, len(bound))
	for i, p := range bound {
		pods[i] = r.pods[p.ID]
	}
	return pods
}

func (r *run) bind(p *pod, n *node) {
	r.snapshot.Bind(p.Pod, n.Node)
	for _, b := range p.countedBy {
		r.healthy[b.id]++
	}
}

func (r *run) unbind(p *pod) {
	r.snapshot.Unbind(p.Pod)
	for _, b := range p.countedBy {
		r.healthy[b.id]--
	}
}

func (r *run) createReplacement(p *pod) {
	if r.admit(p).Cause == 0 {
		r.schedule(p)
		return
	}
	r.notAdmitted[p] = true
	r.record(PodNotCreated, nil, p)
	r.fail(p)
}

func (r *run) schedule(p *pod) {
	schedulable := r.snapshot.Schedulable()
	if r.bindToBest(p, schedulable) {
		return
	}
	r.record(PodUnschedulable, nil, p)

	fitsWhenEmpty := func(n *scheduling.Node) bool { return scheduling.FilterEmptyNode(p.Pod, n) == nil }
	if slices.ContainsFunc(schedulable, fitsWhenEmpty) || fitsAny(p, r.final[r.outlook]) {
		r.pending = append(r.pending, p)
		r.orderMatters = true
		return
	}
	r.fail(p)
}

func (r *run) fail(p *pod) {
	r.failed = append(r.failed, p)
	if slices.ContainsFunc(p.countedBy, func(b *budget) bool { return !b.mustStall }) {
		r.orderMatters = true
	}
}

// retryPending schedules the pods that wait. Of the Nodes, only one that was just added has more room than before.
func (r *run) retryPending(added *node) {
	for {
		before := len(r.pending)
		r.pending = slices.DeleteFunc(r.pending, func(p *pod) bool {
			r.work++
			if p.DependsOnOtherPods() {
				return r.bindToBest(p, r.snapshot.Schedulable())
			}
			return added != nil && r.bindToBest(p, []*scheduling.Node{added.Node})
		})
		if len(r.pending) == before {
			return
		}
		added = nil
	}
}

// scoredNodes is how many of the Nodes that fit a pod are compared.
const scoredNodes = 8

// bindToBest binds a pod to one of some Nodes, and returns false if it fits on none.
func (r *run) bindToBest(p *pod, nodes []*scheduling.Node) bool {
	// Cluster API steers pods to up-to-date Nodes, which are the last.
	first := len(nodes) - 1
	limit := scoredNodes
	if r.packing == 0 && len(nodes) > 0 {
		first = r.random.IntN(len(nodes))
		limit = 1
	}

	var best *node
	var lowestCost float64
	found := 0
	for i := 0; i < len(nodes) && found < limit; i++ {
		candidate := nodes[(first-i+len(nodes))%len(nodes)]
		r.work++
		if r.snapshot.Filter(p.Pod, candidate) != nil {
			continue
		}
		found++
		n := r.nodes[candidate.ID]
		if cost := r.cost(p, n); best == nil || cost < lowestCost {
			best, lowestCost = n, cost
		}
	}
	if best == nil {
		return false
	}
	r.bind(p, best)
	r.record(PodScheduled, best, p)
	return true
}

func (r *run) cost(p *pod, n *node) float64 {
	// Cluster API gives outdated Nodes a PreferNoSchedule taint, which outweighs how full they are.
	const outdatedPenalty = 10
	cost := r.packing*r.snapshot.Utilization(p.Pod, n.Node) + r.random.Float64()/10
	if n.outdated {
		cost += outdatedPenalty
	}
	return cost
}

// unhealthyDespiteRoom reports whether a pod is unhealthy at the start, for another reason than that no Node has room for it.
func (r *run) unhealthyDespiteRoom(p *pod) bool {
	if p.start != nil {
		return !p.Healthy()
	}
	unschedulable := p.Status.Conditions.Get(string(corev1.PodScheduled)).Reason == corev1.PodReasonUnschedulable
	return p.toBeCreated || !unschedulable || r.snapshot.NodeOf(p.Pod) != nil || len(p.Claims()) > 0
}

// losses returns the pods that were running before the rollout, and that it has left without a replacement.
func (r *run) losses() []*pod {
	// A replica that was Pending before may have taken another's place, which is no loss.
	gained := map[scheduling.Equivalence]int{}
	for _, p := range r.pods {
		if p.start == nil && r.snapshot.NodeOf(p.Pod) != nil {
			gained[p.Equivalence()]++
		}
	}

	var lost []*pod
	for _, p := range slices.Concat(r.failed, r.pending) {
		r.troubled[p.ID] = true
		switch {
		// A Job's pod may have finished by then. Whatever set a nodeName usually sets it again, as Pinniped does.
		case p.start == nil, p.Controller().Kind == "Job", r.admit(p).Cause == NodeName:
		case gained[p.Equivalence()] > 0:
			gained[p.Equivalence()]--
		default:
			lost = append(lost, p)
		}
	}
	return lost
}
