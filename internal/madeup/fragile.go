package madeup

import (
	"fmt"
	"time"
)

// UpgradedEvery gives the Machines the timestamps of a rollout that replaced them one by one, in the order of their suffixes.
func (c *Cluster) UpgradedEvery(gap, boot time.Duration, suffixes ...string) {
	age := 50 * time.Hour
	for _, suffix := range suffixes {
		machine := c.Ref("Machine", "-"+suffix)
		c.Supervisor.Patch(machine, `metadata: {creationTimestamp: %q}`, c.Supervisor.Ago(age.String()))
		c.Supervisor.SetCondition(machine, c.Supervisor.Since((age-boot).String(), "NodeHealthy", "True", "Ready", "ready"))
		age -= gap
	}
}

// AddJob adds a Job with one running pod. The spec is YAML without braces.
func (c *Cluster) AddJob(namespace, name, machine, spec string) {
	c.AddPod(namespace, name+"-1", machine, "job-name: "+name)
	c.Inside.Patch("Pod/"+namespace+"/"+name+"-1",
		`metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %s, controller: true}]}`, name)
	c.Inside.Add(`
apiVersion: batch/v1
kind: Job
metadata: {name: %s, namespace: %s}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: registry.example.com/app}]}}, %s}`, name, namespace, spec)
}

// RunFragileApps gives a cluster of three workers a history and a workload for each thing that its owners would notice.
func (c *Cluster) RunFragileApps() {
	c.UpgradedEvery(9*time.Minute, 6*time.Minute, "cp-1", "np-1", "np-2", "np-3")

	const parallel, hostPath = "podManagementPolicy: Parallel", "volumes: [{name: data, hostPath: {path: /data}}]"
	createdBeforeReady := c.Supervisor.Ago("100h0m20s")
	for _, app := range []App{
		{Namespace: "ingress", Name: "nginx", On: []string{"np-1"}},
		{Namespace: "payments", Name: "checkout", On: []string{"np-2", "np-2", "np-2"}},
		{Namespace: "payments", Name: "api", On: []string{"np-1", "np-2", "np-3"}, MinAvailable: 2},
		{Namespace: "payments", Name: "worker", On: []string{"np-1", "np-3"}, Spec: "terminationGracePeriodSeconds: 3600"},
		{Namespace: "payments", Name: "billing-operator", On: []string{"np-3"}, Spec: "volumes: [{name: cache, emptyDir: {}}]"},
		{Namespace: "data", Name: "minio", On: []string{"np-3"}, StatefulSet: parallel, Spec: hostPath},
	} {
		c.AddApp(app)
		c.Inside.Patch(fmt.Sprintf("Pod/%s/%s-*", app.Namespace, app.Name), `metadata: {creationTimestamp: %q}`, createdBeforeReady)
	}
	c.AddJob("data", "month-end", "np-1", "backoffLimit: 0")
}
