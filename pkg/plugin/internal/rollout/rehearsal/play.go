package rehearsal

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// play is one rollout.
type play struct {
	layout
	outlook outlook
	random  *rand.Rand
	// troubled is +1 to leave the pods that earlier plays had trouble with for last, -1 to begin with them, or 0.
	troubled int
	// packing is +1 to put a pod on the emptiest node, -1 on the fullest, or 0 on any.
	packing float64

	// waiting pods have no node yet, and gone ones never will.
	waiting, gone []*pod
	refused       map[*pod]bool
	// stalls are gone past by lifting their budgets, so that one play finds them all.
	stalls map[*budget]Stall
	lifted map[*budget]bool
	// close is true if a pod had to wait, so that another play may well end otherwise.
	close bool
	work  int
}

// candidates is how many of the nodes that fit a pod are scored.
const candidates = 8

func newPlay(c *cluster, o outlook, seed uint64) *play {
	return &play{
		layout: newLayout(c), outlook: o, random: rand.New(rand.NewPCG(seed, 0)),
		troubled: []int{0, +1, -1}[seed%3], packing: []float64{+1, 0, +1, -1}[seed%4],
		stalls: map[*budget]Stall{}, lifted: map[*budget]bool{}, refused: map[*pod]bool{},
	}
}

// run returns false if it gave up.
func (p *play) run() bool {
	queue := p.begin()
	var rolling []*roll
	for len(queue)+len(rolling) > 0 && p.work < workForOnePlay {
		// The control plane goes first, and alone.
		for len(queue) > 0 && (len(rolling) == 0 || (len(rolling) < p.concurrency() && !rolling[0].ControlPlane)) {
			rolling, queue = append(rolling, queue[0]), queue[1:]
		}
		if !p.step(rolling) {
			p.stall(rolling)
		}
		rolling = slices.DeleteFunc(rolling, (*roll).done)
	}
	return p.work < workForOnePlay
}

// concurrency is how many pools roll at a time.
func (p *play) concurrency() int {
	cluster := input.Partial(p.view, inventory.ClusterDetails)
	n, _ := strconv.Atoi(cluster.Annotations[clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation])
	return max(n, 1)
}

// roll is a pool's part in a play.
type roll struct {
	*pool
	// old are in the order in which they will go, and unmade in that in which they will come.
	old, unmade, draining []*node
	made                  int
}

func (r *roll) done() bool { return len(r.old)+len(r.unmade)+len(r.draining) == 0 }

func (p *play) begin() []*roll {
	for _, n := range p.present {
		p.join(n)
	}
	p.work += len(p.pods)
	var rolls []*roll
	for _, pool := range p.pools {
		order := ordered(p, pool.outdated, func(n *node) bool { return slices.ContainsFunc(n.pods, isTroubled) })
		slices.SortStableFunc(order, func(a, b *node) int { return rank(b.machine.Deleting()) - rank(a.machine.Deleting()) })
		r := &roll{pool: pool, old: order, unmade: pool.successors(order, p.outlook), made: len(pool.upToDate)}
		for len(r.old) > 0 && r.old[0].machine.Deleting() {
			p.startDrain(r)
		}
		rolls = append(rolls, r)
	}
	for _, pod := range p.pods {
		switch {
		case pod.unborn:
			p.replace(pod)
		case pod.home == nil:
			p.schedule(pod)
		}
	}
	for _, b := range p.budgets {
		b.relievable = p.healthy[b.id] <= b.desired && !slices.ContainsFunc(b.pods, p.otherwiseUnhealthy)
	}
	return slices.DeleteFunc(rolls, (*roll).done)
}

// otherwiseUnhealthy reports whether a pod is unhealthy today, for another reason than that no node fits it.
func (p *play) otherwiseUnhealthy(pod *pod) bool {
	if pod.home != nil {
		return !pod.Healthy()
	}
	unschedulable := pod.Status.Conditions.Get(string(corev1.PodScheduled)).Reason == corev1.PodReasonUnschedulable
	return pod.unborn || !unschedulable || p.host[pod.id] != nil || len(pod.Claims()) > 0
}

func isTroubled(p *pod) bool { return p.troubled }

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

// ordered shuffles items, but for the troubled ones.
func ordered[T any](p *play, items []T, troubled func(T) bool) []T {
	items = slices.Clone(items)
	p.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	if p.troubled != 0 {
		slices.SortStableFunc(items, func(a, b T) int { return p.troubled * (rank(troubled(a)) - rank(troubled(b))) })
	}
	return items
}

// step does one of the things that can happen next, and returns false if none can.
func (p *play) step(rolling []*roll) bool {
	p.work++
	var moves []func() bool
	for _, r := range rolling {
		surge, unavailable := r.Limits()
		for len(r.old) > 0 && (len(r.old)+r.made > r.Desired-unavailable || len(r.unmade)+len(r.draining) == 0) {
			p.startDrain(r)
		}
		// A Machine that is being deleted still counts against the surge.
		if len(r.unmade) > 0 && len(r.old)+len(r.draining)+r.made < r.Desired+surge {
			moves = append(moves, func() bool { return p.addNode(r) })
		}
		for _, n := range r.draining {
			moves = append(moves, func() bool { return p.drain(r, n) })
		}
	}
	return slices.ContainsFunc(p.random.Perm(len(moves)), func(i int) bool { return moves[i]() })
}

func (p *play) startDrain(r *roll) {
	p.cordon(r.old[0])
	r.draining, r.old = append(r.draining, r.old[0]), r.old[1:]
}

func (p *play) addNode(r *roll) bool {
	n := r.unmade[0]
	r.unmade, r.made = r.unmade[1:], r.made+1
	p.join(n)
	p.retry(n)
	return true
}

