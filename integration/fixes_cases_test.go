package integration

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// fixServer is an API server with no controllers, on which each test has made-up objects of its own.
type fixServer struct {
	*testbed.Server
	generation madeup.Generation
	cases      atomic.Int64
}

func startFixServer(t *testing.T, generation madeup.Generation) *fixServer {
	return &fixServer{Server: testbed.StartSupervisor(t, testbed.Generation(generation)), generation: generation}
}

// fixCase is one blocker, and the command that ends it.
type fixCase struct {
	*fixServer
	// namespace is the case's own. recorder records what reaches the server, and proxy is for faults.
	namespace, kubeconfig string
	recorder, proxy       *testbed.Proxy

	args []string
	// object is the one that is written, so many times.
	object *unstructured.Unstructured
	writes int
	// fixed tells whether the blocker has gone, and fails on a state between the two.
	fixed func(testing.TB) bool
	// reset brings the blocker back.
	reset func(testing.TB)
}

// fixKinds make a case for each command that writes.
var fixKinds = map[string]func(*fixServer, *testing.T) *fixCase{
	"drainrule": (*fixServer).drainRule, "remove": (*fixServer).removeRule,
	"clean": (*fixServer).clean, "restore": (*fixServer).restore, "release": (*fixServer).release,
}

func (a *fixServer) newCase(t *testing.T) *fixCase {
	c := &fixCase{fixServer: a, namespace: fmt.Sprintf("team-%d", a.cases.Add(1)), writes: 1}
	c.recorder = startFilteringProxy(t, a.Server, c.namespace)
	c.proxy = testbed.StartProxy(t, &testbed.User{Config: c.recorder.Config})
	c.kubeconfig = testbed.Kubeconfig(t, c.proxy.Context("sv", c.namespace))
	return c
}

// addCluster loads those of a made-up cluster's objects that the fixes read.
func (c *fixCase) addCluster(t *testing.T, name string, edit func(*madeup.Cluster)) *madeup.Cluster {
	cluster := madeup.New(c.generation, time.Now()).AddCluster(c.namespace, name, "v1.31.7", madeup.Sized(1, 0))
	edit(cluster)
	c.Load(t, slices.DeleteFunc(slices.Clone(cluster.Supervisor.Items), func(obj *unstructured.Unstructured) bool {
		return !slices.Contains([]string{"Cluster", "KubeadmControlPlane", "Machine"}, obj.GetKind())
	})...)
	return cluster
}

func (c *fixCase) run(t testing.TB, flags ...string) testbed.Result {
	t.Helper()
	return testbed.Run(t, c.kubeconfig, slices.Concat(c.args, flags)...)
}

// written counts the writes that have reached the server. A delete has its dry run in the body.
func (c *fixCase) written() int { return len(c.recorder.Requests().Matching(isWrite)) }

func isWrite(r testbed.Request) bool {
	return testbed.Writes(r) && !strings.Contains(string(r.Body), `"dryRun"`)
}

func (c *fixCase) expectUntouched(t *testing.T, writesBefore int) {
	t.Helper()
	if c.fixed(t) || c.written() != writesBefore {
		t.Errorf("something was written: %v", c.recorder.Requests().Matching(isWrite))
	}
}

func (c *fixCase) rule(cluster string) *unstructured.Unstructured {
	return testbed.Object("cluster.x-k8s.io/"+string(c.generation), "MachineDrainRule", c.namespace, "vks-pod-drain-skip-pinniped-"+cluster)
}

func (c *fixCase) controlPlane(cluster string) *unstructured.Unstructured {
	return testbed.Object("controlplane.cluster.x-k8s.io/"+string(c.generation), "KubeadmControlPlane", c.namespace, cluster+"-cp")
}

func (a *fixServer) drainRule(t *testing.T) *fixCase {
	c := a.newCase(t)
	c.addCluster(t, "shop", func(m *madeup.Cluster) { m.StallOnAgents("v1.32.3") })
	c.args = []string{"drainrule", "pinniped", "shop"}
	c.object = c.rule("shop")
	c.fixed = func(t testing.TB) bool {
		rule := a.Find(t, c.object)
		if rule != nil {
			expectEqual(t, "the rule's namespaces", coveredNamespaces(t, rule), []string{"pinniped-concierge", "vmware-system-tmc"})
		}
		return rule != nil
	}
	c.reset = func(t testing.TB) { a.Delete(t, c.object) }
	return c
}

func (a *fixServer) removeRule(t *testing.T) *fixCase {
	c := a.drainRule(t)
	c.run(t, "--yes").Expect(t, 0)
	rule := a.Get(t, c.object)
	rule.SetManagedFields(nil)
	c.args = append(c.args, "--remove")
	c.fixed = func(t testing.TB) bool { return a.Find(t, c.object) == nil }
	c.reset = func(t testing.TB) {
		rule.SetResourceVersion("")
		must(t, a.Client.Create(t.Context(), rule))
	}
	return c
}

