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

// fixArena is an API server with no controllers, on which each test has made-up objects of its own.
type fixArena struct {
	*testbed.Server
	generation madeup.Generation
	lanes      atomic.Int64
}

func fixStartArena(t *testing.T, generation madeup.Generation) *fixArena {
	return &fixArena{Server: testbed.StartSupervisor(t, testbed.Generation(generation)), generation: generation}
}

// fixCase is one blocker, and the command that ends it.
type fixCase struct {
	*fixArena
	// namespace is the case's own. lane records what reaches the server, and proxy is for faults.
	namespace, kubeconfig string
	lane, proxy           *testbed.Proxy

	args []string
	// object is the one that is written, so many times.
	object *unstructured.Unstructured
	writes int
	// cured tells whether the blocker has gone, and fails on a state between the two.
	cured func(testing.TB) bool
	// reset brings the blocker back.
	reset func(testing.TB)
}

// fixKinds make a case for each command that writes.
var fixKinds = map[string]func(*fixArena, *testing.T) *fixCase{
	"drainrule": (*fixArena).drainRule, "remove": (*fixArena).removeRule,
	"clean": (*fixArena).clean, "restore": (*fixArena).restore, "release": (*fixArena).release,
}

func (a *fixArena) newCase(t *testing.T) *fixCase {
	c := &fixCase{fixArena: a, namespace: fmt.Sprintf("team-%d", a.lanes.Add(1)), writes: 1}
	c.lane = fixLane(t, a.Server, c.namespace)
	c.proxy = testbed.StartProxy(t, &testbed.User{Config: c.lane.Config})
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
func (c *fixCase) written() int { return len(c.lane.Requests().Matching(fixWrites)) }

func fixWrites(r testbed.Request) bool {
	return testbed.Writes(r) && !strings.Contains(string(r.Body), `"dryRun"`)
}

func (c *fixCase) expectUntouched(t *testing.T, writesBefore int) {
	t.Helper()
	if c.cured(t) || c.written() != writesBefore {
		t.Errorf("something was written: %v", c.lane.Requests().Matching(fixWrites))
	}
}

func (c *fixCase) rule(cluster string) *unstructured.Unstructured {
	return testbed.Object("cluster.x-k8s.io/"+string(c.generation), "MachineDrainRule", c.namespace, "vks-pod-drain-skip-pinniped-"+cluster)
}

func (c *fixCase) controlPlane(cluster string) *unstructured.Unstructured {
	return testbed.Object("controlplane.cluster.x-k8s.io/"+string(c.generation), "KubeadmControlPlane", c.namespace, cluster+"-cp")
}

func (a *fixArena) drainRule(t *testing.T) *fixCase {
	c := a.newCase(t)
	c.addCluster(t, "shop", func(m *madeup.Cluster) { m.StallOnAgents("v1.32.3") })
	c.args, c.object = []string{"drainrule", "pinniped", "shop"}, c.rule("shop")
	c.cured = func(t testing.TB) bool {
		rule := a.Find(t, c.object)
		if rule != nil {
			fixEqual(t, "the rule's namespaces", drainCovered(t, rule), []string{"pinniped-concierge", "vmware-system-tmc"})
		}
		return rule != nil
	}
	c.reset = func(t testing.TB) { a.Delete(t, c.object) }
	return c
}

func (a *fixArena) removeRule(t *testing.T) *fixCase {
	c := a.drainRule(t)
	c.run(t, "--yes").Expect(t, 0)
	rule := a.Get(t, c.object)
	rule.SetManagedFields(nil)
	c.args = append(c.args, "--remove")
	c.cured = func(t testing.TB) bool { return a.Find(t, c.object) == nil }
	c.reset = func(t testing.TB) {
		rule.SetResourceVersion("")
		fixMust(t, a.Client.Create(t.Context(), rule))
	}
	return c
}

// fixCoOwned is paused too, or the fix would give a controller that is not there ten seconds.
func fixCoOwned(m *madeup.Cluster) {
	m.ShareFields(map[bool]string{false: "manager", true: "before-first-apply"}[m.Supervisor.Beta2()], m.Supervisor.Generation)
	m.Supervisor.Patch(m.Ref("Cluster", ""), `spec: {paused: true}`)
}

func (a *fixArena) clean(t *testing.T) *fixCase {
	c := a.newCase(t)
	c.addCluster(t, "shop", fixCoOwned)
	c.args, c.object = []string{"managedfields", "clean", "shop"}, c.controlPlane("shop")
	broken := a.Get(t, c.object)
	c.moves(broken, broken.GetManagedFields(), broken.GetManagedFields()[:2])
	return c
}

func (a *fixArena) restore(t *testing.T) *fixCase {
	c := a.clean(t)
	broken := a.Get(t, c.object)
	c.args = []string{"managedfields", "restore", fixRun(t, c.kubeconfig, 0, c.args...).only(t, "changed").Backup}
	c.moves(broken, a.Get(t, c.object).GetManagedFields(), broken.GetManagedFields())
	return c
}

// moves says that the command takes managedFields from one list to another, and leaves the spec.
func (c *fixCase) moves(original *unstructured.Unstructured, from, to []metav1.ManagedFieldsEntry) {
	c.cured = func(t testing.TB) bool {
		live := c.Get(t, c.object)
		fixEqual(t, "the spec", live.Object["spec"], original.Object["spec"])
		claims := fixClaims(slices.DeleteFunc(live.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "testbed" }))
		if slices.Equal(claims, fixClaims(to)) {
			return true
		}
		fixEqual(t, "the claims", claims, fixClaims(from))
		return false
	}
	c.reset = func(t testing.TB) {
		live := c.Get(t, c.object)
		live.SetManagedFields(from)
		fixMust(t, c.Client.Update(t.Context(), live))
	}
}