// drain evicts what the API server lets it, or removes a node that has nothing left to evict.
func (p *play) drain(r *roll, n *node) bool {
	var evicted []*pod
	held := false
	for _, pod := range ordered(p, p.hosted[n.id], isTroubled) {
		p.work++
		switch {
		case pod.OfNode(), pod.budget != nil && !p.evicts(pod, n):
		case p.holds(pod):
			held = true
		default:
			p.unbind(pod)
			evicted = append(evicted, pod)
		}
	}
	for _, pod := range evicted {
		p.replace(pod)
	}
	if len(evicted) == 0 && !held {
		p.removeNode(r, n)
	}
	p.retry(nil)
	return len(evicted) > 0 || !held
}

func (p *play) holds(pod *pod) bool {
	b := pod.budget
	return b != nil && p.healthy[b.id] <= b.desired && !p.lifted[b]
}

func (p *play) removeNode(r *roll, n *node) {
	left := slices.Clone(p.hosted[n.id])
	for _, pod := range left {
		p.unbind(pod)
	}
	p.countNode(n, -1)
	r.draining = slices.DeleteFunc(r.draining, func(other *node) bool { return other == n })
	for _, pod := range left {
		if !pod.OfNode() {
			p.replace(pod)
		}
	}
}

// stall notes each budget that holds a drain, and gets past it.
func (p *play) stall(rolling []*roll) {
	for _, r := range rolling {
		if i := slices.IndexFunc(r.draining, func(n *node) bool { return n.machine.DrainTimeout > 0 }); i >= 0 {
			p.noteStalls(r.draining[i], DrainTimeout)
			p.removeNode(r, r.draining[i])
			p.retry(nil)
			return
		}
	}
	for _, r := range rolling {
		for _, n := range r.draining {
			for _, b := range p.noteStalls(n, NoDoubt) {
				p.lifted[b] = true
			}
		}
	}
}

func (p *play) noteStalls(n *node, doubt Doubt) []*budget {
	var holding []*budget
	for _, held := range p.hosted[n.id] {
		if held.OfNode() || !p.holds(held) || slices.Contains(holding, held.budget) || !p.evicts(held, n) {
			continue
		}
		s := Stall{Budget: held.budget.PodDisruptionBudget, Machine: n.machine, Held: held.Pod, Doubt: doubt}
		for _, pod := range held.budget.pods {
			if p.host[pod.id] == nil && !pod.OfNode() {
				absence := p.explain(pod)
				pod.troubled, s.Absent, s.Doubt = true, append(s.Absent, absence), cmp.Or(s.Doubt, absence.Doubt)
			}
		}
		p.stalls[held.budget], holding = s, append(holding, held.budget)
	}
	return holding
}

// replace makes the pod's replacement, if that is admitted.
func (p *play) replace(pod *pod) {
	if p.admission(pod).Cause != 0 {
		p.refused[pod] = true
		p.giveUp(pod)
		return
	}
	p.schedule(pod)
}

func (p *play) schedule(pod *pod) {
	switch {
	case p.bindToAny(pod, p.open):
	case p.fitsAny(pod, p.open) || p.fitsAny(pod, p.final[p.outlook]):
		p.waiting, p.close = append(p.waiting, pod), true
	default:
		p.giveUp(pod)
	}
}

func (p *play) giveUp(pod *pod) {
	p.gone = append(p.gone, pod)
	p.close = p.close || slices.ContainsFunc(pod.budgets, func(b *budget) bool { return !b.doomed })
}

// retry schedules the pods that wait. Only a node that was just added has more room than before.
func (p *play) retry(added *node) {
	for before := -1; before != len(p.waiting); added = nil {
		before = len(p.waiting)
		p.waiting = slices.DeleteFunc(p.waiting, func(pod *pod) bool {
			p.work++
			if len(pod.matches)+len(pod.affinity)+len(pod.anti)+len(pod.spread) > 0 {
				return p.bindToAny(pod, p.open)
			}
			return added != nil && p.bindToAny(pod, []*node{added})
		})
	}
}

func (p *play) bindToAny(pod *pod, nodes []*node) bool {
	// Cluster API steers pods to up-to-date nodes, which are the last.
	start := len(nodes) - 1
	if p.packing == 0 && len(nodes) > 0 {
		start = p.random.IntN(len(nodes))
	}
	var best *node
	var least float64
	for i, found := 0, 0; i < len(nodes) && found < candidates; i++ {
		n := nodes[(start-i+len(nodes))%len(nodes)]
		if p.work++; p.filter(pod, n) != 0 {
			continue
		}
		if found++; p.packing == 0 {
			best = n
			break
		}
		if cost := p.packing*p.load(pod, n) + 10*float64(rank(n.outdated)) + p.random.Float64()/10; best == nil || cost < least {
			best, least = n, cost
		}
	}
	if best != nil {
		p.bind(pod, best)
	}
	return best != nil
}

// losses returns the pods that ran before the play, and that it has left without a replacement.
func (p *play) losses() []*pod {
	// A replica that is Pending today may have taken another's place.
	swapped := map[*template]int{}
	for _, pod := range p.pods {
		if pod.home == nil && p.host[pod.id] != nil {
			swapped[pod.template]++
		}
	}
	return slices.DeleteFunc(slices.Concat(p.gone, p.waiting), func(pod *pod) bool {
		pod.troubled = true
		// Every drain ends a pod that has no controller, and a Job's may have ended by then.
		if cause := p.admission(pod).Cause; pod.home == nil || cause == NoController || cause == NodeName ||
			pod.Controller().Kind == "Job" {
			return true
		}
		swapped[pod.template]--
		return swapped[pod.template] >= 0
	})
}
