package integration

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// rehearsalScenarios have a PDB that allows an eviction today, and no second one, since the first pod never comes back.
// Each stalls in whichever order its nodes go.
var rehearsalScenarios = []upgradeScenario{
	{
		name: "label-by-hand", predicted: blocker, cause: []string{"web-budget", "example.com/disk"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			labelWorkersByHand(t, c, "example.com/disk: ssd")
			deployWebWithPDB(t, c, "nodeSelector: {example.com/disk: ssd}")
		},
		stall: []string{pdbRefuses, "didn't match Pod's node affinity/selector"},
	},
	{
		name: "local-volume", soak: true, predicted: blocker, cause: []string{"db-budget", "local-"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			deployOnLocalVolumes(t, c)
			addPDB(t, c, "db-budget", "app: db", "minAvailable: 1", 1)
		},
		stall: []string{pdbRefuses, "PersistentVolume's node affinity"},
	},
	{
		name: "anti-affinity", soak: true, spec: onePool(rollout.Pool{Strategy: noSurge}), predicted: blocker, cause: []string{"web-budget", "anti-affinity"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			c.Workload.Deploy(t, rollout.App{Name: "db", Replicas: 1})
			deployWebWithPDB(t, c, antiAffinityTo("db"))
		},
		stall: []string{pdbRefuses, "didn't match pod anti-affinity rules"},
	},
	{
		name: "hostname-selector", soak: true, spec: oneWorker, predicted: blocker, cause: []string{"web-budget", "kubernetes.io/hostname"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			deployWebWithPDB(t, c, "nodeSelector: {kubernetes.io/hostname: "+workerNames(t, c)[0]+"}")
		},
		stall: []string{pdbRefuses, "didn't match Pod's node affinity/selector"},
	},
	{
		name: "no-controller", soak: true, spec: oneWorker, predicted: blocker, cause: []string{"web-budget", "controller"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			c.Workload.AddNamespace(t, rollout.AppNamespace)
			for _, name := range []string{"web-a", "web-b"} {
				c.Workload.LoadYAML(t, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {namespace: %s, name: %s, labels: {app: web}}
spec: {containers: [{name: main, image: registry.example.com/web}]}`, rollout.AppNamespace, name))
			}
			addPDB(t, c, "web-budget", "app: web", "minAvailable: 1", 1)
		},
		stall: []string{pdbRefuses, "AllowsNone: 1 healthy, needs 1"},
	},
	{
		name: "priority-class-gone", soak: true, spec: oneWorker, predicted: blocker, cause: []string{"web-budget", "business-critical"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			class := testbed.Object("scheduling.k8s.io/v1", "PriorityClass", "", "business-critical")
			c.Workload.Load(t, class)
			deployWebWithPDB(t, c, "priorityClassName: business-critical")
			c.Workload.Delete(t, class)
		},
		stall: []string{pdbRefuses, "no PriorityClass with name business-critical"},
	},
	{
		name: "service-account-gone", soak: true, spec: oneWorker, predicted: blocker, cause: []string{"web-budget", "web-runner"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			account := testbed.Object("v1", "ServiceAccount", rollout.AppNamespace, "web-runner")
			c.Workload.Load(t, account)
			deployWebWithPDB(t, c, "serviceAccountName: web-runner")
			c.Workload.Delete(t, account)
		},
		stall: []string{pdbRefuses, `serviceaccount "web-runner" not found`},
	},
	{
		name: "pod-security-tightened", soak: true, spec: oneWorker, predicted: blocker, cause: []string{"web-budget", "restricted"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			deployWebWithPDB(t, c, "")
			c.Workload.Patch(t, testbed.Object("v1", "Namespace", "", rollout.AppNamespace),
				"metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}")
		},
		stall: []string{pdbRefuses, `violates PodSecurity "restricted:latest"`},
	},
	{
		name: "no-room", spec: onePool(rollout.Pool{Strategy: noSurge}), predicted: blocker, cause: []string{"web-budget", "memory"},
		setup: fillWorkers,
		stall: []string{pdbRefuses, "Insufficient memory"},
	},
	{
		name: "host-port", soak: true, spec: onePool(rollout.Pool{Strategy: noSurge}), predicted: blocker, cause: []string{"edge-budget", "port"},
		setup: func(t *testing.T, c *rollout.Cluster) {
			c.Workload.Deploy(t, rollout.App{Name: "http", Replicas: 2, Labels: map[string]string{"tier": "edge"}, Pod: podSpec("containers: [{ports: [{containerPort: 80, hostPort: 80}]}]")})
			c.Workload.Deploy(t, rollout.App{Name: "https", Replicas: 2, Labels: map[string]string{"tier": "edge"}, Pod: podSpec("containers: [{ports: [{containerPort: 443, hostPort: 443}]}]")})
			addPDB(t, c, "edge-budget", "tier: edge", "maxUnavailable: 1", 1)
		},
		stall: []string{pdbRefuses, "didn't have free ports"},
	},
	{
		name: "topology-spread", soak: true, predicted: blocker, cause: []string{"web-budget", "topology.kubernetes.io/zone"},
		spec: rollout.Spec{Pools: []rollout.Pool{
			{Name: "east", Replicas: 1, Zone: "zone-a", Strategy: noSurge}, {Name: "west", Replicas: 1, Zone: "zone-b", Strategy: noSurge},
		}},
		setup: func(t *testing.T, c *rollout.Cluster) {
			c.Workload.Deploy(t, rollout.App{Name: "web", Replicas: 4, Pod: podSpec("topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, " +
				"whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]")})
			addPDB(t, c, "web-budget", "app: web", "maxUnavailable: 1", 1)
		},
		stall: []string{pdbRefuses, "didn't match pod topology spread constraints"},
	},
}

func antiAffinityTo(app string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: " + app + "}}}]}}"
}

// fillWorkers puts two pods on each of two Small workers, which leaves room for no more.
func fillWorkers(t *testing.T, c *rollout.Cluster) {
	t.Helper()
	c.Workload.Deploy(t, rollout.App{Name: "web", Replicas: 4, Pod: podSpec("containers: [{resources: {requests: {memory: 1500Mi}}}]")})
	addPDB(t, c, "web-budget", "app: web", "maxUnavailable: 1", 1)
}

// deployOnLocalVolumes runs the StatefulSet db, with a pod on each worker's own disk.
func deployOnLocalVolumes(t *testing.T, c *rollout.Cluster) {
	t.Helper()
	db := rollout.App{Name: "db", Replicas: 2, StatefulSet: appsv1.OrderedReadyPodManagement}
	for _, node := range workerNames(t, c) {
		db.Volumes = append(db.Volumes, rollout.Volume{Node: node})
	}
	c.Workload.Deploy(t, db)
}
