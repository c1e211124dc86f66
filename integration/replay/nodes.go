package replay

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/rollout"
)

// asClusterAPI is the field manager of Cluster API's controllers.
const asClusterAPI = "manager"

// withControlPlane returns the pools in the order in which they are upgraded. The control plane is
// one, named "": its node takes no app's pod, but it counts when pods are spread.
func withControlPlane(spec rollout.Spec) []rollout.Pool {
	return append([]rollout.Pool{{Replicas: spec.ControlPlanes, VMClass: rollout.Small}}, spec.Pools...)
}

func nodeConfig(pool rollout.Pool, serial int, version string) rollout.NodeConfig {
	name := nodeName(pool.Name, serial)
	return rollout.NodeConfig{
		Name: name, ProviderID: "vsphere://" + name, Address: "192.0.2.1", Version: version,
		Zone: pool.Zone, VMClass: pool.VMClass, Pool: pool.Name, Labels: pool.Labels, Taints: pool.Taints,
	}
}

// presentNodes returns the nodes that a pool has before the upgrade.
func presentNodes(pool rollout.Pool, version string) []rollout.NodeConfig {
	var nodes []rollout.NodeConfig
	for i := range int(pool.Replicas) {
		nodes = append(nodes, nodeConfig(pool, i+1, version))
	}
	return nodes
}

// join returns once the nodes are Ready.
func (e *Environment) join(t testing.TB, nodes ...rollout.NodeConfig) {
	t.Helper()
	for _, g := range nodes {
		must(t, e.workload.Join(t.Context(), g), "joining "+g.Name)
	}
	e.waitUntil(t, "new nodes", func(c *rollout.Contents) bool {
		return !slices.ContainsFunc(nodes, func(g rollout.NodeConfig) bool {
			node := c.Node(g.Name)
			return node == nil || !rollout.NodeReady(node)
		})
	})
}

func (e *Environment) patchNode(t testing.TB, name string, manager client.FieldOwner, change func(*corev1.Node)) {
	t.Helper()
	must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var node corev1.Node
		if err := e.workload.Client.Get(t.Context(), client.ObjectKey{Name: name}, &node); err != nil {
			return err
		}
		change(&node)
		return e.workload.Client.Update(t.Context(), &node, manager)
	}), "changing Node "+name)
}

func (e *Environment) markOutdated(t testing.TB, name string) {
	t.Helper()
	e.patchNode(t, name, asClusterAPI, func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, clusterv1.NodeOutdatedRevisionTaint)
	})
}

// cordon waits for the controller manager's taint, by when the scheduler has heard too.
func (e *Environment) cordon(t testing.TB, name string) {
	t.Helper()
	e.patchNode(t, name, asClusterAPI, func(node *corev1.Node) { node.Spec.Unschedulable = true })
	e.waitUntil(t, "the cordon of "+name, func(c *rollout.Contents) bool {
		return slices.ContainsFunc(c.Node(name).Spec.Taints,
			func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable })
	})
}

// remove deletes a drained node and the system's pods on it, which the pod collector would take a minute to do.
func (e *Environment) remove(t testing.TB, name string) {
	t.Helper()
	e.workload.PowerOff(name)
	must(t, e.workload.Client.Delete(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}), "deleting Node "+name)
	e.waitUntil(t, name+" to go", func(c *rollout.Contents) bool { return c.Node(name) == nil })
	must(t, e.workload.Client.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(metav1.NamespaceSystem),
		client.MatchingFields{"spec.nodeName": name}, client.GracePeriodSeconds(0)), "deleting the pods of "+name)
}
