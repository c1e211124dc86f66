// Package scene stages stalled upgrades on the real Kubernetes and Cluster API controllers.
// The objects are made up, and only the kubelet and the infrastructure provider are stand-ins.
package scene

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
)

// Kubelet stands in for the kubelets of all Nodes: scheduled pods become ready, and deleted ones end.
type Kubelet struct {
	client client.Client

	mu    sync.Mutex
	ended map[string]int
}

// StartKubelet runs a Kubelet until the test ends.
func StartKubelet(t testing.TB, s *testbed.Server) *Kubelet {
	k := &Kubelet{client: s.Client, ended: map[string]int{}}
	var running sync.WaitGroup
	running.Go(func() { wait.UntilWithContext(t.Context(), k.sync, 200*time.Millisecond) })
	t.Cleanup(running.Wait)
	return k
}

// Ended counts the pods of a namespace that have ended.
func (k *Kubelet) Ended(namespace string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.ended[namespace]
}

// sync leaves whatever fails to its next pass.
func (k *Kubelet) sync(ctx context.Context) {
	var pods corev1.PodList
	if k.client.List(ctx, &pods) != nil {
		return
	}
	for _, pod := range pods.Items {
		switch {
		case pod.Spec.NodeName == "":
		case pod.DeletionTimestamp != nil:
			if k.client.Delete(ctx, &pod, client.GracePeriodSeconds(0)) == nil && len(pod.Finalizers) == 0 {
				k.mu.Lock()
				k.ended[pod.Namespace]++
				k.mu.Unlock()
			}
		case pod.Status.Phase == corev1.PodPending:
			pod.Status.Phase = corev1.PodRunning
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
			_ = k.client.Status().Update(ctx, &pod)
		}
	}
}

// waitForRollout waits until a Deployment has this many pods, all of them current and ready.
func waitForRollout(t testing.TB, s *testbed.Server, namespace, name string, replicas int64) {
	t.Helper()
	testbed.Eventually(t, "the rollout of "+name, func() error {
		live := s.Get(t, testbed.Object("apps/v1", "Deployment", namespace, name))
		status, _ := live.Object["status"].(map[string]any)
		if status["observedGeneration"] != live.GetGeneration() {
			return fmt.Errorf("its status is out of date: %v", status)
		}
		for _, field := range []string{"replicas", "updatedReplicas", "readyReplicas"} {
			if count, _ := status[field].(int64); count != replicas {
				return fmt.Errorf("want %d %s: %v", replicas, field, status)
			}
		}
		return nil
	})
}
