package madeup

import (
	"fmt"
	"time"
)

const (
	apartByHost = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " +
		"kubernetes.io/hostname, %s}]}}"
	spreadByZone = "topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 2, whenUnsatisfiable: " +
		"DoNotSchedule, %s}]"
)

// Crowded returns a Supervisor whose one cluster, team-a/shop, has that many nodes. For each node it
// has a budget over 25 pods. A third of them have anti-affinity, and a third a spread over zones.
func Crowded(nodes int, now time.Time) *Supervisor { return crowded(nodes, 1, now) }

// Unyielding is Crowded with budgets that allow no eviction, and with a drain rule for each tenth of its apps.
func Unyielding(nodes int, now time.Time) *Supervisor {
	s := crowded(nodes, 0, now)
	for i := range nodes / 10 {
		s.Add(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDrainRule, metadata: {name: rule-%d, namespace: team-a},
  spec: {drain: {behavior: Skip}, pods: [{selector: {matchLabels: {app: app-%d}}}]}}`, i, 10*i)
	}
	return s
}

const controlPlaneNodes = 3

// withNodes returns a Supervisor whose one cluster, team-a/shop, has that many nodes in three zones.
func withNodes(nodes int, now time.Time) (*Supervisor, *Cluster) {
	const zones = 3
	s := New(V1beta2, now)
	c := s.AddCluster("team-a", "shop", "v1.32.3", Sized(controlPlaneNodes, 0))
	workers := nodes - controlPlaneNodes
	s.Patch("MachineDeployment/shop-np", `{spec: {replicas: %d}, status: {replicas: %[1]d, upToDateReplicas: %[1]d}}`, workers)
	for i := range workers {
		c.AddMachine(fmt.Sprint("np-", i), "v1.32.3", "2000h")
		node := c.Inside.Items[len(c.Inside.Items)-1]
		node.SetLabels(map[string]string{"kubernetes.io/hostname": node.GetName(), "topology.kubernetes.io/zone": fmt.Sprint(i % zones)})
	}
	return s, c
}

func crowded(nodes, evictions int, now time.Time) *Supervisor {
	const replicas = 25
	s, c := withNodes(nodes, now)
	workers := nodes - controlPlaneNodes
	for i := range nodes {
		app := App{Name: fmt.Sprint("app-", i), MinAvailable: replicas - evictions}
		app.Container = "resources: {requests: {cpu: 50m, memory: 100Mi}}"
		own := fmt.Sprintf("labelSelector: {matchLabels: {app: %s}}", app.Name)
		app.Spec = fmt.Sprintf([]string{"%.0s", apartByHost, spreadByZone}[i%3], own)
		for j := range replicas {
			app.On = append(app.On, fmt.Sprint("np-", (i*replicas+j)%workers))
		}
		c.AddApp(app)
	}
	return s
}
