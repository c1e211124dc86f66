package draining_test

import (
	"testing"

	. "kubectl-vks/pkg/plugin/internal/checks/checktest"
)

func TestPinnedPod(t *testing.T) {
	const returns, named = "warning PodReturnsToNode risk", "nodeName: shop-np-1"
	workload := func(kind, spec string) Edit {
		return AddInside(`{apiVersion: apps/v1, kind: %s, metadata: {name: probe, namespace: tools}, spec: {template: {metadata: {labels: {app: probe}}, spec: {%s}}}}`, kind, spec)
	}
	pinned := workload("Deployment", named)
	labelled := func(labels string) Edit {
		return All(pinned, PatchInside("*/probe", `spec: {template: {metadata: {labels: {%s}}}}`, labels))
	}
	Verify(t, "pinned-pod", []Scene{
		{Name: "healthy", Want: "pass"},
		{Name: "an older drain", Generations: VSphere7, Want: "skipped NotServed", Edit: pinned},
		{Name: "names a node", Want: returns, Edit: pinned, Says: []string{"names node shop-np-1", "edit deployments.apps probe -n tools --context shop"}},
		{Name: "tolerates everything", Want: returns, Edit: workload("StatefulSet", "tolerations: [{operator: Exists}]"), Says: []string{"tolerates a cordon"}},
		{Name: "tolerates a cordon", Want: returns, Edit: workload("ReplicaSet", "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}]")},
		{Name: "a Deployment and its ReplicaSet are one", Want: returns, Edit: All(pinned, workload("ReplicaSet", named),
			PatchInside("ReplicaSet/probe", `metadata: {ownerReferences: [{kind: Deployment, name: probe, controller: true}]}`))},
		{Name: "skipped on some Machines only", Want: returns, Edit: All(workload("Deployment", "tolerations: [{operator: Exists}]"),
			DrainRule(`{drain: {behavior: Skip}, machines: [{selector: {matchLabels: {cluster.x-k8s.io/control-plane: ""}}}]}`))},
		{Name: "look-alike: another effect", Want: "pass", Edit: workload("Deployment", "tolerations: [{operator: Exists, effect: NoExecute}]")},
		{Name: "look-alike: a DaemonSet", Want: "pass", Edit: workload("DaemonSet", "tolerations: [{operator: Exists}]")},
		{Name: "look-alike: a node selector", Want: "pass", Edit: workload("Deployment", "nodeSelector: {kubernetes.io/hostname: shop-np-1}")},
		{Name: "look-alike: scaled to zero", Want: "pass", Edit: All(pinned, PatchInside("*/probe", `spec: {replicas: 0}`))},
		{Name: "look-alike: skipped by a label", Want: "pass", Edit: labelled("cluster.x-k8s.io/drain: skip")},
		{Name: "look-alike: skipped by a rule", Want: "pass", Edit: All(pinned, DrainRule(`{drain: {behavior: Skip}, pods: [{selector: {matchLabels: {app: probe}}}]}`))},
		{Name: "look-alike: Pinniped's", Want: "pass", Edit: labelled("kube-cert-agent.pinniped.dev: v3")},
		{Name: "no way in", Want: "unknown NotInFiles", Edit: NoWorkloadAccess},
	})
}
