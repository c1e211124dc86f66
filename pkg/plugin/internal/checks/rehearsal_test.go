package checks

import (
	"fmt"
	"testing"

	"kubectl-vks/internal/madeup"
)

const (
	willStall = "blocker DrainWillStall"
	mayStall  = "warning DrainMayStall"
	apart     = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {app: db}}}]}}"
	hostname  = "kubernetes.io/hostname"
	zone      = "topology.kubernetes.io/zone"
)

var bothWorkers = []string{"np-1", "np-2"}

// db has a pod on each worker, and a budget that wants one.
func db(spec string, args ...any) edit {
	return app(madeup.App{Name: "db", On: bothWorkers, MinAvailable: 1, Spec: fmt.Sprintf(spec, args...)})
}

func nodeLabel(glob, manager, key, value string) edit {
	return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.LabelNodes(glob, manager, key, value) }
}

var (
	wantsSSD  = db("nodeSelector: {disk: ssd}")
	ssdByHand = nodeLabel("shop-np-*", "kubectl-label", "disk", "ssd")
	autoscale = annotate(pool, "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size", "5")
)

func TestRehearsal(t *testing.T) {
	big := func(on []string, least int, spec string) edit {
		return app(madeup.App{Name: "db", On: on, MinAvailable: least, Spec: spec, Container: "resources: {requests: {memory: 1500Mi}}"})
	}
	full := big([]string{"np-1", "np-1", "np-2", "np-2"}, 3, "")
	spread := func(policy string) edit {
		on := []string{"np-1", "np-1", "np-1", "np-1", "np-2", "np-2", "np-2", "np-2"}
		return app(madeup.App{Name: "db", On: on, MinAvailable: 7, Spec: "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " + hostname +
			", whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: db}}, nodeTaintsPolicy: " + policy + "}]"})
	}
	volume := func(pod int, key, value string) edit {
		return all(patchInside(fmt.Sprint("Pod/db-", pod), `spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data-%d}}]}`, pod),
			addInside(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-%d, namespace: app}}`, pod),
			addInside(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv-%d}, spec: {claimRef: {namespace: app, name: data-%[1]d},
				nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}}`, pod, key, value))
	}
	object := func(apiVersion, kind, metadata string) edit {
		return addInside(`{apiVersion: %s, kind: %s, metadata: {%s}}`, apiVersion, kind, metadata)
	}
	owner := func(yaml string) edit { return patchInside("Pod/db-*", "metadata: {ownerReferences: "+yaml+"}") }
	enforce := func(level string) edit {
		return patchInside("Namespace/app", `metadata: {labels: {pod-security.kubernetes.io/enforce: %s}}`, level)
	}
	zones := all(nodeLabel("shop-np-1", "kubelet", zone, "a"), nodeLabel("shop-np-2", "kubelet", zone, "b"))
	three := app(madeup.App{Name: "db", On: []string{"np-1", "np-2", "np-3"}, MinAvailable: 2, Spec: fmt.Sprintf(apart, hostname)})
	scenes := []scene{
		{name: "healthy", generations: every, want: "pass", edit: db("")},
		{
			name: "a label set by hand", generations: every, want: willStall, edit: all(wantsSSD, ssdByHand), omits: []string{"loosen"},
			says: []string{"PodDisruptionBudget app/db will stop the drain of node shop-np-", "cannot come back: it needs node label disk=ssd, which was set with kubectl", "describe deployments.apps db"},
		},
		{name: "a label of unknown origin", want: mayStall, edit: all(wantsSSD, patchInside("Node/shop-np-*", `metadata: {labels: {disk: ssd}}`)), says: []string{"does not declare"}},
		{name: "look-alike: the pool's label", want: "pass", edit: all(wantsSSD, ssdByHand, variable("node", "{labels: {disk: ssd}}"))},
		{name: "look-alike: an older class's label", want: "pass", edit: all(wantsSSD, ssdByHand, variable("nodePoolLabels", "[{key: disk, value: ssd}]"))},
		{name: "look-alike: the kubelet's label", want: "pass", edit: all(wantsSSD, nodeLabel("shop-np-*", "kubelet", "disk", "ssd"))},
		{name: "look-alike: a controller's label", want: "pass", edit: all(wantsSSD, nodeLabel("shop-np-*", "nfd-master", "disk", "ssd"))},
		{name: "look-alike: a label that nothing selects", want: "pass", edit: all(db(""), ssdByHand)},
		{name: "look-alike: the drain skips the pods", want: "warning PodsLeftPending", edit: all(wantsSSD, ssdByHand, drainRule(`{drain: {behavior: Skip}, pods: [{selector: {matchLabels: {app: db}}}]}`))},
		{name: "no budget", want: "warning PodsLeftPending", edit: all(ssdByHand, app(madeup.App{Name: "db", On: bothWorkers, Spec: "nodeSelector: {disk: ssd}"})), says: []string{"pods db-1 and db-2 will be evicted"}},
		{name: "a drain timeout", want: mayStall, edit: all(wantsSSD, ssdByHand, drainTimeout("Machine/shop-np-*")), says: []string{"its timeout"}},
		{name: "an operator's pods", want: mayStall, edit: all(wantsSSD, ssdByHand, owner("[{kind: Postgres, name: db, controller: true}]")), says: []string{"operator"}, omits: []string{"replica"}},
		{
			name: "the order matters", want: mayStall, says: []string{"depends on the order", "a new node has a new name"},
			edit: all(db(""), patchInside("Pod/db-1", `spec: {nodeSelector: {%s: shop-np-1}}`, hostname)),
		},
		{
			name: "the release's label", want: willStall, says: []string{"changes with the release"},
			edit: all(db("nodeSelector: {run.tanzu.vmware.com/tkr: old}"), nodeLabel("shop-np-*", "kubelet", "run.tanzu.vmware.com/tkr", "old")),
		},
		{name: "a taint that the pool gives", want: willStall, edit: all(db(""), variable("node", "{taints: [{key: team, value: x, effect: NoSchedule}]}")), says: []string{"taint team=x:NoSchedule"}},
		{name: "look-alike: a taint set by hand", want: "pass", edit: all(db(""), patchInside("Node/shop-np-*", `{spec: {taints: [{key: team, effect: NoSchedule}]},
			metadata: {managedFields: [{manager: kubectl-taint, operation: Update, fieldsV1: {"f:spec": {"f:taints": {}}}}]}}`))},

		{name: "no room without a surge", want: willStall, edit: all(full, noSurge), says: []string{"1500Mi memory free", "Let the pool surge"}},
		{name: "look-alike: no room, with a surge", want: "pass", edit: full},
		{name: "no room, with the autoscaler", want: mayStall, edit: all(full, noSurge, autoscale), says: []string{"autoscaler"}},
		{name: "no room, with a priority", want: mayStall, says: []string{"preempt"}, edit: all(full, noSurge, patchInside("Pod/db-*", `spec: {priority: 10}`), pod("app", "low", "np-1", ""), pod("app", "lower", "np-2", ""),
			patchInside("Pod/low*", `metadata: {ownerReferences: [{kind: Job, name: low, controller: true}]}`))},
		{name: "look-alike: anti-affinity without a surge", want: "pass", edit: all(db(apart, hostname), noSurge)},
		{
			name: "anti-affinity in a pool that shrinks", want: willStall, options: []madeup.Option{madeup.Sized(1, 3)}, says: []string{"anti-affinity by " + hostname},
			edit: all(three, patch(pool, `spec: {replicas: 1}`)),
		},
		{name: "look-alike: anti-affinity by zone", want: "pass", edit: all(db(apart, zone), zones)},
		{name: "spread counts the drained node", want: willStall, edit: spread("Ignore"), says: []string{"topology spread", "nodeTaintsPolicy: Honor"}},
		{name: "look-alike: spread that honours taints", want: "pass", edit: spread("Honor")},
		{name: "look-alike: a host port", want: "pass", edit: app(madeup.App{Name: "db", On: bothWorkers, MinAvailable: 1, Container: "ports: [{containerPort: 80, hostPort: 80}]"})},
		{name: "local volumes", want: willStall, edit: all(db(""), volume(1, hostname, "shop-np-1"), volume(2, hostname, "shop-np-2")), says: []string{"PersistentVolume pv-"}},
		{name: "look-alike: zonal volumes", want: "pass", edit: all(db(""), zones, volume(1, zone, "a"), volume(2, zone, "b"))},

		{name: "no controller", want: willStall, edit: all(db(""), owner("null")), says: []string{"no controller"}},
		{name: "a PriorityClass that is gone", want: willStall, says: []string{"PriorityClass gold is gone"}, edit: all(db("priorityClassName: gold"), object("scheduling.k8s.io/v1", "PriorityClass", "name: silver"))},
		{name: "look-alike: a default PriorityClass that is gone", want: "pass", edit: all(db(""), patchInside("Pod/db-*", `spec: {priorityClassName: gold}`))},
		{name: "a ServiceAccount that is gone", want: willStall, says: []string{"ServiceAccount db is gone"}, edit: all(db("serviceAccountName: db"), object("v1", "ServiceAccount", "name: db, namespace: default"))},
		{name: "look-alike: a ServiceAccount that is there", want: "pass", edit: all(db("serviceAccountName: db"), object("v1", "ServiceAccount", "name: db, namespace: app"))},
		{name: "a RuntimeClass that is gone", want: willStall, edit: all(db("runtimeClassName: kata"), object("node.k8s.io/v1", "RuntimeClass", "name: runc"))},
		{name: "Pod Security", want: willStall, edit: all(db("hostPID: true"), enforce("baseline")), says: []string{"level baseline", "host namespaces"}},
		{name: "look-alike: Pod Security is met", want: "pass", edit: all(db(""), enforce("baseline"))},
		{name: "the Cluster's own standard", want: willStall, edit: all(db(""), variable("podSecurityStandard", "{enforce: restricted}"))},
		{name: "look-alike: an exempt namespace", want: "pass", edit: all(db(""), variable("podSecurityStandard", "{enforce: restricted, exemptions: {namespaces: [app]}}"))},
		{
			name: "a ReplicaSet that fails", want: mayStall, says: []string{"denied the request"},
			edit: all(db(""), patchInside("ReplicaSet/db", `status: {conditions: [{type: ReplicaFailure, status: "True", message: "a webhook denied the request"}]}`)),
		},

		{name: "a replica that waits for the surge node", want: "warning BudgetNeedsNewNode", edit: waitsForSurge},
		{
			name: "look-alike: the nodes that the upgrade has made", want: "pass",
			edit: all(wantsSSD, ssdByHand, upgrade("v1.33.1"), moved("Machine/shop-np-*", "v1.33.1")),
		},
		{name: "no way in", want: "unknown NotInFiles", edit: noWayIn},
	}
	for i := range scenes {
		if scenes[i].generations == nil {
			scenes[i].generations = beta2
		}
	}
	verify(t, "rehearsal", scenes)
}

