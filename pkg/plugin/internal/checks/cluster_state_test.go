package checks

import "testing"

func TestClusterState(t *testing.T) {
	probe := func(age, status string) edit {
		return condition(shop, age, "RemoteConnectionProbe", status, "ProbeFailed", "Remote connection probe failed")
	}
	noAddress := condition(shop, "2h", "InfrastructureReady", "False", "NotReady", "WaitingForLoadBalancerIP")
	verify(t, "cluster-state", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "deleted", generations: every, want: "blocker ClusterDeleting", edit: patch(shop, `metadata: {deletionTimestamp: %q}`, ago("1m"))},
		{name: "out of reach", want: "blocker ClusterUnreachable", edit: probe("1h", "False"), says: []string{"probe failed"}},
		{name: "just out of reach", want: "blocker ClusterUnreachable transient", edit: probe("1m", "False")},
		{name: "no load balancer, and so out of reach", want: "blocker InfrastructureNotReady", edit: all(noAddress, probe("1h", "False"))},
		{name: "look-alike: the probe passes", want: "pass", edit: probe("1m", "True")},
	})
}
