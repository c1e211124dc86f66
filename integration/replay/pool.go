package replay

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubectl-vks/integration/rollout"
)

// poolRollout is the arithmetic of one pool's rolling update. Every node that has joined is available.
type poolRollout struct {
	rollout.Pool
	surge, unavailable int

	// old is in the order in which the nodes are replaced.
	old, draining []string
	// created counts the new nodes, of which joined are up.
	created, joined int
}

// newPoolRollout deletes the nodes by name, as Cluster API does. The scenario deletion-order confirms that.
func newPoolRollout(pool rollout.Pool) *poolRollout {
	r := &poolRollout{Pool: pool}
	r.surge, r.unavailable = limits(pool)
	for i := range int(pool.Replicas) {
		r.old = append(r.old, nodeName(pool.Name, i+1))
	}
	return r
}

// limits resolves a pool's maxSurge and maxUnavailable as Cluster API does.
func limits(pool rollout.Pool) (surge, unavailable int) {
	given := pool.Strategy.RollingUpdate
	if given.MaxSurge == nil {
		return 1, 0
	}
	// The generator writes nothing that does not parse.
	surge, _ = intstr.GetScaledValueFromIntOrPercent(given.MaxSurge, int(pool.Replicas), true)
	unavailable, _ = intstr.GetScaledValueFromIntOrPercent(given.MaxUnavailable, int(pool.Replicas), false)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return surge, min(unavailable, int(pool.Replicas))
}

// scaleUp creates as many new nodes as maxSurge allows, and returns their serials.
// A draining Machine still counts against maxSurge: see TotalMachineSetsReplicaSum in Cluster API.
func (r *poolRollout) scaleUp() (serials []int) {
	replicas := int(r.Replicas)
	for r.created < replicas && len(r.old)+len(r.draining)+r.created < replicas+r.surge {
		r.created++
		serials = append(serials, replicas+r.created)
	}
	return serials
}

// scaleDown returns the old nodes that may begin to drain. Cluster API subtracts a draining Machine twice: it is no
// longer in its MachineSet's spec.replicas, and it is a pending scale-down (reconcileOldMachineSetsRollingUpdate).
// The test drains-at-once confirms that on the real controller.
func (r *poolRollout) scaleDown() []string {
	minAvailable := int(r.Replicas) - r.unavailable
	count := len(r.old) + r.joined - len(r.draining) - minAvailable
	count = max(0, min(count, len(r.old)))
	next := r.old[:count]
	r.old = r.old[count:]
	r.draining = append(r.draining, next...)
	return next
}

// done reports whether the next pool may begin. The last new node may still be joining.
func (r *poolRollout) done() bool { return len(r.old)+len(r.draining) == 0 }
