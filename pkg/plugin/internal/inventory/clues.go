package inventory

import (
	"cmp"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
)

// DefaultStallAfter is how long a state that a healthy rollout passes through is taken to be just that.
const DefaultStallAfter = 15 * time.Minute

// Clock is the moment that was read, and the limit for one stage of a rollout.
type Clock struct {
	Now        time.Time
	StallAfter time.Duration
}

// Clock returns the inventory's.
func (inv *Inventory) Clock() Clock {
	return Clock{inv.Time, cmp.Or(inv.StallAfter, DefaultStallAfter)}
}

// Clock returns the inventory's.
func (v *View) Clock() Clock { return v.inv.Clock() }

// Age is the time from t to the moment that was read.
func (c Clock) Age(t time.Time) time.Duration { return c.Now.Sub(t) }

// Recent reports whether a state that began at since may still pass by itself.
func (c Clock) Recent(since time.Time) bool { return !since.IsZero() && c.Age(since) <= c.StallAfter }

// Lingering is true if a Machine has been coming or going for long, or no Machine has got through for long.
var Lingering = Define(Definition{Name: "Machines", From: Needs{Machines, Cluster}}, func(v *View) bool {
	machines, clock := Partial(v, Machines), v.Clock()
	moved := clock.Recent(Partial(v, Cluster).Conditions.Get(clusterv1.RollingOutCondition).Since) ||
		slices.ContainsFunc(machines, func(m *Machine) bool { return m.Ready() && clock.Recent(m.ReadySince) })
	v.gaps = nil // whoever reads those has them
	return slices.ContainsFunc(machines, func(m *Machine) bool {
		return !m.Ready() && (!moved || !clock.Recent(cmp.Or(m.Deleted, m.Created)))
	})
})

// Clues are objects that explain a stall, and never decide whether there is one. So their gap
// is theirs to tell of, and no reader's. They are read only for a cluster that is Lingering.
type Clues[T api.Object] struct {
	Objects []T
	Gap     *Gap
}

// Find returns the first object that matches, or the zero value.
func (c Clues[T]) Find(match func(T) bool) (found T) {
	if i := slices.IndexFunc(c.Objects, match); i >= 0 {
		return c.Objects[i]
	}
	return found
}

// Insist makes their gap the reader's, for the rare answer that does depend on them.
func (c Clues[T]) Insist(v *View) {
	if c.Gap != nil && c.Gap.Effect() != Absent {
		v.note(c.Gap)
	}
}

func clues[T api.Object](name string, place Place, kinds ...*api.Kind) Input[Clues[T]] {
	d := Definition{Name: name, Sources: at(place, kinds...), From: Needs{Lingering}, Speculative: true}
	d.When = func(v *View) bool { return Partial(v, Lingering) }
	for i := range d.Sources {
		d.Sources[i].Added = true
	}
	return Define(d, func(v *View) Clues[T] {
		c := Clues[T]{Objects: list[T](v, d.Sources...), Gap: first(v.gaps)}
		v.gaps = nil
		return c
	})
}

// The clues, from the Supervisor and from inside the cluster.
var (
	InfraMachines    = clues[*api.InfraMachine]("a stuck Machine's VSphereMachine", ClusterNamespace, api.VSphereMachines, api.WCPMachines)
	VirtualMachines  = clues[*api.VirtualMachine]("a stuck Machine's VirtualMachine", ClusterNamespace, api.VirtualMachines)
	Events           = clues[*api.Event]("a stuck Machine's Events", ClusterNamespace, api.Events)
	HealthCheckClues = clues[*api.MachineHealthCheck]("MachineHealthChecks", ClusterNamespace, api.HealthChecks)
	NodeClues        = clues[*api.Node]("a stuck Machine's Node", InsideCluster, api.Nodes)
	WebhookClues     = clues[*api.WebhookConfiguration]("admission webhooks", InsideCluster, api.MutatingWebhooks, api.ValidatingWebhooks)
	PodClues         = clues[*api.Pod]("a stuck Machine's Pods", InsideCluster, api.Pods)
)
