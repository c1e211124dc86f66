package replay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// Environment is a workload cluster that holds one made-up cluster after another.
type Environment struct {
	workload   *rollout.Workload
	supervisor *testbed.Server
	// described are the objects on the Supervisor that stand for the present cluster.
	described []*unstructured.Unstructured
}

// Start starts an empty Environment.
func Start(t testing.TB) *Environment {
	t.Helper()
	e := &Environment{workload: rollout.StartWorkload(t, rollout.DefaultPodRange, breakTiesByName())}
	e.workload.AddNamespace(t, rollout.AppNamespace)
	e.workload.LoadYAML(t, denyListed)
	e.supervisor = testbed.StartSupervisor(t, testbed.V1beta2)
	// The class's templates are for Cluster API's controllers, which do not run here.
	isTemplate := func(obj *unstructured.Unstructured) bool { return strings.HasSuffix(obj.GetKind(), "Template") }
	e.supervisor.Load(t, slices.DeleteFunc(rollout.Catalog(t), isTemplate)...)
	return e
}

// breakTiesByName returns settings under which the scheduler chooses as it would, except between nodes of one score.
// There it would toss a coin that no seed reaches. The stock weights are scaled up, so that a slight
// preference for each possible node can only break a tie.
func breakTiesByName() string {
	var preferences []string
	for pool := range maxPools {
		for serial := 1; serial <= 2*maxReplicas; serial++ {
			preferences = append(preferences,
				fmt.Sprintf("{weight: %d, preference: {matchExpressions: [{key: %s, operator: In, values: [%s]}]}}",
					len(preferences)+1, corev1.LabelHostname, nodeName(poolName(pool), serial)))
		}
	}
	return `profiles:
- plugins:
    multiPoint:
      enabled:
      - {name: TaintToleration, weight: 600}
      - {name: PodTopologySpread, weight: 400}
      - {name: InterPodAffinity, weight: 400}
      - {name: NodeResourcesFit, weight: 200}
      - {name: NodeResourcesBalancedAllocation, weight: 200}
      - {name: NodeAffinity, weight: 1}
  pluginConfig:
  - name: NodeAffinity
    args: {addedAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [` + strings.Join(preferences, ", ") + "]}}\n"
}

// Build replaces whatever the environment holds with a cluster, and scales down those of its apps that do not fit.
func (e *Environment) Build(t testing.TB, c *Cluster) {
	t.Helper()
	e.clear(t)
	e.deny(t, nil)
	var nodes []rollout.NodeConfig
	for _, pool := range withControlPlane(c.Spec) {
		nodes = append(nodes, presentNodes(pool, c.Spec.Version)...)
	}
	e.join(t, nodes...)
	for _, g := range nodes {
		if labels := c.LabelsByHand[g.Name]; labels != nil {
			e.patchNode(t, g.Name, "kubectl-label", func(node *corev1.Node) { maps.Copy(node.Labels, labels) })
		}
	}

	// One at a time, so that the seed decides which of them get the room.
	for i := range c.Apps {
		e.prepare(t, c.Apps[i])
		e.deploy(t, &c.Apps[i])
	}
	e.drift(t, c.Apps)
	for _, a := range c.Apps {
		if a.PDB != nil {
			must(t, e.workload.Client.Create(t.Context(), a.pdb()), "creating the PDB of "+a.Name)
		}
	}
	e.workload.Settle(t)
}

func (e *Environment) deploy(t testing.TB, a *App) {
	t.Helper()
	e.workload.Create(t, a.App)
	pods := e.workload.Settle(t).Selected(rollout.AppNamespace, a.Selector())
	ready := int32(len(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !rollout.PodReady(pod) })))
	if ready == a.Replicas || a.LeftPending {
		return
	}
	a.shrink(ready)
	scale := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, ready))
	must(t, e.workload.Client.Patch(t.Context(), a.Object(), scale), "scaling "+a.Name)
	e.waitUntil(t, a.Name+" to shrink",
		func(c *rollout.Contents) bool {
			return len(c.Selected(rollout.AppNamespace, a.Selector())) <= int(ready)
		})
}

