package integration

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// appNamespace holds the scenes' applications, inside the cluster.
const appNamespace = "store"

// An app is a Deployment whose pods have the label app: <name>. The other fields are YAML.
type app struct {
	name     string
	replicas int
	// labels, metadata and pod are more entries, on one line, of the pods' labels, metadata and spec.
	labels, metadata, pod string
	// container is more entries of the one container.
	container string
}

// deploy returns once the app's pods are ready.
func (a app) deploy(t *testing.T, c *rollout.Cluster) {
	t.Helper()
	c.Workload.AddNamespace(t, appNamespace)
	c.Workload.LoadYAML(t, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: %s, name: %s}
spec:
  replicas: %d
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s, %[4]s}, %s}
    spec: {containers: [{name: main, image: registry.example.com/%[2]s, %[6]s}], %s}`,
		appNamespace, a.name, a.replicas, a.labels, a.metadata, a.container, a.pod))
	waitUntilReady(t, c, "Deployment", a.name)
}

// waitUntilReady waits for all the pods of a Deployment or a StatefulSet.
func waitUntilReady(t *testing.T, c *rollout.Cluster, kind, name string) {
	t.Helper()
	testbed.Eventually(t, "the pods of "+name, func() error {
		obj := c.Workload.Get(t, testbed.Object("apps/v1", kind, appNamespace, name))
		wanted, _, _ := unstructured.NestedInt64(obj.Object, "spec", "replicas")
		if ready, _, _ := unstructured.NestedInt64(obj.Object, "status", "readyReplicas"); ready != wanted {
			return fmt.Errorf("its status is %v", obj.Object["status"])
		}
		return nil
	})
}

// addBudget adds a budget with a rule such as "minAvailable: 1", and checks how many evictions it allows today.
func addBudget(t *testing.T, c *rollout.Cluster, name, selector, rule string, allows int64) {
	t.Helper()
	c.Workload.LoadYAML(t, fmt.Sprintf(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {namespace: %s, name: %s}
spec: {selector: {matchLabels: {%s}}, %s}`, appNamespace, name, selector, rule))
	c.Workload.Settle(t)
	budget := c.Workload.Get(t, testbed.Object("policy/v1", "PodDisruptionBudget", appNamespace, name))
	if got, _, _ := unstructured.NestedInt64(budget.Object, "status", "disruptionsAllowed"); got != allows {
		t.Fatalf("budget %s allows %d evictions, want %d", name, got, allows)
	}
}

// guardedWeb deploys two pods of web, under a budget that allows one eviction today.
func guardedWeb(t *testing.T, c *rollout.Cluster, pod string) {
	t.Helper()
	app{name: "web", replicas: 2, pod: pod}.deploy(t, c)
	addBudget(t, c, "web-budget", "app: web", "minAvailable: 1", 1)
}

// workerNames returns the names of the Machines of the pool np, and so of its Nodes, in the order in which they go.
func workerNames(t *testing.T, c *rollout.Cluster) []string {
	t.Helper()
	var names []string
	for _, m := range c.Machines(t, "np") {
		names = append(names, m.GetName())
	}
	return names
}

func nodeNamed(name string) *unstructured.Unstructured { return testbed.Object("v1", "Node", "", name) }

func labelWorkersByHand(t *testing.T, c *rollout.Cluster, label string) {
	t.Helper()
	for _, name := range workerNames(t, c) {
		c.Workload.Patch(t, nodeNamed(name), "metadata: {labels: {"+label+"}}", client.FieldOwner("kubectl-label"))
	}
}

func annotateByHand(t *testing.T, c *rollout.Cluster, obj *unstructured.Unstructured, key string) {
	t.Helper()
	c.Supervisor.Patch(t, obj, `metadata: {annotations: {`+key+`: "true"}}`, client.FieldOwner("kubectl-annotate"))
}

// onePool is a cluster whose only pool, np, has two workers unless it says otherwise.
func onePool(p rollout.Pool) rollout.Spec { return rollout.Spec{Pools: []rollout.Pool{p}} }

// oneWorker is enough where the workers' number does not matter, and is quicker.
var oneWorker = onePool(rollout.Pool{Replicas: 1})

// noSurge removes a node before it adds one.
var noSurge = rollout.Rolling("0", "1")
