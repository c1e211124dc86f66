package rollout

import (
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

// UnderWay reports whether Machines are yet to follow the desired release, and that is
// the one meant by to, which may be zero. It reads Spec and Machines.
func UnderWay(v *inventory.View, to release.Version) bool {
	desired := inventory.Partial(v, inventory.Spec).Version
	return len(inventory.Partial(v, inventory.Machines).Lagging(desired)) > 0 && (to.IsZero() || to.Agrees(desired))
}

// Replaces returns a test for the Machines that the upgrade to a release replaces: all, but
// for those that it has made if it is under way. It reads Spec and Machines.
func Replaces(v *inventory.View, to release.Version) func(*inventory.Machine) bool {
	desired, underWay := inventory.Partial(v, inventory.Spec).Version, UnderWay(v, to)
	return func(m *inventory.Machine) bool {
		return !underWay || m.OutOfDate() || m.Deleting() || !m.Version.Agrees(desired)
	}
}
