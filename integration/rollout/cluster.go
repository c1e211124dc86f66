package rollout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
)

// Cluster is a cluster that the real controllers have built. It is called ClusterName.
type Cluster struct {
	Namespace string
	// Kubeconfig has an administrator's contexts: "supervisor", the current one, in Namespace; and ClusterName.
	Kubeconfig string
	Supervisor *testbed.Server
	Workload   *Workload
	// Object names the Cluster, for Supervisor.Patch and the like.
	Object *unstructured.Unstructured

	supervisor *Supervisor
	provider   *provider
	// clusterAPI is the user with which Cluster API reaches the workload cluster.
	clusterAPI *testbed.User
	// before is the Supervisor's part of the cluster when it last was complete.
	before *objects
}

// NewCluster makes a cluster, and returns once it is complete and healthy.
func (s *Supervisor) NewCluster(t testing.TB, spec Spec) *Cluster {
	t.Helper()
	s.building <- struct{}{}
	defer func() { <-s.building }()
	spec = spec.WithDefaults()
	// A namespace named after the test would put the test's words into every finding.
	namespace := fmt.Sprintf("team-%d", s.clusters.Add(1))
	workload := StartWorkload(t, spec.PodRange, "")
	c := &Cluster{
		Namespace: namespace, Supervisor: s.Server, Workload: workload,
		Kubeconfig: testbed.Kubeconfig(t, s.Admin.Context("supervisor", namespace), workload.Admin.Context(ClusterName, "")),
		Object:     testbed.Object(clusterv1.GroupVersion.String(), clusterv1.ClusterKind, namespace, ClusterName),
		supervisor: s, clusterAPI: workload.AddAdmin(t),
		provider: &provider{
			namespace: namespace, workload: workload, cached: s.view.cached, writer: client.WithFieldOwner(s.view.live, "manager"),
			vms: map[string]*vm{}, reported: map[string]string{}, bootTime: spec.BootTime,
		},
	}
	s.Load(t, spec.NamespaceObjects(t, namespace)...)
	c.addSecrets(t)
	c.Apply(t, spec)
	t.Cleanup(c.abandon)
	keepRunning(t, "the provider", nil, c.provider.sync)
	keepRunning(t, "the add-ons", nil, c.syncAddons)

	if outcome := c.Outcome(t, Watch{}); outcome.Stalled {
		t.Fatalf("the cluster was never complete: %s", outcome)
	}
	// The owners' summaries of their Machines come last.
	c.waitUntil(t, "no problem to be reported", func(a Summary) bool { return len(a) == 0 })
	return c
}

// Nothing is signed with a cluster's keys, and making them takes a second, so one pair serves for all.
var keyPair = sync.OnceValues(func() (map[string][]byte, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("made-up.example.com", nil, nil)
	return map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key}, err
})

// addSecrets gives Cluster API its way into the workload API server, which already runs with a CA of its own.
func (c *Cluster) addSecrets(t testing.TB) {
	t.Helper()
	kubeconfig, err := os.ReadFile(testbed.Kubeconfig(t, c.clusterAPI.Context(ClusterName, "")))
	must(t, err, "reading a kubeconfig")
	pair, err := keyPair()
	must(t, err, "making a key pair")
	for purpose, data := range map[string]map[string][]byte{
		"kubeconfig": {"value": kubeconfig}, "etcd": {corev1.TLSCertKey: pair[corev1.TLSCertKey]},
		"apiserver-etcd-client": pair, "ca": pair, "proxy": pair, "sa": pair,
	} {
		secret := &corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
			Namespace: c.Namespace, Name: ClusterName + "-" + purpose, Labels: map[string]string{clusterv1.ClusterNameLabel: ClusterName},
		}}
		must(t, c.Supervisor.Client.Create(t.Context(), secret), "creating "+secret.Name)
	}
}

// abandon removes the Cluster alone, so that the controllers stop calling an API server that is about to end.
func (c *Cluster) abandon() {
	ctx, cancel := context.WithTimeout(context.Background(), testbed.Patience)
	defer cancel()
	_ = errors.Join(
		c.Supervisor.Client.Patch(ctx, c.Object.DeepCopy(), mergePatch{"spec": values{"paused": true}}),
		c.Supervisor.Client.Delete(ctx, c.Object.DeepCopy()),
		c.Supervisor.Client.Patch(ctx, c.Object.DeepCopy(), mergePatch{"metadata": values{"finalizers": nil}}),
	)
}

func (c *Cluster) key() client.ObjectKey { return client.ObjectKeyFromObject(c.Object) }

// Apply applies the Cluster's manifest for a spec, as kubectl apply --server-side would.
func (c *Cluster) Apply(t testing.TB, spec Spec) {
	t.Helper()
	manifest := client.ApplyConfigurationFromUnstructured(spec.Manifest(t, c.Namespace))
	must(t, c.Supervisor.Client.Apply(t.Context(), manifest, client.FieldOwner("kubectl"), client.ForceOwnership), "applying the Cluster")
}

// Upgrade changes the Cluster's version, and does not wait.
func (c *Cluster) Upgrade(t testing.TB, version string) {
	t.Helper()
	c.Supervisor.Patch(t, c.Object, "spec: {topology: {version: "+version+"}}", client.FieldOwner("kubectl-patch"))
}

// FailNewWorkers makes every worker fail that has not joined yet.
func (c *Cluster) FailNewWorkers(fault Fault) { c.provider.fault.Store(int32(fault)) }

// PlaceNewVMsIn puts each Machine that has no failure domain, and has not joined yet, into one of the Zones.
func (c *Cluster) PlaceNewVMsIn(zone string) {
	c.provider.freeZone.Store(int32(slices.Index(Zones, zone)))
}

// ControlPlane returns the KubeadmControlPlane.
func (c *Cluster) ControlPlane(t testing.TB) *unstructured.Unstructured {
	t.Helper()
	return c.find(t, "controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", "")[0]
}

// MachineDeployment returns that of a pool.
func (c *Cluster) MachineDeployment(t testing.TB, pool string) *unstructured.Unstructured {
	t.Helper()
	return c.find(t, clusterv1.GroupVersion.String(), "MachineDeployment", pool)[0]
}

// MachineSets returns those of a pool.
func (c *Cluster) MachineSets(t testing.TB, pool string) []*unstructured.Unstructured {
	t.Helper()
	return c.find(t, clusterv1.GroupVersion.String(), "MachineSet", pool)
}

// Machines returns those of a pool, or of the control plane for "". A Node has the name of its Machine.
// They are sorted by name, which is the order in which Cluster API replaces healthy workers.
func (c *Cluster) Machines(t testing.TB, pool string) []*unstructured.Unstructured {
	t.Helper()
	return c.find(t, clusterv1.GroupVersion.String(), "Machine", pool)
}

func (c *Cluster) find(t testing.TB, apiVersion, kind, pool string) []*unstructured.Unstructured {
	t.Helper()
	var found []*unstructured.Unstructured
	for _, obj := range c.Supervisor.List(t, apiVersion, kind, c.Namespace) {
		if poolOf(&obj) == pool {
			found = append(found, &obj)
		}
	}
	if len(found) == 0 {
		t.Fatalf("there is no %s of pool %q", kind, pool)
	}
	slices.SortFunc(found, func(a, b *unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
	return found
}
