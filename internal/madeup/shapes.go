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
func Crowded(nodes int, now time.Time) *Supervisor {
	const controlPlanes, replicas, zones = 3, 25, 3
	s, workers := New(V1beta2, now), nodes-controlPlanes
	c := s.AddCluster("team-a", "shop", "v1.32.3", Sized(controlPlanes, 0))
	s.Patch("MachineDeployment/shop-np", `{spec: {replicas: %d}, status: {replicas: %[1]d, upToDateReplicas: %[1]d}}`, workers)
	c.addNamespace("app")
	for i := range workers {
		c.AddMachine(fmt.Sprint("np-", i), "v1.32.3", "2000h")
		node := c.Inside.Items[len(c.Inside.Items)-1]
		node.SetLabels(map[string]string{"kubernetes.io/hostname": node.GetName(), "topology.kubernetes.io/zone": fmt.Sprint(i % zones)})
	}
	for i := range nodes {
		app := App{Name: fmt.Sprint("app-", i), MinAvailable: replicas - 1, Container: "resources: {requests: {cpu: 50m, memory: 100Mi}}"}
		own := fmt.Sprintf("labelSelector: {matchLabels: {app: %s}}", app.Name)
		app.Spec = fmt.Sprintf([]string{"%.0s", apartByHost, spreadByZone}[i%3], own)
		for j := range replicas {
			app.On = append(app.On, fmt.Sprint("np-", (i*replicas+j)%workers))
		}
		c.AddApp(app)
	}
	return s
}
