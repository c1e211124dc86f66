// Package rehearsal plays a rollout in memory: it adds a node, drains an old one, and
// admits and places each evicted pod's replacement, until the rollout ends or cannot go on.
//
// Cluster API's order of nodes and the scheduler's choices cannot be foreseen, so
// the rollout is played many times over, from fixed seeds.
package rehearsal

import (
	"cmp"
	"maps"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

// Requires are the inputs without which there is nothing to play.
var Requires = input.Needs{
	inventory.PodSpecs, inventory.Nodes, inventory.PodDisruptionBudgets, inventory.Spec, inventory.Machines, inventory.PoolDetails,
}

// Reads are those that only some pods call for. What is unread is taken to be in no pod's way.
var Reads = append(input.Needs{
	inventory.ClusterDetails, inventory.Controllers, inventory.ServiceAccounts, inventory.PriorityClasses, inventory.RuntimeClasses,
	inventory.Claims, inventory.PersistentVolumes, inventory.VMSizes, inventory.CompletePods,
}, drain.Needs...)

// Outcome is what the plays have in common.
type Outcome struct {
	Stalls []Stall
	// Losses are the pods that are left without a replacement, though no drain stops for them.
	Losses []Loss
	// Relieved are the budgets that allow nothing today, only for want of a node that the rollout brings.
	Relieved []*api.PodDisruptionBudget
	// TooLarge is true if not even one play could be finished.
	TooLarge bool
	// Unsized is a proposed VM class that was played as the present one, as it states no hardware.
	Unsized string
}

// Stall is a drain that a budget stops.
type Stall struct {
	Budget *api.PodDisruptionBudget
	// Machine is where it stops in one of the plays, and Held the pod that cannot leave.
	Machine *inventory.Machine
	Held    *api.Pod
	// Absent are the budget's pods that have not come back by then.
	Absent []Absence
	// Doubt is NoDoubt if the rollout is sure to stall.
	Doubt Doubt
}

// Loss is a pod that has no replacement when the rollout ends.
type Loss struct {
	Absence
	// Always is false if that is so in only some of the plays.
	Always bool
}

// Doubt is why a stall is not certain.
type Doubt int

// The doubts.
const (
	NoDoubt Doubt = iota
	Order
	Autoscaler
	Preemption
	DrainTimeout
	Operator
	OtherScheduler
	// UnknownOrigin is a label or a taint that new nodes may or may not get.
	UnknownOrigin
	// MayPass is a failure that is seen today, and need not last.
	MayPass
)

// The plays end when the answer is clear, or when their work, counted in nodes tried
// and pods moved, passes a limit. Time would give different answers on different machines.
var (
	ifNoPodWaits = effort{plays: 16, work: 300_000}
	ifPodsWait   = effort{plays: 200, work: 800_000}
	// ifAllStall leaves room for the playsForCertainty.
	ifAllStall = effort{plays: 200, work: 3_000_000}
)

type effort struct{ plays, work int }

const (
	playsForCertainty = 64
	workForOnePlay    = 150_000_000
)

// Rehearse plays the upgrade to a release, which may be zero.
func Rehearse(v *input.View, to release.Version) Outcome {
	c := newCluster(v, to)
	tallies := []*tally{c.rehearse(hoped)}
	if c.outlookMatters() {
		tallies = append(tallies, c.rehearse(feared))
	}
	return c.conclude(tallies)
}

// tally sums up the plays of one outlook.
type tally struct {
	plays int
	// sure counts the plays with a stall that nothing gets round.
	sure   int
	stalls map[*budget]*seen[Stall]
	losses map[*pod]*seen[Absence]
}

// seen is the first of its kind, and how many plays had one.
type seen[T any] struct {
	first       T
	plays, sure int
}

func note[K comparable, T any](all map[K]*seen[T], key K, item T) *seen[T] {
	if all[key] == nil {
		all[key] = &seen[T]{first: item}
	}
	all[key].plays++
	return all[key]
}

func (c *cluster) rehearse(o outlook) *tally {
	t := &tally{stalls: map[*budget]*seen[Stall]{}, losses: map[*pod]*seen[Absence]{}}
	work, anyClose := 0, false
	for limit := ifNoPodWaits; t.plays < limit.plays && work < limit.work; {
		p := newPlay(c, o, uint64(t.plays))
		if !p.run() {
			break
		}
		t.add(p)
		work, anyClose = work+p.work, anyClose || p.close
		switch {
		case anyClose && t.sure == t.plays && work/t.plays*playsForCertainty < ifAllStall.work:
			limit = ifAllStall
		case anyClose:
			limit = ifPodsWait
		}
	}
	return t
}

func (t *tally) add(p *play) {
	t.plays++
	sure := false
	for b, stall := range p.stalls {
		s := note(t.stalls, b, stall)
		if stall.Doubt == NoDoubt {
			if s.sure++; s.sure == 1 {
				s.first = stall
			}
			sure = true
		}
	}
	if sure {
		t.sure++
	}
	for _, lost := range p.losses() {
		if s := note(t.losses, lost, Absence{}); s.plays == 1 {
			s.first = p.explain(lost)
		}
	}
}

// certain reports whether the rollout stalls in whichever order, and at a budget as often as at any.
func (t *tally) certain(b *budget) bool {
	s := t.stalls[b]
	if s == nil || t.sure < t.plays || t.plays < playsForCertainty {
		return false
	}
	for _, other := range t.stalls {
		if other.sure > s.sure {
			return false
		}
	}
	return true
}

func (c *cluster) conclude(tallies []*tally) Outcome {
	hope := tallies[0]
	out := Outcome{Unsized: c.unsized, TooLarge: slices.ContainsFunc(tallies, func(t *tally) bool { return t.plays == 0 })}
	stalls := map[*budget]bool{}
	for _, b := range c.budgets {
		if b.relievable && !out.TooLarge && (hope.stalls[b] == nil || hope.stalls[b].plays < hope.plays) {
			out.Relieved = append(out.Relieved, b.PodDisruptionBudget)
		}
		i := slices.IndexFunc(tallies, func(t *tally) bool { return t.stalls[b] != nil })
		if i < 0 {
			continue
		}
		stall := tallies[i].stalls[b].first
		switch {
		case i > 0:
			stall.Doubt = UnknownOrigin
		case stall.Doubt != NoDoubt, b.doomed:
		case slices.ContainsFunc(tallies, func(t *tally) bool { return !t.certain(b) }):
			stall.Doubt = Order
		}
		stalls[b], out.Stalls = true, append(out.Stalls, stall)
	}
	losses := map[*pod]Loss{}
	for i, t := range slices.Backward(tallies) {
		for p, s := range t.losses {
			if !stalls[p.budget] {
				losses[p] = Loss{s.first, i == 0 && s.plays == t.plays}
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(losses), func(a, b *pod) int { return cmp.Compare(a.id, b.id) }) {
		out.Losses = append(out.Losses, losses[p])
	}
	return out
}

// doomed proves a stall without trying every order. The last of a budget's pods leaves
// the old nodes only if as many as the budget wants are healthy on those that stay.
func (c *cluster) doomed(b *budget) bool {
	able := 0
	for _, p := range b.pods {
		if able < b.desired && !c.hopeless(p) {
			able++
		}
	}
	return able < b.desired
}

// hopeless reports whether a pod must be evicted, and can run on no node that will be left.
func (c *cluster) hopeless(p *pod) bool {
	if p.home != nil && (!p.home.outdated || !c.evicts(p, p.home) || p.home.machine.DrainTimeout > 0) {
		return false
	}
	homeless := !p.OfNode() && (c.admission(p).Cause != 0 || (!c.fitsAny(p, c.final[hoped]) && !c.fitsAny(p, c.final[feared])))
	return homeless && c.doubtAbout(p) == NoDoubt
}
