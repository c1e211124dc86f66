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

func guest(pool rollout.Pool, serial int, version string) rollout.Guest {
	name := nodeName(pool.Name, serial)
	return rollout.Guest{
		Name: name, ProviderID: "vsphere://" + name, Address: "192.0.2.1", Version: version,
		Zone: pool.Zone, VMClass: pool.VMClass, Pool: pool.Name, Labels: pool.Labels, Taints: pool.Taints,
	}
}

// presentGuests returns the nodes that a pool has before the upgrade.
func presentGuests(pool rollout.Pool, version string) []rollout.Guest {
	var guests []rollout.Guest
	for i := range int(pool.Replicas) {
		guests = append(guests, guest(pool, i+1, version))
	}
	return guests
}

func findNode(c *rollout.Contents, name string) *corev1.Node {
	if i := slices.IndexFunc(c.Nodes.Items, func(node corev1.Node) bool { return node.Name == name }); i >= 0 {
		return &c.Nodes.Items[i]
	}
	return nil
}

// join returns once the nodes are Ready.
func (s *Stage) join(t testing.TB, guests ...rollout.Guest) {
	t.Helper()
	for _, g := range guests {
		must(t, s.inside.Join(t.Context(), g), "joining "+g.Name)
	}
	s.waitUntil(t, "new nodes", func(c *rollout.Contents) bool {
		return !slices.ContainsFunc(guests, func(g rollout.Guest) bool {
			node := findNode(c, g.Name)
			return node == nil || !rollout.NodeReady(node)
		})
	})
}

func (s *Stage) patchNode(t testing.TB, name string, manager client.FieldOwner, change func(*corev1.Node)) {
	t.Helper()
	must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var node corev1.Node
		if err := s.inside.Client.Get(t.Context(), client.ObjectKey{Name: name}, &node); err != nil {
			return err
		}
		change(&node)
		return s.inside.Client.Update(t.Context(), &node, manager)
	}), "changing Node "+name)
}

func (s *Stage) markOutdated(t testing.TB, name string) {
	t.Helper()
	s.patchNode(t, name, asClusterAPI, func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, clusterv1.NodeOutdatedRevisionTaint)
	})
}

// cordon waits for the controller manager's taint, by when the scheduler has heard too.
func (s *Stage) cordon(t testing.TB, name string) {
	t.Helper()
	s.patchNode(t, name, asClusterAPI, func(node *corev1.Node) { node.Spec.Unschedulable = true })
	s.waitUntil(t, "the cordon of "+name, func(c *rollout.Contents) bool {
		return slices.ContainsFunc(findNode(c, name).Spec.Taints,
			func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable })
	})
}

// remove deletes a drained node and the system's pods on it, which the pod collector would take a minute to do.
func (s *Stage) remove(t testing.TB, name string) {
	t.Helper()
	s.inside.PowerOff(name)
	must(t, s.inside.Client.Delete(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}), "deleting Node "+name)
	s.waitUntil(t, name+" to go", func(c *rollout.Contents) bool { return findNode(c, name) == nil })
	must(t, s.inside.Client.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace(metav1.NamespaceSystem),
		client.MatchingFields{"spec.nodeName": name}, client.GracePeriodSeconds(0)), "deleting the pods of "+name)
}
