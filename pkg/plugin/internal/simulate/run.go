package simulate

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"kubectl-vks/pkg/plugin/internal/simulate/scheduling"
)

// run is one rollout, in one order.
type run struct {
	*model
	choices
	snapshot *scheduling.Snapshot

	// healthy counts the pods of each budget that have a Node. A pod is assumed to become healthy once it has one.
	healthy []int
	// pending pods wait for a Node, and failed ones will never have one.
	pending, failed []*pod
	// notAdmitted are the failed pods that did not get as far as the scheduler.
	notAdmitted map[*pod]bool
	// stalls has the first stall at each budget. A budget is then ignored, so that one run finds them all.
	stalls  map[*budget]Stall
	ignored map[*budget]bool
	// waitsForNode are the budgets that allow nothing at the start, only because some of their pods fit on no Node.
	waitsForNode []*budget

	// timeline is recorded only if it is not nil.
	timeline []Event
	// orderMatters is true if a pod had to wait, so that another run may well end otherwise.
	orderMatters bool
	// work counts the Nodes tried and the pods moved. A limit on time would give different answers on different machines.
	work int
}

// choices are what a run decides where Cluster API and the scheduler cannot be foreseen.
type choices struct {
	outlook outlook
	random  *rand.Rand
	// troubled are the pods that earlier runs left without a Node, by ID.
	troubled []bool
	// troubledOrder is +1 to move those last, -1 to move them first, or 0.
	troubledOrder int
	// packing is +1 to put a pod on the emptiest Node, -1 on the fullest, or 0 on any.
	packing float64
}

func (m *model) newRun(o outlook, seed int, troubled []bool) *run {
	return &run{
		model: m,
		choices: choices{
			outlook:       o,
			random:        rand.New(rand.NewPCG(uint64(seed), 0)),
			troubled:      troubled,
			troubledOrder: []int{0, +1, -1}[seed%3],
			packing:       []float64{+1, 0, +1, -1}[seed%4],
		},
		snapshot:    m.cluster.NewSnapshot(),
		healthy:     make([]int, len(m.budgets)),
		notAdmitted: map[*pod]bool{},
		stalls:      map[*budget]Stall{},
		ignored:     map[*budget]bool{},
	}
}

// rollout is the state of one pool in a run.
type rollout struct {
	*pool
	// toDelete and toCreate are in order.
	toDelete, toCreate []*node
	draining           []*node
	// upToDate counts the Nodes that exist and stay.
	upToDate int
}

func (ro *rollout) done() bool { return len(ro.toDelete)+len(ro.toCreate)+len(ro.draining) == 0 }

// mayDelete reports whether maxUnavailable lets another drain start.
func (ro *rollout) mayDelete() bool {
	available := len(ro.toDelete) + ro.upToDate
	nothingElseToDo := len(ro.toCreate)+len(ro.draining) == 0
	return len(ro.toDelete) > 0 && (available > ro.Desired-ro.Strategy.MaxUnavailable || nothingElseToDo)
}

// mayCreate reports whether maxSurge lets another Node be created. One that is being drained still counts.
func (ro *rollout) mayCreate() bool {
	return len(ro.toCreate) > 0 && len(ro.toDelete)+len(ro.draining)+ro.upToDate < ro.Desired+ro.Strategy.MaxSurge
}

// finish runs the rollout to its end. It returns false if that takes too much work.
func (r *run) finish() bool {
	queue := r.start()
	var active []*rollout
	for len(queue)+len(active) > 0 && r.work < maxWorkPerRun {
		// The control plane goes first, and alone.
		for len(queue) > 0 && (len(active) == 0 || (len(active) < r.change.Concurrency && !active[0].ControlPlane)) {
			active = append(active, queue[0])
			queue = queue[1:]
		}
		if !r.step(active) {
			r.getPastStall(active)
		}
		active = slices.DeleteFunc(active, (*rollout).done)
	}
	return r.work < maxWorkPerRun
}

// start sets up the cluster as it is now, and returns the pools that have something to do.
func (r *run) start() []*rollout {
	for _, n := range r.existing {
		r.join(n)
	}
	r.work += len(r.pods)

	var rollouts []*rollout
	for _, p := range r.pools {
		ro := r.planRollout(p)
		for len(ro.toDelete) > 0 && ro.toDelete[0].machine.Deleting() {
			r.startDrain(ro)
		}
		rollouts = append(rollouts, ro)
	}

	for _, p := range r.pods {
		if p.toBeCreated {
			r.createReplacement(p)
		} else if p.start == nil {
			r.schedule(p)
		}
	}
	for _, b := range r.budgets {
		if b.refuses(r.healthy[b.id]) && !slices.ContainsFunc(b.pods, r.unhealthyDespiteRoom) {
			r.waitsForNode = append(r.waitsForNode, b)
		}
	}
	return slices.DeleteFunc(rollouts, (*rollout).done)
}

