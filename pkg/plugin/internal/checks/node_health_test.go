package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestNodeHealth(t *testing.T) {
	dead := func(glob string) edit {
		return condition(glob, "24h", "NodeHealthy", "Unknown", "NodeConditionsFailed", "Kubelet stopped posting node status.")
	}
	refusing := func(pool string) edit {
		return func(s *madeup.Supervisor, _ *madeup.Cluster) {
			s.Add(`{apiVersion: cluster.x-k8s.io/%s, kind: MachineHealthCheck, metadata: {name: shop-np, namespace: team-a},
				spec: {clusterName: shop, selector: {matchLabels: {topology.cluster.x-k8s.io/deployment-name: %s}}},
				status: {conditions: [{type: RemediationAllowed, status: "False", message: too many unhealthy}]}}`, s.Generation, pool)
		}
	}
	verify(t, "node-health", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "dead nodes", generations: every, want: "warning NodesNotReady", edit: dead("Machine/shop-np-*"), says: []string{"shop-np-1 and shop-np-2", "Kubelet stopped"}},
		{name: "that may not be replaced", want: "warning RemediationNotAllowed", edit: all(dead(np1), refusing("np")), says: []string{"too many unhealthy"}},
		{name: "another pool's health check", want: "warning NodesNotReady", edit: all(dead(np1), refusing("gpu"))},
		{name: "look-alike: a node that has just joined", want: "pass", edit: all(
			machine("np-3", "v1.32.3", "2m"), condition("Machine/shop-np-3", "2m", "NodeHealthy", "False", "NotReady", "cni plugin not initialized"))},
		{name: "a new node that has died", want: "warning NodesNotReady", edit: all(machine("np-3", "v1.32.3", "2m"), dead("Machine/shop-np-3"))},
		{name: "look-alike: a node on its way out", want: "pass", edit: all(dead(np1), deleting(np1, "1m"))},
	})
}
