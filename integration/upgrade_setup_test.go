package integration

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// podSpec parses the fields of a pod's spec, written as YAML on one line.
func podSpec(fields string) corev1.PodSpec {
	var spec corev1.PodSpec
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), &spec); err != nil {
		panic(err)
	}
	return spec
}

// deploy returns a setup step that deploys an app.
func deploy(app rollout.App) func(*testing.T, *rollout.Cluster) {
	return func(t *testing.T, c *rollout.Cluster) { c.Workload.Deploy(t, app) }
}

// addPDB adds a PDB with a rule such as "minAvailable: 1", and checks how many evictions it allows today.
func addPDB(t *testing.T, c *rollout.Cluster, name, selector, rule string, allows int64) {
	t.Helper()
	c.Workload.LoadYAML(t, fmt.Sprintf(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {namespace: %s, name: %s}
spec: {selector: {matchLabels: {%s}}, %s}`, rollout.AppNamespace, name, selector, rule))
	c.Workload.Settle(t)
	budget := c.Workload.Get(t, testbed.Object("policy/v1", "PodDisruptionBudget", rollout.AppNamespace, name))
	if got, _, _ := unstructured.NestedInt64(budget.Object, "status", "disruptionsAllowed"); got != allows {
		t.Fatalf("budget %s allows %d evictions, want %d", name, got, allows)
	}
}

// deployWebWithPDB deploys two pods of web, under a PDB that allows one eviction today.
func deployWebWithPDB(t *testing.T, c *rollout.Cluster, pod string) {
	t.Helper()
	c.Workload.Deploy(t, rollout.App{Name: "web", Replicas: 2, Pod: podSpec(pod)})
	addPDB(t, c, "web-budget", "app: web", "minAvailable: 1", 1)
}

// workerNames returns the names of the Machines of the pool np, and so of its Nodes, in the order in which they are replaced.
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
