// Command capi114 runs Cluster API 1.14's own reconcilers against the server in KUBECONFIG:
//
//	capi114 topology
//	capi114 -webhook-port PORT -webhook-certs DIRECTORY core|controlplane|bootstrap
//
// It stands in for the three stock managers, whose webhook ports listen on every interface.
// The first form runs a part of the core manager and listens on none; the second, on loopback only.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1" //nolint:staticcheck // The webhooks need it.
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // The webhooks need it.
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // The webhooks need it.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/feature"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const (
	// An API server takes the field manager's name from the user agent, and the stock binaries are called "manager".
	userAgent = "manager"

	// These are the stock managers' defaults.
	syncPeriod                  = 10 * time.Minute
	remoteConnectionGracePeriod = 50 * time.Second
	remoteConditionsGracePeriod = 5 * time.Minute
)

var (
	workers = controller.Options{MaxConcurrentReconciles: 10}

	webhookPort  = flag.Int("webhook-port", 0, "The port on loopback for the admission webhooks.")
	webhookCerts = flag.String("webhook-certs", "", "The directory with their tls.crt and tls.key.")
)

// caching is how one of the stock managers reads its own server and the workload clusters.
type caching struct {
	cache          func(scheme *runtime.Scheme, name, namespace string, syncPeriod time.Duration) cache.Options
	client         func() client.Options
	secrets        func(ctrl.Manager) (client.Client, error)
	workloadCache  func() clustercache.CacheOptions
	workloadClient func(name string, qps float32, burst int) clustercache.ClientOptions
}

// manager is what reconcilers and webhooks are added to.
type manager struct {
	ctrl.Manager
	secrets   client.Client
	workloads clustercache.ClusterCache
}

var programs = map[string]struct {
	caching  caching
	gates    string
	webhooks bool
	add      func(context.Context, manager) error
}{
	"topology":     {coreCaching, "ClusterTopology=true", false, addTopology},
	"core":         {coreCaching, "ClusterTopology=true,RuntimeSDK=true", true, addCore},
	"controlplane": {controlPlaneCaching, "ClusterTopology=true", true, addControlPlane},
	"bootstrap":    {bootstrapCaching, "ClusterTopology=true", true, addBootstrap},
}

func main() {
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, name string) error {
	program, known := programs[name]
	if !known || flag.NArg() != 1 || program.webhooks != (*webhookPort > 0) {
		return errors.New("usage: capi114 topology, " +
			"or capi114 -webhook-port PORT -webhook-certs DIRECTORY core|controlplane|bootstrap")
	}
	if err := feature.MutableGates.Set(program.gates); err != nil {
		return err
	}
	mgr, err := newManager(ctx, name, program.caching)
	if err != nil {
		return err
	}
	if err := program.add(ctx, mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(ctx context.Context, name string, c caching) (mgr manager, err error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme, runtimev1.AddToScheme, controlplanev1.AddToScheme, bootstrapv1.AddToScheme,
		clusterv1beta1.AddToScheme, controlplanev1beta1.AddToScheme, bootstrapv1beta1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return mgr, err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return mgr, err
	}
	config.UserAgent = userAgent
	mgr.Manager, err = ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Cache:   c.cache(scheme, name, "", syncPeriod),
		Client:  c.client(),
		// It is started only if a webhook is added.
		WebhookServer: webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: *webhookPort, CertDir: *webhookCerts}),
	})
	if err != nil {
		return mgr, err
	}
	if mgr.secrets, err = c.secrets(mgr.Manager); err != nil {
		return mgr, err
	}
	options := clustercache.Options{SecretClient: mgr.secrets, Cache: c.workloadCache(), Client: c.workloadClient(name, 100, 200)}
	options.Client.UserAgent = userAgent
	mgr.workloads, err = clustercache.SetupWithManager(ctx, mgr.Manager, options, workers)
	return mgr, err
}
