// Package rollout says which Machines an upgrade replaces.
package rollout

import (
	"slices"

	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

// UnderWay reports whether Machines are yet to follow the desired release, and that is
// the one meant by to, which may be zero. It reads Spec and Machines.
func UnderWay(v *input.View, to release.Version) bool {
	desired := input.Partial(v, inventory.Spec).Version
	return len(input.Partial(v, inventory.Machines).Lagging(desired)) > 0 && (to.IsZero() || to.Agrees(desired))
}

// Replaces returns a test for the Machines that the upgrade to a release replaces: all, but for those that it
// has made if it is under way. A proposal replaces those of the pools that it rolls or shrinks. It reads Spec and Machines.
func Replaces(v *input.View, to release.Version) func(*inventory.Machine) bool {
	spec, underWay := input.Partial(v, inventory.Spec), UnderWay(v, to)
	machines := input.Partial(v, inventory.Machines)
	proposed := slices.DeleteFunc(slices.Clone(spec.Pools), func(pool inventory.PoolSpec) bool {
		shrinks := pool.Change.Resized && pool.Replicas != nil && int(*pool.Replicas) < len(machines.Where(pool.MayHave))
		return !pool.Change.Replaced && !shrinks
	})
	return func(m *inventory.Machine) bool {
		if spec.Proposal == nil && !underWay {
			return true
		}
		inPool := func(pool inventory.PoolSpec) bool { return pool.MayHave(m) }
		return m.OutOfDate() || m.Deleting() || !m.Version.Agrees(spec.Version) || slices.ContainsFunc(proposed, inPool)
	}
}
