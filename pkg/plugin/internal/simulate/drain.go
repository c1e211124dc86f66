package simulate

import (
	"cmp"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/simulate/admission"
	"kubectl-vks/pkg/plugin/internal/simulate/eviction"
)

func (r *run) startDrain(ro *rollout) {
	n := ro.toDelete[0]
	ro.toDelete = ro.toDelete[1:]
	ro.draining = append(ro.draining, n)
	r.snapshot.Cordon(n.Node)
	r.record(NodeCordoned, n, nil)
}

// drain evicts what the API server lets it, or deletes a Node that has nothing left to evict. It returns false if it could do neither.
func (r *run) drain(ro *rollout, n *node) bool {
	evicted, refused := r.evictFrom(n)
	for _, p := range evicted {
		r.replace(p, true)
	}
	if len(evicted) == 0 && !refused {
		r.deleteNode(ro, n)
	}
	r.retry(nil)
	return len(evicted) > 0 || !refused
}

// evictFrom tries once to evict each pod of a Node.
func (r *run) evictFrom(n *node) (evicted []*pod, refused bool) {
	for _, p := range r.evictionOrder(n) {
		r.work++
		if p.OfNode() {
			continue
		}
		holder := r.holderOf(p)
		switch {
		// Without a guard it makes no difference whether a pod is evicted, or goes down with its Node.
		case (holder != nil || p.budget != nil) && !r.evicts(p, n):
		case holder != nil:
			refused = true
		default:
			r.unbind(p)
			r.record(PodEvicted, n, p)
			evicted = append(evicted, p)
		}
	}
	return evicted, refused
}

// evictionOrder is by name where that is known. It is not for a pod whose name is yet to be generated,
// for an older Cluster API, which evicts all pods at once, or under rules that give pods an order.
func (r *run) evictionOrder(n *node) []*pod {
	pods := shuffled(&r.choices, r.podsOn(n), r.isTroubled)
	drain := r.workloads.Drain
	givesOrder := func(rule *api.DrainRule) bool { return rule.Spec.Drain.Behavior == eviction.Evict }
	if drain.RulesUnsupported || slices.ContainsFunc(drain.RulesFor(n.machine), givesOrder) {
		return pods
	}
	// Only the pods of one budget compete.
	hasKnownName := func(p *pod) bool {
		return p.budget != nil && p.Name != "" && (!r.replaced[p.origin.ID] || p.Controller().Is(api.StatefulSets))
	}
	named := lists.Filter(pods, hasKnownName)
	slices.SortFunc(named, func(a, b *pod) int { return strings.Compare(a.Name, b.Name) })
	for i, p := range pods {
		if hasKnownName(p) {
			pods[i], named = named[0], named[1:]
		}
	}
	return pods
}

// holderOf returns the guard that refuses a pod's eviction at this moment, or nil. Admission comes before the budget.
func (r *run) holderOf(p *pod) *guard {
	if g := r.webhookRefusing(admission.Eviction, p); g != nil {
		return g
	}
	for _, g := range [...]*guard{p.refusal, p.budget} {
		if g != nil && g.refuses(r.states[p.ID].forEviction(), r.healthy[g.id]) && !r.ignored[g] {
			return g
		}
	}
	return nil
}

func (r *run) deleteNode(ro *rollout, n *node) {
	left := r.podsOn(n)
	for _, p := range left {
		r.unbind(p)
	}
	r.snapshot.RemoveNode(n.Node)
	ro.draining = slices.DeleteFunc(ro.draining, func(other *node) bool { return other == n })
	r.record(NodeDeleted, n, nil)
	for _, p := range left {
		if !p.OfNode() {
			r.replace(p, true)
		}
	}
}

// getPastStall records each guard that holds a drain. Then a drain times out if one can, or else those guards are ignored.
func (r *run) getPastStall(active []*rollout) {
	for _, ro := range active {
		for _, n := range ro.draining {
			if r.change.DrainTimeout(n.machine) > 0 {
				r.recordStalls(n, DrainTimeout)
				r.deleteNode(ro, n)
				r.retry(nil)
				return
			}
		}
	}
	for _, ro := range active {
		for _, n := range ro.draining {
			for _, g := range r.recordStalls(n, NoDoubt) {
				r.ignored[g] = true
			}
		}
	}
}

// recordStalls returns the guards that hold a Node's drain.
func (r *run) recordStalls(n *node, doubt Doubt) []*guard {
	var holding []*guard
	for _, held := range r.podsOn(n) {
		g := r.holderOf(held)
		if held.OfNode() || g == nil || slices.Contains(holding, g) || !r.evicts(held, n) {
			continue
		}
		stall := Stall{
			PDB: g.pdb, Hook: g.hook, Refusal: g.refusal, Machine: n.machine, Pod: held.origin.Pod.Pod, Failures: r.failuresOf(g),
		}
		stall.Doubt = cmp.Or(doubt, r.doubtAboutStall(g, stall.Failures))
		r.stalls[g] = stall
		r.record(DrainStalled, n, held)
		holding = append(holding, g)
	}
	return holding
}

// failuresOf explains each pod that a guard is short of.
func (r *run) failuresOf(g *guard) []Failure {
	var failures []Failure
	for _, p := range g.pods {
		switch {
		case p.OfNode():
			continue
		case !r.isReady(p):
			failures = append(failures, r.explain(p))
		case !slices.Contains(r.current(p).countedBy, g):
			failures = append(failures, r.explainNotSelected(p))
		default:
			continue
		}
		r.troubled[p.ID] = true
	}
	return failures
}

// doubtAboutStall returns what may let the drain go on.
func (r *run) doubtAboutStall(g *guard, failures []Failure) Doubt {
	switch {
	case g.refusal != "":
		return r.doubtAboutRefusal(g.refusal)
	case g.hook != nil && (g.hook.Down || g.hook.Conditional):
		return r.doubtAboutWebhook(g)
	}
	// A doubt counts only if the guard would let the pod go, once every pod in doubt was ready.
	doubt := NoDoubt
	healthy := r.healthy[g.id]
	for _, f := range failures {
		if f.Doubt != NoDoubt {
			doubt = cmp.Or(doubt, f.Doubt)
			healthy++
		}
	}
	if g.refuses(eviction.Ready, healthy) {
		return NoDoubt
	}
	return doubt
}
