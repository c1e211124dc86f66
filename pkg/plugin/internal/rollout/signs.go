// Package rollout is the model of an upgrade: its steps, and how far it has come.
package rollout

import (
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// Signs returns the signs that Machines are being replaced, at any version,
// and the objects that show them.
func Signs(cluster inventory.ClusterObject, pools []*inventory.Pool) (signs []string, objects []api.Ref) {
	var states []string
	names := map[string][]string{}
	for _, pool := range pools {
		for _, m := range pool.Machines.Where(func(m *inventory.Machine) bool { return change(m) != "" }) {
			state := change(m)
			if names[state] == nil {
				states = append(states, state)
			}
			names[state], objects = append(names[state], m.Name), append(objects, m.Ref())
		}
	}
	for _, state := range states {
		n := len(names[state])
		machines := plain.Pick(n, "Machine ", "Machines ") + plain.ListOf(names[state], 2)
		signs = append(signs, machines+plain.Pick(n, " is ", " are ")+state)
	}
	if len(signs) > 0 {
		return signs, objects
	}
	// Between two Machines, and before the first, only their owners show it.
	for _, pool := range pools {
		if pool.Rolling() {
			signs = append(signs, fmt.Sprintf("%s %s is not up to date", pool.Owner.Kind, pool.Owner.Name))
			objects = append(objects, pool.Owner.Ref())
		}
	}
	if len(signs) == 0 && cluster.Conditions.Get(clusterv1.RollingOutCondition).Status == api.True {
		return []string{"the Cluster's RollingOut condition is true"}, []api.Ref{cluster.Ref()}
	}
	return signs, objects
}

func change(m *inventory.Machine) string {
	switch {
	case m.Deleting():
		return "being deleted"
	case !m.Running():
		return "not Running yet"
	case m.OutOfDate():
		return "out of date"
	}
	return ""
}