func (r *run) planRollout(p *pool) *rollout {
	hasTroubledPod := func(n *node) bool { return slices.ContainsFunc(n.pods, r.isTroubled) }
	outdated := shuffled(&r.choices, p.outdated, hasTroubledPod)
	slices.SortStableFunc(outdated, func(a, b *node) int { return compareBools(b.machine.Deleting(), a.machine.Deleting()) })
	ro := &rollout{pool: p, toDelete: outdated, toCreate: p.newNodes(outdated, r.outlook), upToDate: len(p.kept)}

	if surplus := min(p.ScaleDown, len(p.kept)-p.Desired); surplus > 0 {
		ro.toDelete = append(ro.toDelete, shuffled(&r.choices, p.kept, hasTroubledPod)[:surplus]...)
		ro.upToDate -= surplus
		r.orderMatters = true
	}
	return ro
}

// step does one of the things that can happen next, and returns false if none can.
func (r *run) step(active []*rollout) bool {
	r.work++
	var moves []func() bool
	for _, ro := range active {
		for ro.mayDelete() {
			r.startDrain(ro)
		}
		if ro.mayCreate() {
			moves = append(moves, func() bool { return r.createNode(ro) })
		}
		for _, n := range ro.draining {
			moves = append(moves, func() bool { return r.drain(ro, n) })
		}
	}
	for _, i := range r.random.Perm(len(moves)) {
		if moves[i]() {
			return true
		}
	}
	return false
}

func (r *run) join(n *node) {
	r.snapshot.AddNode(n.Node)
	for _, p := range n.pods {
		r.bind(p, n)
	}
}

func (r *run) createNode(ro *rollout) bool {
	n := ro.toCreate[0]
	ro.toCreate = ro.toCreate[1:]
	ro.upToDate++
	r.join(n)
	r.record(NodeAdded, n, nil)
	r.retryPending(n)
	return true
}

func (r *run) startDrain(ro *rollout) {
	n := ro.toDelete[0]
	ro.toDelete = ro.toDelete[1:]
	ro.draining = append(ro.draining, n)
	r.snapshot.Cordon(n.Node)
	r.record(NodeCordoned, n, nil)
}

// drain evicts what the API server lets it, or deletes a Node that has nothing left to evict. It returns false if it could do neither.
func (r *run) drain(ro *rollout, n *node) bool {
	var evicted []*pod
	refused := false
	for _, p := range shuffled(&r.choices, r.podsOn(n), r.isTroubled) {
		r.work++
		switch {
		// Without a budget it makes no difference whether a pod is evicted, or goes down with its Node.
		case p.OfNode(), p.budget != nil && !r.evicts(p, n):
		case r.evictionRefused(p):
			refused = true
		default:
			r.unbind(p)
			r.record(PodEvicted, n, p)
			evicted = append(evicted, p)
		}
	}
	for _, p := range evicted {
		r.createReplacement(p)
	}
	if len(evicted) == 0 && !refused {
		r.deleteNode(ro, n)
	}
	r.retryPending(nil)
	return len(evicted) > 0 || !refused
}

func (r *run) evictionRefused(p *pod) bool {
	return p.budget != nil && p.budget.refuses(r.healthy[p.budget.id]) && !r.ignored[p.budget]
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
			r.createReplacement(p)
		}
	}
}

// getPastStall records each budget that holds a drain. Then a drain times out if one can, or else those budgets are ignored.
func (r *run) getPastStall(active []*rollout) {
	for _, ro := range active {
		for _, n := range ro.draining {
			if r.change.DrainTimeout(n.machine) > 0 {
				r.recordStalls(n, DrainTimeout)
				r.deleteNode(ro, n)
				r.retryPending(nil)
				return
			}
		}
	}
	for _, ro := range active {
		for _, n := range ro.draining {
			for _, b := range r.recordStalls(n, NoDoubt) {
				r.ignored[b] = true
			}
		}
	}
}

// recordStalls returns the budgets that hold a Node's drain.
func (r *run) recordStalls(n *node, doubt Doubt) []*budget {
	var holding []*budget
	for _, held := range r.podsOn(n) {
		if held.OfNode() || !r.evictionRefused(held) || slices.Contains(holding, held.budget) || !r.evicts(held, n) {
			continue
		}
		stall := Stall{PDB: held.budget.pdb, Machine: n.machine, Pod: held.Pod.Pod, Doubt: doubt}
		for _, p := range held.budget.pods {
			if r.snapshot.NodeOf(p.Pod) == nil && !p.OfNode() {
				failure := r.explain(p)
				stall.Failures = append(stall.Failures, failure)
				stall.Doubt = cmp.Or(stall.Doubt, failure.Doubt)
				r.troubled[p.ID] = true
			}
		}
		r.stalls[held.budget] = stall
		r.record(DrainStalled, n, held)
		holding = append(holding, held.budget)
	}
	return holding
}

func (r *run) record(t EventType, n *node, p *pod) {
	if r.timeline == nil {
		return
	}
	event := Event{Type: t}
	if n != nil {
		event.Node = n.Name
	}
	if p != nil {
		event.Pod = p.Pod.Pod
	}
	r.timeline = append(r.timeline, event)
}

func (c *choices) isTroubled(p *pod) bool { return c.troubled[p.ID] }

// shuffled returns items in a random order. Some runs put the troubled ones first or last, to find the best and worst case sooner.
func shuffled[T any](c *choices, items []T, troubled func(T) bool) []T {
	items = slices.Clone(items)
	c.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	if c.troubledOrder != 0 {
		slices.SortStableFunc(items, func(a, b T) int { return c.troubledOrder * compareBools(troubled(a), troubled(b)) })
	}
	return items
}

// compareBools puts false before true.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return +1
}