// waitsForSurge has three replicas that need a node each, on two workers.
var waitsForSurge = app(madeup.App{Name: "db", On: []string{"np-1", "np-2", ""}, MinAvailable: 2, Spec: fmt.Sprintf(apart, hostname)})

func TestRehearsalOfTheHopToRestricted(t *testing.T) {
	on := func(version string) edit {
		return all(moved("Machine/*", "v1.32.3"), patch("Machine/*", `spec: {version: %s}`, version), patch(shop, `spec: {topology: {version: %s}}`, version))
	}
	verify(t, "rehearsal", []scene{
		{name: "to 1.26", to: "1.26", want: willStall, edit: all(on("v1.25.7"), db("")), says: []string{"level restricted, which v1.26 brings"}},
		{name: "look-alike: a label", to: "1.26", want: "pass", edit: all(on("v1.25.7"), db(""), patchInside("Namespace/app", `metadata: {labels: {pod-security.kubernetes.io/enforce: privileged}}`))},
		{name: "look-alike: a system namespace", to: "1.26", want: "pass", edit: all(on("v1.25.7"), app(madeup.App{Namespace: "vmware-system-csi", Name: "db", On: bothWorkers, MinAvailable: 1}))},
		{name: "look-alike: switched off", to: "1.26", want: "pass", edit: all(on("v1.25.7"), db(""), variable("podSecurityStandard", "{deactivated: true}"))},
		{name: "look-alike: a later hop", to: "1.27", want: "pass", edit: all(on("v1.26.5"), db(""))},
	})
}