// addCoOwner is paused too, or the fix would give a controller that is not there ten seconds.
func addCoOwner(m *madeup.Cluster) {
	coOwner := "manager"
	if m.Supervisor.Beta2() {
		coOwner = "before-first-apply"
	}
	m.ShareFields(coOwner, m.Supervisor.Generation)
	m.Supervisor.Patch(m.Ref("Cluster", ""), `spec: {paused: true}`)
}

func (a *fixServer) clean(t *testing.T) *fixCase {
	c := a.newCase(t)
	c.addCluster(t, "shop", addCoOwner)
	c.args = []string{"managedfields", "clean", "shop"}
	c.object = c.controlPlane("shop")
	broken := a.Get(t, c.object)
	c.moves(broken, broken.GetManagedFields(), broken.GetManagedFields()[:2])
	return c
}

func (a *fixServer) restore(t *testing.T) *fixCase {
	c := a.clean(t)
	broken := a.Get(t, c.object)
	c.args = []string{"managedfields", "restore", runFix(t, c.kubeconfig, 0, c.args...).only(t, "changed").Backup}
	c.moves(broken, a.Get(t, c.object).GetManagedFields(), broken.GetManagedFields())
	return c
}

// moves says that the command takes managedFields from one list to another, and leaves the spec.
func (c *fixCase) moves(original *unstructured.Unstructured, from, to []metav1.ManagedFieldsEntry) {
	c.fixed = func(t testing.TB) bool {
		live := c.Get(t, c.object)
		expectEqual(t, "the spec", live.Object["spec"], original.Object["spec"])
		claims := describeClaims(slices.DeleteFunc(live.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "testbed" }))
		if slices.Equal(claims, describeClaims(to)) {
			return true
		}
		expectEqual(t, "the claims", claims, describeClaims(from))
		return false
	}
	c.reset = func(t testing.TB) {
		live := c.Get(t, c.object)
		live.SetManagedFields(from)
		must(t, c.Client.Update(t.Context(), live))
	}
}

func (a *fixServer) release(t *testing.T) *fixCase {
	c := a.newCase(t)
	s := madeup.New(a.generation, time.Now())
	s.Items = nil
	s.AddService()
	s.AddVelero()
	s.StallOnPort()
	s.Remove("PackageInstall/*")
	s.Patch("*/*", "metadata: {labels: {case: %s}}", c.namespace)
	for _, obj := range s.Items {
		if node, found, _ := unstructured.NestedString(obj.Object, "spec", "nodeName"); found {
			must(t, unstructured.SetNestedField(obj.Object, node+"-"+c.namespace, "spec", "nodeName"))
		}
		if obj.GetKind() == "Node" {
			obj.SetName(obj.GetName() + "-" + c.namespace)
		} else {
			obj.SetNamespace("svc-" + strings.TrimPrefix(obj.GetNamespace(), "svc-") + "-" + c.namespace)
		}
	}
	a.Load(t, s.Items...)
	stuck, pending := s.Find("Deployment/capi-*")[0], s.Find("Pod/*-new")[0]
	c.args = []string{"hostport", "release"}
	c.object = s.Find("Deployment/backup-driver")[0]
	c.writes = 2

	// This stands in for the scheduler: the rollout ends when the holder goes to zero.
	set := func(t testing.TB, caseLabel string, pods, updated int) {
		merge := func(text string, args ...any) client.Patch {
			return client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, text, args...))
		}
		if err := errors.Join(
			a.Client.Patch(t.Context(), pending.DeepCopy(), merge(`{"metadata": {"labels": {"case": %q}}}`, caseLabel)),
			a.Client.Status().Patch(t.Context(), stuck.DeepCopy(), merge(`{"status": {"observedGeneration": 1, "replicas": %d, "updatedReplicas": %d}}`, pods, updated)),
		); err != nil {
			t.Error(err)
		}
	}
	c.recorder.After(isWrite, func(testbed.Request) {
		live := c.object.DeepCopy()
		if a.Client.Get(t.Context(), client.ObjectKeyFromObject(live), live) == nil && live.GetAnnotations()[restoreAnnotation] != "" {
			set(t, "none", 2, 2)
		}
	})
	c.fixed = func(t testing.TB) bool {
		expectRestored(t, a.Server, c.object, 1)
		return a.Get(t, pending).GetLabels()["case"] == "none"
	}
	c.reset = func(t testing.TB) { set(t, c.namespace, 3, 1) }
	return c
}