func (a *fixArena) release(t *testing.T) *fixCase {
	c := a.newCase(t)
	s := madeup.New(a.generation, time.Now())
	s.Items = nil
	s.AddService()
	s.AddVelero()
	s.StallOnPort()
	s.Remove("PackageInstall/*")
	s.Patch("*/*", "metadata: {labels: {lane: %s}}", c.namespace)
	for _, obj := range s.Items {
		if node, found, _ := unstructured.NestedString(obj.Object, "spec", "nodeName"); found {
			fixMust(t, unstructured.SetNestedField(obj.Object, node+"-"+c.namespace, "spec", "nodeName"))
		}
		if obj.GetKind() == "Node" {
			obj.SetName(obj.GetName() + "-" + c.namespace)
		} else {
			obj.SetNamespace("svc-" + strings.TrimPrefix(obj.GetNamespace(), "svc-") + "-" + c.namespace)
		}
	}
	a.Load(t, s.Items...)
	stuck, pending := s.Find("Deployment/capi-*")[0], s.Find("Pod/*-new")[0]
	c.args, c.object, c.writes = []string{"hostport", "release"}, s.Find("Deployment/backup-driver")[0], 2

	// This stands in for the scheduler: the rollout ends when the holder goes to zero.
	set := func(t testing.TB, lane string, pods, updated int) {
		merge := func(text string, args ...any) client.Patch {
			return client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, text, args...))
		}
		if err := errors.Join(
			a.Client.Patch(t.Context(), pending.DeepCopy(), merge(`{"metadata": {"labels": {"lane": %q}}}`, lane)),
			a.Client.Status().Patch(t.Context(), stuck.DeepCopy(), merge(`{"status": {"observedGeneration": 1, "replicas": %d, "updatedReplicas": %d}}`, pods, updated)),
		); err != nil {
			t.Error(err)
		}
	}
	c.lane.After(fixWrites, func(testbed.Request) {
		live := c.object.DeepCopy()
		if a.Client.Get(t.Context(), client.ObjectKeyFromObject(live), live) == nil && live.GetAnnotations()[fixMark] != "" {
			set(t, "none", 2, 2)
		}
	})
	c.cured = func(t testing.TB) bool {
		fixExpectRestored(t, a.Server, c.object, 1)
		return a.Get(t, pending).GetLabels()["lane"] == "none"
	}
	c.reset = func(t testing.TB) { set(t, c.namespace, 3, 1) }
	return c
}
