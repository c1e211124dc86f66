package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestControlPlaneHealth(t *testing.T) {
	topology := func(age, reason, message string) edit {
		return condition(shop, age, "TopologyReconciled", "False", reason, message)
	}
	noClass := remove("ClusterClass/team-a/builtin-generic-v3.3.0")
	coOwned := shareFields("manager", madeup.V1beta1)
	scenes := []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "no node yet", generations: every, want: "blocker NoNode transient", edit: starting("cp-2", "3m", "Provisioning")},
		{name: "no node for long", want: "skipped ReportedElsewhere", edit: starting("cp-2", "1h", "Provisioning"), says: []string{"machine-stuck"}},
		{name: "no node, with machine-stuck left out", want: "blocker NoNode", skip: []string{"machine-stuck"}, edit: starting("cp-2", "1h", "Provisioning")},
		{name: "unhealthy briefly", want: "blocker ComponentUnhealthy transient", edit: condition(cp1, "2m", "EtcdPodHealthy", "False", "Failed", "")},
		{name: "in the other generation's conditions", want: "blocker ComponentUnhealthy", edit: all(
			patch(cp1, `status: {conditions: null}`), otherGeneration(cp1, "1h", "EtcdMemberHealthy", "False", "Failed"))},
		{name: "look-alike: the other generation disagrees", want: "pass", edit: otherGeneration(cp1, "1h", "EtcdMemberHealthy", "False", "Failed")},
		{name: "not known, briefly", want: "warning ComponentHealthUnknown", edit: condition(cp1, "2m", "EtcdMemberHealthy", "Unknown", "InspectionFailed", "")},
		{name: "not known, for long", want: "blocker ComponentHealthUnknown", edit: condition(cp1, "2h", "EtcdMemberHealthy", "Unknown", "InspectionFailed", "")},
		{name: "look-alike: a Machine that is leaving", generations: every, want: "pass", edit: all(deleting(cp1, "2m"), condition(cp1, "1m", "EtcdPodHealthy", "False", "Deleting", ""))},
		{name: "look-alike: a worker with no node", generations: every, want: "pass", edit: starting("np-3", "1h", "Provisioning")},
		{name: "no control plane Machine", want: "unknown NotFound", edit: remove(cp1)},
		{name: "topology error", generations: beta1, want: "blocker TopologyNotReconciled", edit: topology("1h", "TopologyReconcileFailed", "patch failed"), says: []string{"patch failed"}},
		{name: "topology error, briefly", generations: beta2, want: "blocker TopologyNotReconciled transient", edit: topology("1m", "ReconcileFailed", "")},
		{name: "look-alike: the topology waits", want: "pass", edit: topology("1h", "ControlPlaneUpgradePending", "")},
		{name: "topology error from the class", want: "skipped ReportedElsewhere", says: []string{"cluster-class"}, edit: all(noClass, topology("1h", "ReconcileFailed", "failed to retrieve ClusterClass"))},
		{name: "topology error from ownership", want: "skipped ReportedElsewhere", says: []string{"managed-fields"}, edit: all(coOwned, topology("1h", "ReconcileFailed", "failed to patch KubeadmControlPlane"))},
		{name: "topology error beside ownership", want: "blocker TopologyNotReconciled", edit: all(coOwned, topology("1h", "ReconcileFailed", "the extension is down"))},
	}
	for _, name := range []string{"APIServerPodHealthy", "ControllerManagerPodHealthy", "SchedulerPodHealthy", "EtcdPodHealthy", "EtcdMemberHealthy"} {
		scenes = append(scenes, scene{
			name: name, generations: every, want: "blocker ComponentUnhealthy",
			edit: condition(cp1, "1h", name, "False", "Failed", "CrashLoopBackOff"), says: []string{name, "CrashLoopBackOff", "shop-cp-1"},
		})
	}
	verify(t, "control-plane-health", scenes)
}
