package rollout

import (
	"context"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
)

var scheme = runtime.NewScheme()

func init() {
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, clusterv1.AddToScheme,
		controlplanev1.AddToScheme, bootstrapv1.AddToScheme)
	utilruntime.Must(kinds.AddToScheme(scheme))
}

// view is two ways to read a server. Whatever polls reads the cache, so that many clusters fit on a small machine.
type view struct {
	live   client.Client
	cached cache.Cache
}

func startView(t testing.TB, s *testbed.Server) *view {
	t.Helper()
	live, err := client.New(s.Config, client.Options{Scheme: scheme})
	must(t, err, "making a client")
	cached, err := cache.New(s.Config, cache.Options{
		Scheme: scheme, Mapper: live.RESTMapper(), DefaultTransform: cache.TransformStripManagedFields(),
	})
	must(t, err, "making a cache")
	var running sync.WaitGroup
	running.Go(func() { _ = cached.Start(t.Context()) })
	t.Cleanup(running.Wait)
	cached.WaitForCacheSync(t.Context())
	return &view{live: live, cached: cached}
}

// keepRunning calls a stand-in's sync until the test ends: twice a second, and whenever it is woken.
// What fails, often for a stale cache, is left to the next pass. If the test fails, the last error is shown.
func keepRunning(t testing.TB, name string, wake <-chan struct{}, pass func(context.Context) error) {
	var last error
	var running sync.WaitGroup
	running.Go(func() {
		for ctx := t.Context(); ctx.Err() == nil; {
			if err := pass(ctx); ctx.Err() == nil {
				last = err
			}
			select {
			case <-ctx.Done():
			case <-wake:
			case <-time.After(500 * time.Millisecond):
			}
		}
	})
	t.Cleanup(func() {
		running.Wait()
		if t.Failed() && last != nil {
			t.Logf("the last pass of %s failed: %v", name, last)
		}
	})
}
