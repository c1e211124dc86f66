package checks

import "testing"

func TestPodTermination(t *testing.T) {
	job := func(yaml string, args ...any) edit {
		return all(pod("app", "job", "np-1", "app: job"), patchInside("Pod/job", yaml, args...))
	}
	terminating := func(age string) edit {
		return job(`metadata: {deletionTimestamp: %q, finalizers: [example.com/cleanup]}`, ago(age))
	}
	awaited := func(policy string) edit {
		return job(`{metadata: {labels: {cluster.x-k8s.io/drain: wait-completed}}, spec: {restartPolicy: %s}}`, policy)
	}
	verify(t, "pod-termination", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "held by a finalizer", generations: every, want: "blocker PodStuckTerminating", edit: terminating("50h"), says: []string{"pod job has been terminating for 2d2h", "example.com/cleanup"}},
		{name: "held by the kubelet", want: "blocker PodStuckTerminating", edit: job(`metadata: {deletionTimestamp: %q}`, ago("1h")), says: []string{"kubelet's log on node shop-np-1"}},
		{name: "a drain timeout", want: "warning PodStuckTerminating", edit: all(terminating("50h"), drainTimeout(np1))},
		{name: "a finalizer on a running pod", want: "warning PodFinalizer", edit: job(`metadata: {finalizers: [example.com/cleanup]}`)},
		{name: "awaited, and never ends", want: "blocker PodNeverCompletes", edit: awaited("Always")},
		{name: "awaited", want: "warning PodRunsToCompletion", edit: awaited("Never")},
		{name: "look-alike: inside its grace period", want: "pass", edit: job(`metadata: {deletionTimestamp: %q}`, ago("-1h"))},
		{name: "look-alike: a Job's finalizer", want: "pass", edit: job(`metadata: {finalizers: [batch.kubernetes.io/job-tracking]}`)},
		{name: "look-alike: a DaemonSet's pod", want: "pass", edit: all(terminating("50h"), patchInside("Pod/job", `metadata: {ownerReferences: [{kind: DaemonSet, name: d, controller: true}]}`))},
		{name: "look-alike: an unreachable node", want: "pass", edit: all(terminating("50h"), patchInside("Node/shop-np-1", `status: {conditions: [{type: Ready, status: Unknown}]}`))},
		{name: "look-alike: a node that is gone", want: "pass", edit: all(terminating("50h"), patchInside("Pod/job", `spec: {nodeName: gone}`))},
		{name: "no way in", want: "unknown NotInFiles", edit: noWayIn},
	})
}
