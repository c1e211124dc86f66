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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// Stage is a workload cluster that holds one made-up cluster after another.
type Stage struct {
	inside  *rollout.Inside
	metrics []byte
}

// Start starts an empty Stage.
func Start(t testing.TB) *Stage {
	t.Helper()
	s := &Stage{inside: rollout.StartInside(t, rollout.DefaultPodRange, breakTiesByName())}
	s.inside.AddNamespace(t, rollout.AppNamespace)
	s.metrics = s.readMetrics(t)
	return s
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

// Build replaces whatever is on the stage with a cluster, and scales down those of its apps that do not fit.
func (s *Stage) Build(t testing.TB, c *Cluster) {
	t.Helper()
	s.clear(t)
	var guests []rollout.Guest
	for _, pool := range withControlPlane(c.Spec) {
		guests = append(guests, presentGuests(pool, c.Spec.Version)...)
	}
	s.join(t, guests...)
	for _, g := range guests {
		if labels := c.LabelsByHand[g.Name]; labels != nil {
			s.patchNode(t, g.Name, "kubectl-label", func(node *corev1.Node) { maps.Copy(node.Labels, labels) })
		}
	}

	// One at a time, so that the seed decides which of them get the room.
	for i := range c.Apps {
		s.deploy(t, &c.Apps[i])
	}
	for _, a := range c.Apps {
		if a.Budget != nil {
			must(t, s.inside.Client.Create(t.Context(), a.budget()), "creating the budget of "+a.Name)
		}
	}
	s.inside.Settle(t)
}

func (s *Stage) deploy(t testing.TB, a *App) {
	t.Helper()
	s.inside.Create(t, a.App)
	pods := s.inside.Settle(t).Selected(rollout.AppNamespace, a.Selector())
	ready := int32(len(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !rollout.PodReady(pod) })))
	if ready == a.Replicas || a.LeftPending {
		return
	}
	a.shrink(ready)
	scale := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, ready))
	must(t, s.inside.Client.Patch(t.Context(), a.Object(), scale), "scaling "+a.Name)
	s.waitUntil(t, a.Name+" to shrink",
		func(c *rollout.Contents) bool {
			return len(c.Selected(rollout.AppNamespace, a.Selector())) <= int(ready)
		})
}

func (s *Stage) clear(t testing.TB) {
	t.Helper()
	for _, node := range s.inside.Settle(t).Nodes.Items {
		s.inside.PowerOff(node.Name)
	}
	// A controller that has not seen its object go may make one more pod.
	testbed.Eventually(t, "the stage to be empty", func() error {
		var errs []error
		for _, kind := range []client.Object{
			&policyv1.PodDisruptionBudget{}, &appsv1.Deployment{}, &appsv1.StatefulSet{},
			&appsv1.ReplicaSet{}, &appsv1.ControllerRevision{}, &corev1.PersistentVolumeClaim{},
		} {
			errs = append(errs, s.inside.Client.DeleteAllOf(t.Context(), kind, client.InNamespace(rollout.AppNamespace)))
		}
		errs = append(errs, s.inside.Client.DeleteAllOf(t.Context(), &corev1.Node{}), s.inside.Client.DeleteAllOf(t.Context(), &corev1.PersistentVolume{}))
		for _, namespace := range []string{rollout.AppNamespace, "kube-system"} {
			errs = append(errs, s.inside.Client.DeleteAllOf(t.Context(), &corev1.Pod{},
				client.InNamespace(namespace), client.GracePeriodSeconds(0)))
		}
		time.Sleep(50 * time.Millisecond)
		left, err := s.inside.Read(t.Context(), s.inside.Cached())
		if err == nil && len(left.Pods.Items)+len(left.Nodes.Items) > 0 {
			err = fmt.Errorf("%d pods and %d nodes are left", len(left.Pods.Items), len(left.Nodes.Items))
		}
		for _, kind := range []string{"PersistentVolumeClaim", "PersistentVolume"} {
			if len(s.inside.List(t, "v1", kind, "")) > 0 {
				errs = append(errs, fmt.Errorf("a %s is left", kind))
			}
		}
		return errors.Join(append(errs, err)...)
	})
}

// waitUntil waits until the cluster has settled in a state. The state tells that the cache has caught up.
func (s *Stage) waitUntil(t testing.TB, what string, reached func(*rollout.Contents) bool) *rollout.Contents {
	t.Helper()
	var c *rollout.Contents
	var busy error
	// The pauses of testbed.Eventually grow, which would add up over hundreds of steps.
	err := wait.PollUntilContextTimeout(t.Context(), 5*time.Millisecond,
		testbed.Patience, true, func(ctx context.Context) (_ bool, err error) {
			if c, err = s.inside.Read(ctx, s.inside.Cached()); err != nil {
				return false, err
			}
			busy = c.Busy()
			return busy == nil && reached(c), nil
		})
	must(t, errors.Join(err, busy), "waiting for "+what)
	return c
}

func must(t testing.TB, err error, doing string) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}
