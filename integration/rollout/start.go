package rollout

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// BrokenImage crashes as soon as it starts.
const BrokenImage = "registry.example.com/broken"

// creating is the state of a container whose volumes cannot be mounted. Only an Event would say why.
var creating = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}

// StartTimeLabel on a pod says how long it takes from its creation to its start, such as 5s.
const StartTimeLabel = "example.com/start-time"

// start starts a pod, once its time has come and its ConfigMaps and Secrets exist.
func (w *Workload) start(ctx context.Context, pod *corev1.Pod) error {
	if delay, err := time.ParseDuration(pod.Labels[StartTimeLabel]); err == nil && time.Since(pod.CreationTimestamp.Time) < delay {
		return nil
	}
	for _, obj := range requiredConfig(pod) {
		err := w.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
		if apierrors.IsNotFound(err) && !WaitsForConfig(pod) {
			return w.report(ctx, pod, false, creating)
		} else if err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if pod.Spec.Containers[0].Image == BrokenImage {
		return w.report(ctx, pod, false, CrashLoop)
	}
	return w.report(ctx, pod, true, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
}

// WaitsForConfig reports whether the kubelet has found that a pod's ConfigMap or Secret does not exist.
func WaitsForConfig(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodPending && len(pod.Status.ContainerStatuses) > 0
}

func requiredConfig(pod *corev1.Pod) []client.Object {
	var objects []client.Object
	require := func(obj client.Object, name string, optional *bool) {
		if !ptr.Deref(optional, false) {
			obj.SetNamespace(pod.Namespace)
			obj.SetName(name)
			objects = append(objects, obj)
		}
	}
	for _, v := range pod.Spec.Volumes {
		if v.ConfigMap != nil {
			require(&corev1.ConfigMap{}, v.ConfigMap.Name, v.ConfigMap.Optional)
		}
		if v.Secret != nil {
			require(&corev1.Secret{}, v.Secret.SecretName, v.Secret.Optional)
		}
	}
	for _, source := range pod.Spec.Containers[0].EnvFrom {
		if source.ConfigMapRef != nil {
			require(&corev1.ConfigMap{}, source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
		}
		if source.SecretRef != nil {
			require(&corev1.Secret{}, source.SecretRef.Name, source.SecretRef.Optional)
		}
	}
	return objects
}
