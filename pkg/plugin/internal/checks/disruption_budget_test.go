package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

// budget adds one over the pods with app=web, with the status that its controller would give it.
func budget(name, spec string, healthy, desired, expected int) edit {
	return addInside(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: %s, namespace: web, generation: 1}
spec: {selector: {matchLabels: {app: web}}, %s}
status: {observedGeneration: 1, currentHealthy: %d, desiredHealthy: %d, expectedPods: %d, disruptionsAllowed: %d}`,
		name, spec, healthy, desired, expected, max(healthy-desired, 0))
}

// heldPod is the pod web/web-1 on np-1, under a budget that never lets it go.
var heldPod = all(pod("web", "web-1", "np-1", "app: web"), budget("web", "minAvailable: 1", 1, 1, 1))

func TestDisruptionBudget(t *testing.T) {
	const never, short, pdb, web1 = "blocker BudgetNeverAllows", "blocker BudgetShortOfPods", "PodDisruptionBudget/web", "Pod/web-1"
	two := all(pod("web", "web-1", "np-1", "app: web"), pod("web", "web-2", "np-2", "app: web"))
	unready := func(name, age string) edit {
		return patchInside("Pod/"+name, `status: {conditions: [{type: Ready, status: "False", lastTransitionTime: %q}]}`, ago(age))
	}
	shortFor := func(age string) edit {
		return patchInside(pdb, `status: {conditions: [{type: DisruptionAllowed, status: "False", reason: InsufficientPods, lastTransitionTime: %q}]}`, ago(age))
	}
	notMadeAgain := all(app(madeup.App{Name: "db", On: []string{"np-1"}, MinAvailable: 1}), patchInside("ReplicaSet/db*", `
spec: {replicas: 2}
status: {conditions: [{type: ReplicaFailure, status: "True", message: no PriorityClass}]}`))
	verify(t, "disruption-budget", []scene{
		{name: "a pod that was not made again", want: "blocker BudgetShortOfPods", edit: notMadeAgain, says: []string{"no PriorityClass"}, omits: []string{"loosen"}},
		{name: "healthy", generations: every, want: "pass", edit: all(two, budget("web", "minAvailable: 1", 2, 1, 2))},
		{name: "never", generations: every, want: never, edit: heldPod, says: []string{"wants 1 of 1 pod", "web-1", "edit poddisruptionbudgets.policy web -n web --context shop"}},
		{name: "never, beside a finished pod", want: never, says: []string{"1 of 1 pod"}, edit: all(
			two, patchInside("Pod/web-2", `status: {phase: Failed}`), budget("web", "minAvailable: 1", 1, 1, 2))},
		{name: "short for long", want: short, edit: all(two, unready("web-2", "2h"), budget("web", "minAvailable: 1", 1, 1, 2)), says: []string{"has 1 of 2", "-l app=web"}, omits: []string{"web-2"}},
		{name: "short after an eviction", want: short + " transient", edit: all(two, unready("web-2", "1m"), budget("web", "minAvailable: 1", 1, 1, 2))},
		{name: "short of a pod that is never made", want: short, edit: all(two, budget("web", "maxUnavailable: 1", 2, 2, 3), shortFor("2h"))},
		{name: "short of a pod that is yet to be made", want: short + " transient", edit: all(two, budget("web", "maxUnavailable: 1", 2, 2, 3), shortFor("5s"))},
		{name: "short of a pod that never ends", want: short, edit: all(
			two, patchInside("Pod/web-2", `metadata: {deletionTimestamp: %q}`, ago("2h")), budget("web", "maxUnavailable: 1", 1, 1, 2))},
		{name: "look-alike: short of a pod that the surge node takes", want: "warning BudgetShortOfPods", edit: waitsForSurge},
		{name: "short of a pod that no new node takes", want: short, edit: all(waitsForSurge, noSurge)},
		{name: "look-alike: its node has gone", want: "pass", edit: all(heldPod, patchInside(web1, `spec: {nodeName: gone}`))},
		{name: "unready, and held", want: never, edit: all(heldPod, unready("web-1", "2h"), patchInside(pdb, `status: {currentHealthy: 0}`))},
		{name: "look-alike: unready, and let go", want: "pass", edit: all(
			heldPod, unready("web-1", "2h"), patchInside(pdb, `{spec: {unhealthyPodEvictionPolicy: AlwaysAllow}, status: {currentHealthy: 0}}`))},
		{name: "two budgets", want: "blocker OverlappingBudgets", says: []string{"more and web"}, edit: all(
			two, budget("web", "minAvailable: 1", 2, 1, 2), budget("more", "minAvailable: 0", 2, 0, 2))},
		{name: "not computed", want: "blocker BudgetNotComputed", says: []string{"no scale"}, edit: all(
			heldPod, patchInside(pdb, `status: {conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed, message: no scale}]}`))},
		{name: "pods with no controller", want: "blocker BudgetNotComputed", edit: all(two, budget("web", "maxUnavailable: 1", 0, 0, 0))},
		{name: "not observed", want: "blocker BudgetNotObserved transient", edit: all(two, budget("web", "minAvailable: 1", 2, 1, 2), patchInside(pdb, `metadata: {generation: 2}`))},
		{name: "with a drain timeout", generations: every, want: "warning BudgetNeverAllows", edit: all(heldPod, patch(np1, `spec: {nodeDrainTimeout: 10m}`))},
		{name: "with another Machine's timeout", want: never, edit: all(heldPod, patch(cp1, `spec: {nodeDrainTimeout: 10m}`))},
		{name: "holding a drain", want: never, edit: all(heldPod, draining("np-1", "1h", "* Pod web/web-1: cannot evict")), says: []string{"shop-np-1 is waiting"}},
		{name: "from Argo CD", want: never, edit: all(heldPod, patchInside(pdb, `metadata: {labels: {argocd.argoproj.io/instance: web}}`)), says: []string{"change it in git"}},
		{name: "no pods", want: "warning BudgetWithoutPods", edit: budget("web", "minAvailable: 1", 0, 1, 0), says: []string{"3.5.0"}},
		{name: "an empty selector takes every pod", want: never, edit: all(heldPod, patchInside(pdb, `spec: {selector: {matchLabels: null}}`))},
		{name: "look-alike: in v1beta1 it took none", generations: vSphere7, want: "warning BudgetWithoutPods", edit: all(
			heldPod, patchInside(pdb, `{apiVersion: policy/v1beta1, spec: {selector: {matchLabels: null}}}`))},
		{name: "look-alike: pending", want: "pass", edit: all(heldPod, patchInside(web1, `status: {phase: Pending}`))},
		{name: "look-alike: finished", want: "pass", edit: all(heldPod, patchInside(web1, `status: {phase: Succeeded}`))},
		{name: "look-alike: terminating", want: "pass", edit: all(heldPod, patchInside(web1, `metadata: {deletionTimestamp: %q}`, ago("1m")))},
		{name: "look-alike: a DaemonSet's", generations: every, want: "pass", edit: all(heldPod, patchInside(web1, `metadata: {ownerReferences: [{kind: DaemonSet, name: web, controller: true}]}`))},
		{name: "look-alike: static", want: "pass", edit: all(heldPod, patchInside(web1, `metadata: {annotations: {kubernetes.io/config.mirror: x}}`))},
		{name: "look-alike: skipped by a rule", want: "pass", edit: all(heldPod, drainRule(`{drain: {behavior: Skip}, pods: [{selector: {matchLabels: {app: web}}}]}`))},
		{name: "look-alike: skipped by a label", want: "pass", edit: all(heldPod, patchInside(web1, `metadata: {labels: {cluster.x-k8s.io/drain: skip}}`))},
		{name: "a label that this drain does not know", generations: vSphere7, want: never, edit: all(heldPod, patchInside(web1, `metadata: {labels: {cluster.x-k8s.io/drain: skip}}`))},
		{name: "look-alike: a node that is not drained", want: "pass", edit: all(heldPod, annotate(np1, "machine.cluster.x-k8s.io/exclude-node-draining", ""))},
		{name: "look-alike: on a node that this upgrade made", want: "pass", edit: all(heldPod, upgrade("v1.33.1"), moved(np1, "v1.33.1"))},
		{name: "which the next upgrade drains", to: "v1.33.13", want: never, edit: all(heldPod, upgrade("v1.33.1"), moved(np1, "v1.33.1"))},
		{name: "no way in", want: "unknown NotInFiles", edit: noWayIn},
	})
}
