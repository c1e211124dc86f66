package checks

import (
	"testing"
)

func TestPinnedPod(t *testing.T) {
	const returns, named = "warning PodReturnsToNode", "nodeName: shop-np-1"
	workload := func(kind, spec string) edit {
		return addInside(`{apiVersion: apps/v1, kind: %s, metadata: {name: probe, namespace: tools}, spec: {template: {metadata: {labels: {app: probe}}, spec: {%s}}}}`, kind, spec)
	}
	pinned := workload("Deployment", named)
	labelled := func(labels string) edit {
		return all(pinned, patchInside("*/probe", `spec: {template: {metadata: {labels: {%s}}}}`, labels))
	}
	verify(t, "pinned-pod", []scene{
		{name: "healthy", want: "pass"},
		{name: "an older drain", generations: vSphere7, want: "skipped NotServed", edit: pinned},
		{name: "names a node", want: returns, edit: pinned, says: []string{"names node shop-np-1", "edit deployments.apps probe -n tools --context shop"}},
		{name: "tolerates everything", want: returns, edit: workload("StatefulSet", "tolerations: [{operator: Exists}]"), says: []string{"tolerates a cordon"}},
		{name: "tolerates a cordon", want: returns, edit: workload("ReplicaSet", "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}]")},
		{name: "a Deployment and its ReplicaSet are one", want: returns, edit: all(pinned, workload("ReplicaSet", named),
			patchInside("ReplicaSet/probe", `metadata: {ownerReferences: [{kind: Deployment, name: probe, controller: true}]}`))},
		{name: "skipped on some Machines only", want: returns, edit: all(workload("Deployment", "tolerations: [{operator: Exists}]"),
			drainRule(`{drain: {behavior: Skip}, machines: [{selector: {matchLabels: {cluster.x-k8s.io/control-plane: ""}}}]}`))},
		{name: "look-alike: another effect", want: "pass", edit: workload("Deployment", "tolerations: [{operator: Exists, effect: NoExecute}]")},
		{name: "look-alike: a DaemonSet", want: "pass", edit: workload("DaemonSet", "tolerations: [{operator: Exists}]")},
		{name: "look-alike: a node selector", want: "pass", edit: workload("Deployment", "nodeSelector: {kubernetes.io/hostname: shop-np-1}")},
		{name: "look-alike: scaled to zero", want: "pass", edit: all(pinned, patchInside("*/probe", `spec: {replicas: 0}`))},
		{name: "look-alike: skipped by a label", want: "pass", edit: labelled("cluster.x-k8s.io/drain: skip")},
		{name: "look-alike: skipped by a rule", want: "pass", edit: all(pinned, drainRule(`{drain: {behavior: Skip}, pods: [{selector: {matchLabels: {app: probe}}}]}`))},
		{name: "look-alike: Pinniped's", want: "pass", edit: labelled("kube-cert-agent.pinniped.dev: v3")},
		{name: "no way in", want: "unknown NotInFiles", edit: noWayIn},
	})
}
