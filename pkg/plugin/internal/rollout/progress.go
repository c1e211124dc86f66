package rollout

import (
	"cmp"
	"slices"
	"time"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

// Progress is how far an upgrade, or any other rollout, has come.
type Progress struct {
	// Active is false if nothing is under way. The times are then zero, as they are if nothing tells.
	Active      bool
	Since, Last time.Time
	// Due is when a pod's grace period, or a timeout, ends the wait that the rollout is in. It may be zero.
	Due time.Time
	// AwaitsAddons is true while the add-ons have yet to follow the desired release.
	AwaitsAddons bool
	// Pools starts with the control plane. Front is the first that has not finished, or nil.
	Pools []*Pool
	Front *Pool
	// Remediated are the Events of the Front's Machines that a health check has replaced since Last.
	Remediated []*api.Event
	// Replacing is true if a health check replaces the Front's new Machines, with or without such Events.
	Replacing bool
}

// Pool is one pool's part.
type Pool struct {
	*inventory.Pool
	// Outdated Machines have yet to go, and Coming ones to be ready. Done are the others.
	Outdated, Coming, Done inventory.MachineList
	// Since is when its own rollout began, if that is known.
	Since time.Time
}

// UpToDate counts the Machines that are new and ready, up to the number wanted.
func (p *Pool) UpToDate() int { return min(len(p.Done), p.Desired) }

// Busy returns the Machines that the pool's rollout is adding or removing.
func (p *Pool) Busy() inventory.MachineList {
	if p.finished() {
		return nil
	}
	busy := p.Outdated.Where(func(m *inventory.Machine) bool { return m.Deleting() || !m.Running() })
	return append(busy, p.Coming...)
}

// Awaited returns the Machine that the pool is waiting for, or nil.
func (p *Pool) Awaited() *inventory.Machine {
	busy := p.Busy()
	if len(busy) == 0 {
		return nil
	}
	return slices.MinFunc(busy, func(a, b *inventory.Machine) int {
		return cmp.Or(a.Deleted, a.Created).Compare(cmp.Or(b.Deleted, b.Created))
	})
}

func (p *Pool) finished() bool {
	// A node that fails long after the rollout is no part of it.
	starting := func(m *inventory.Machine) bool { return !m.Running() || m.NeverReady() }
	return len(p.Outdated) == 0 && !p.Rolling() && !slices.ContainsFunc(p.Coming, starting)
}

// Endless reports whether the pool goes on replacing Machines, though all were made long after it began.
func (p *Pool) Endless(long time.Duration) bool {
	early := func(m *inventory.Machine) bool { return m.Created.Sub(p.Since) <= long }
	return !p.Since.IsZero() && len(p.Outdated) > 0 && !slices.ContainsFunc(p.Machines, early)
}

// Still is for how long the rollout has made no progress, and has had no reason to wait.
func (p Progress) Still(clock input.Clock) time.Duration {
	if p.Last.IsZero() {
		return 0
	}
	return clock.Age(times{p.Last, p.Due}.last())
}

// WaitsFor reports whether the rollout's next step depends on an object.
func (p Progress) WaitsFor(obj api.Ref) bool {
	switch api.KindNamed(obj.Kind) {
	case api.ClusterBootstraps, api.PackageInstalls, api.ClusterAddons:
		return p.AwaitsAddons
	}
	is := func(m *inventory.Machine) bool { return m.Ref() == obj }
	idle := true
	for _, pool := range p.Pools {
		if busy := pool.Busy(); len(busy) > 0 {
			if idle = false; pool.ownedBy(obj) || slices.ContainsFunc(busy, is) {
				return true
			}
		}
	}
	// With no Machine coming or going, anything of the first pool may be why.
	return idle && p.Front != nil && (p.Front.ownedBy(obj) || slices.ContainsFunc(p.Front.Machines, is))
}

func (p *Pool) ownedBy(obj api.Ref) bool { return p.Owner != nil && p.Owner.Ref() == obj }

// CurrentProgress is the cluster's Progress.
var CurrentProgress = input.Define(input.Definition{
	Name: "the rollout's progress",
	From: input.Needs{
		inventory.Spec, inventory.Machines, inventory.Pools, inventory.AddonRelease,
		inventory.Events, inventory.HealthCheckDiagnostics, inventory.PodDiagnostics,
	},
}, readProgress)

func readProgress(v *input.View) Progress {
	spec, pools := input.Partial(v, inventory.Spec), input.Partial(v, inventory.Pools)
	cluster, addons := spec.Cluster, input.Partial(v, inventory.AddonRelease)
	desired := spec.Version
	p := Progress{AwaitsAddons: cluster.PausedByUpgrade() || (!addons.IsZero() && !desired.IsZero() && !addons.Agrees(desired))}
	for _, pool := range pools {
		own := &Pool{Pool: pool, Since: rollingSince(pool)}
		for _, m := range pool.Machines {
			switch {
			case m.Deleting(), m.OutOfDate(), len(inventory.MachineList{m}.Lagging(desired)) > 0:
				own.Outdated = append(own.Outdated, m)
			case m.Ready():
				own.Done = append(own.Done, m)
			default:
				own.Coming = append(own.Coming, m)
			}
		}
		if p.Pools = append(p.Pools, own); p.Front == nil && !own.finished() {
			p.Front = own
		}
	}
	signs, _ := Signs(cluster, pools)
	if p.Active = p.Front != nil || p.AwaitsAddons || len(signs) > 0; p.Active {
		p.AwaitsAddons = p.AwaitsAddons || (cluster.AddonsReconciled().NotTrue() && UnderWay(v, release.Version{}))
		p.date(v, cluster)
	}
	return p
}
