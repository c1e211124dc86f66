package rollout

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cni names the DaemonSet without whose pod no node is Ready.
const cni = "antrea-agent"

// Health is how a node's kubelet fares.
type Health int

const (
	// Healthy starts the pods that are scheduled, and ends those that are deleted.
	Healthy Health = iota
	// NoNetwork has a CNI pod that crashes. The Node is not Ready, and only pods on the host's network start.
	NoNetwork
	// RuntimeDown reports that the Node is not Ready, and can neither start nor end a pod.
	RuntimeDown
	// Dead says nothing. The Node's conditions are Unknown, as the controller manager sets them in the end.
	Dead
)

// SetHealth changes how a node's kubelet fares from now on.
func (in *Inside) SetHealth(node string, h Health) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.kubelets[node] = h
}

// PowerOff stops a node's kubelet, and leaves its Node and pods as they are.
func (in *Inside) PowerOff(node string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.kubelets, node)
}

func (in *Inside) runningKubelets() map[string]Health {
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.kubelets)
}

func (in *Inside) syncKubelets(ctx context.Context) error {
	var nodes corev1.NodeList
	var pods corev1.PodList
	// No copies are made here: whatever is changed below is copied first.
	shared := client.UnsafeDisableDeepCopy
	if err := errors.Join(in.view.cached.List(ctx, &nodes, shared), in.view.cached.List(ctx, &pods, shared)); err != nil {
		return err
	}
	kubelets := in.runningKubelets()
	var errs []error
	for _, node := range nodes.Items {
		health, running := kubelets[node.Name]
		if !running {
			continue
		}
		if health == Healthy && node.Spec.PodCIDR == "" {
			health = NoNetwork
		}
		hasCNI := false
		for _, pod := range pods.Items {
			if pod.Spec.NodeName == node.Name {
				hasCNI = hasCNI || pod.Labels["component"] == cni && PodReady(&pod)
				errs = append(errs, in.syncPod(ctx, &pod, health))
			}
		}
		if health == Healthy && !hasCNI {
			health = NoNetwork
		}
		errs = append(errs, in.syncNode(ctx, &node, health))
	}
	return errors.Join(errs...)
}

func (in *Inside) syncNode(ctx context.Context, node *corev1.Node, health Health) error {
	conditions := nodeConditions(health)
	if slices.EqualFunc(conditions, node.Status.Conditions, func(a, b corev1.NodeCondition) bool { return a.Message == b.Message }) {
		return nil
	}
	node = node.DeepCopy()
	node.Status.Conditions = conditions
	return in.Client.Status().Update(ctx, node, asKubelet)
}

func (in *Inside) syncPod(ctx context.Context, pod *corev1.Pod, health Health) error {
	isCNI := pod.Labels["component"] == cni
	switch {
	case health == RuntimeDown || health == Dead:
		if PodReady(pod) {
			return in.report(ctx, pod, false, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
		}
	case pod.DeletionTimestamp != nil:
		return in.end(ctx, pod)
	case isCNI && health == NoNetwork:
		if PodReady(pod) || pod.Status.Phase == corev1.PodPending {
			return in.report(ctx, pod, false, CrashLoop)
		}
	case isCNI && !PodReady(pod), pod.Status.Phase == corev1.PodPending && (health == Healthy || pod.Spec.HostNetwork):
		return in.report(ctx, pod, true, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
	}
	return nil
}

// CrashLoop is the state of a container that keeps failing.
var CrashLoop = corev1.ContainerState{
	Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off 5m0s restarting failed container"},
}

func (in *Inside) report(ctx context.Context, pod *corev1.Pod, ready bool, state corev1.ContainerState) error {
	pod = pod.DeepCopy()
	status, now := corev1.ConditionFalse, metav1.Now()
	if ready {
		status = corev1.ConditionTrue
	}
	pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, &now
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: pod.CreationTimestamp},
		{Type: corev1.PodReady, Status: status, LastTransitionTime: now},
	}
	pod.Status.ContainerStatuses = nil
	for _, c := range pod.Spec.Containers {
		container := corev1.ContainerStatus{Name: c.Name, Image: c.Image, Ready: ready, State: state}
		if state.Waiting != nil {
			container.RestartCount, container.LastTerminationState.Terminated = 6, &corev1.ContainerStateTerminated{
				ExitCode: 1,
				Reason:   "Error",
			}
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, container)
	}
	return in.Client.Status().Update(ctx, pod, asKubelet)
}

func (in *Inside) end(ctx context.Context, pod *corev1.Pod) error {
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return nil // Only a finalizer keeps it.
	}
	// A real pod takes longer to end than its budget takes to notice. If a StatefulSet's pod came
	// back first, under the same name, the budget would count it as evicted for two minutes.
	var budgets policyv1.PodDisruptionBudgetList
	if err := in.Client.List(ctx, &budgets, client.InNamespace(pod.Namespace)); err != nil {
		return err
	}
	for _, budget := range budgets.Items {
		if _, unnoticed := budget.Status.DisruptedPods[pod.Name]; unnoticed {
			return nil
		}
	}
	return client.IgnoreNotFound(in.Client.Delete(ctx, pod.DeepCopy(), client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
}

func nodeConditions(health Health) []corev1.NodeCondition {
	conditions := []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Reason: "KubeletHasSufficientMemory", Message: "kubelet has sufficient memory available"},
		{Type: corev1.NodeDiskPressure, Reason: "KubeletHasNoDiskPressure", Message: "kubelet has no disk pressure"},
		{Type: corev1.NodePIDPressure, Reason: "KubeletHasSufficientPID", Message: "kubelet has sufficient PID available"},
		{Type: corev1.NodeReady, Reason: "KubeletNotReady"},
	}
	for i := range conditions {
		c := &conditions[i]
		c.Status, c.LastHeartbeatTime, c.LastTransitionTime = corev1.ConditionFalse, metav1.Now(), metav1.Now()
		switch {
		case health == Dead:
			c.Status, c.Reason, c.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
		case c.Type != corev1.NodeReady:
		case health == Healthy:
			c.Status, c.Reason, c.Message = corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status"
		case health == RuntimeDown:
			c.Message = "container runtime is down"
		case health == NoNetwork:
			c.Message = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady " +
				"message:Network plugin returns error: cni plugin not initialized"
		}
	}
	return conditions
}
