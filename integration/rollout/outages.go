package rollout

import (
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
)

// WatchOutages follows every change of a pod in the AppNamespace. It returns a function that names
// the apps which have lost their last ready pod since. A pod that is terminating is not ready.
func (w *Workload) WatchOutages(t testing.TB) func() []string {
	t.Helper()
	var mu sync.Mutex
	ready := map[string]sets.Set[types.UID]{}
	down := sets.New[string]()
	note := func(obj any, exists bool) {
		pod, isPod := obj.(*corev1.Pod)
		if !isPod || pod.Namespace != AppNamespace {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		app := pod.Labels["app"]
		switch {
		case exists && PodReady(pod) && pod.DeletionTimestamp == nil:
			ready[app] = sets.New(pod.UID).Union(ready[app])
		case ready[app].Has(pod.UID) && ready[app].Delete(pod.UID).Len() == 0:
			down.Insert(app)
		}
	}
	informer, err := w.view.cached.GetInformer(t.Context(), &corev1.Pod{})
	must(t, err, "watching the pods")
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { note(obj, true) },
		UpdateFunc: func(_, obj any) { note(obj, true) },
		DeleteFunc: func(obj any) { note(obj, false) },
	})
	must(t, err, "watching the pods")
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return sets.List(down)
	}
}