func (e *Environment) clear(t testing.TB) {
	t.Helper()
	for _, node := range e.workload.Settle(t).Nodes.Items {
		e.workload.PowerOff(node.Name)
	}
	// A controller that has not seen its object go may make one more pod.
	testbed.Eventually(t, "the environment to be empty", func() error {
		var errs []error
		for _, kind := range []client.Object{
			&policyv1.PodDisruptionBudget{}, &appsv1.Deployment{}, &appsv1.StatefulSet{},
			&appsv1.ReplicaSet{}, &appsv1.ControllerRevision{}, &corev1.PersistentVolumeClaim{},
			&corev1.ResourceQuota{}, &corev1.ConfigMap{}, &corev1.Secret{},
		} {
			errs = append(errs, e.workload.Client.DeleteAllOf(t.Context(), kind, client.InNamespace(rollout.AppNamespace)))
		}
		errs = append(errs, e.workload.Client.DeleteAllOf(t.Context(), &corev1.Node{}))
		errs = append(errs, e.workload.Client.DeleteAllOf(t.Context(), &corev1.PersistentVolume{}))
		for _, namespace := range []string{rollout.AppNamespace, "kube-system"} {
			errs = append(errs, e.workload.Client.DeleteAllOf(t.Context(), &corev1.Pod{},
				client.InNamespace(namespace), client.GracePeriodSeconds(0)))
		}
		time.Sleep(50 * time.Millisecond)
		left, err := e.workload.Read(t.Context(), e.workload.Cached())
		if err == nil && len(left.Pods.Items)+len(left.Nodes.Items) > 0 {
			err = fmt.Errorf("%d pods and %d nodes are left", len(left.Pods.Items), len(left.Nodes.Items))
		}
		for _, kind := range []string{"PersistentVolumeClaim", "PersistentVolume"} {
			if len(e.workload.List(t, "v1", kind, "")) > 0 {
				errs = append(errs, fmt.Errorf("a %s is left", kind))
			}
		}
		return errors.Join(append(errs, err)...)
	})
}

// waitUntil waits until the cluster has settled in a state. The state tells that the cache has caught up.
func (e *Environment) waitUntil(t testing.TB, what string, reached func(*rollout.Contents) bool) *rollout.Contents {
	t.Helper()
	var c *rollout.Contents
	var busy error
	polls := 0
	// The pauses of testbed.Eventually grow, which would add up over hundreds of steps.
	err := wait.PollUntilContextTimeout(t.Context(), 5*time.Millisecond,
		testbed.Patience, true, func(ctx context.Context) (_ bool, err error) {
			if c, err = e.workload.Read(ctx, e.workload.Cached()); err != nil {
				return false, err
			}
			busy = c.Busy()
			if polls++; busy != nil && polls%50 == 0 {
				e.wakeReplicaSets(t)
			}
			return busy == nil && reached(c), nil
		})
	must(t, errors.Join(err, busy), "waiting for "+what)
	return c
}

// wakeReplicaSets saves the wait of a ReplicaSet that was refused many times, which backs off for up to a quarter of an hour.
func (e *Environment) wakeReplicaSets(t testing.TB) {
	t.Helper()
	var sets appsv1.ReplicaSetList
	must(t, e.workload.Client.List(t.Context(), &sets, client.InNamespace(rollout.AppNamespace)), "listing the ReplicaSets")
	touch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {"example.com/woken": %q}}}`, time.Now()))
	for _, set := range sets.Items {
		if len(set.Status.Conditions) > 0 {
			must(t, client.IgnoreNotFound(e.workload.Client.Patch(t.Context(), &set, touch)), "waking "+set.Name)
		}
	}
}

func must(t testing.TB, err error, doing string) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}
