package replay

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/rollout"
)

// driver stands in for Cluster API during one upgrade.
type driver struct {
	*Environment
	t      testing.TB
	random random
	// version is that of the new nodes.
	version string
	// zones are those in which the cluster has nodes.
	zones []string

	booting []booting
	steps   []string
}

// booting is a node that has been asked for, and has not joined.
type booting struct {
	pool   *poolRollout
	serial int
}

// Upgrade replaces the nodes of the cluster that was last built, pool after pool, until it has finished or stalled.
// The seed decides the zone of a node whose pool has none, and whether a drain or a new VM is the quicker.
func (e *Environment) Upgrade(t testing.TB, c *Cluster) Outcome {
	t.Helper()
	pools, version := c.replacedPools()
	d := &driver{Environment: e, t: t, random: newRandom(c.Seed, driving), version: version}
	for _, pool := range withControlPlane(c.Spec) {
		d.zones = append(d.zones, zoneOf(pool))
	}
	before := readyPods(e.workload.Settle(t))
	for _, pool := range pools {
		if r := newPoolRollout(pool); !d.upgradePool(r) {
			return stalled(e.workload.Settle(t), r.draining, d.steps)
		}
	}
	d.boot(len(d.booting))
	d.askSchedulerAgain()
	return finished(before, e.workload.Settle(t), d.steps)
}

func (d *driver) log(format string, args ...any) {
	d.steps = append(d.steps, fmt.Sprintf(format, args...))
}

// upgradePool returns false if the pool stalls.
func (d *driver) upgradePool(r *poolRollout) bool {
	if r.Name != "" { // The control plane's nodes get no such taint.
		for _, node := range r.old {
			d.markOutdated(d.t, node)
		}
	}
	// It is a stall only once the scheduler has refused the pending pods again, this many times.
	const retries = 2
	for idle := 0; idle <= retries; {
		for _, serial := range r.scaleUp() {
			d.booting = append(d.booting, booting{r, serial})
		}
		if r.done() {
			return true
		}
		for _, node := range r.scaleDown() {
			d.log("cordon %s", node)
			d.cordon(d.t, node)
		}
		moved := d.drain(r)
		if len(d.booting) > 0 && (!moved || d.random.chance(30)) {
			d.boot(d.random.between(1, len(d.booting)))
			moved = true
		}
		if moved {
			idle = 0
			continue
		}
		idle++
		if idle <= retries {
			d.askSchedulerAgain()
		}
	}
	return false
}

func (d *driver) boot(count int) {
	for _, b := range d.booting[:count] {
		g := nodeConfig(b.pool.Pool, b.serial, d.version)
		if g.Zone == "" && g.Pool != "" {
			g.Zone = oneOf(d.random, d.zones...)
		}
		d.log("join %s in %s", g.Name, g.Zone)
		d.join(d.t, g)
		b.pool.joined++
		d.letSchedulerRetry()
	}
	d.booting = d.booting[count:]
}

// drain makes one pass over the nodes that are draining, and reports whether it removed a pod or a node.
func (d *driver) drain(r *poolRollout) (moved bool) {
	r.draining = slices.DeleteFunc(r.draining, func(node string) bool {
		pods := appPodsOn(d.settled(), node)
		if len(pods) == 0 {
			d.log("remove %s", node)
			d.remove(d.t, node)
			d.letSchedulerRetry()
			moved = true
			return true
		}
		for _, pod := range pods {
			moved = d.evict(pod) || moved
		}
		return false
	})
	return moved
}

// evict reports whether the API server allowed it. If so, the replacement has been created and scheduled, if it can be.
func (d *driver) evict(pod *corev1.Pod) bool {
	err := d.workload.Client.SubResource("eviction").Create(d.t.Context(), pod.DeepCopy(), &policyv1.Eviction{})
	if apierrors.IsTooManyRequests(err) {
		return false
	}
	must(d.t, err, "evicting "+pod.Name)
	d.log("evict a pod of %s from %s", pod.Labels["app"], pod.Spec.NodeName)
	d.waitUntilGone(pod)
	return true
}

func (d *driver) waitUntilGone(pod *corev1.Pod) {
	d.waitUntil(d.t, pod.Name+" to go", func(c *rollout.Contents) bool {
		return !slices.ContainsFunc(c.Pods.Items, func(other corev1.Pod) bool { return other.UID == pod.UID })
	})
}

func (d *driver) settled() *rollout.Contents {
	return d.waitUntil(d.t, "the cluster to settle", func(*rollout.Contents) bool { return true })
}

// letSchedulerRetry gives the pods that are waiting the first chance at a change of nodes.
// Only the order of the steps depends on it.
func (d *driver) letSchedulerRetry() {
	if len(pending(d.settled())) > 0 {
		time.Sleep(50 * time.Millisecond)
	}
}

// askSchedulerAgain deletes each pending pod, so that it is created again.
// Nothing else shows that a refusal is about the cluster as it is now.
func (d *driver) askSchedulerAgain() {
	time.Sleep(100 * time.Millisecond)
	for _, pod := range pending(d.workload.Settle(d.t)) {
		err := d.workload.Client.Delete(d.t.Context(), pod.DeepCopy(), client.Preconditions{ResourceVersion: &pod.ResourceVersion})
		if !apierrors.IsConflict(err) {
			must(d.t, err, "deleting "+pod.Name)
			d.waitUntilGone(pod)
		}
	}
}

func pending(c *rollout.Contents) []*corev1.Pod { return appPodsOn(c, "") }

// appPodsOn returns the pods that a drain evicts, in Cluster API's order.
func appPodsOn(c *rollout.Contents, node string) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, pod := range c.Pods.Items {
		if pod.Namespace == rollout.AppNamespace && pod.Spec.NodeName == node {
			pods = append(pods, &pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}
