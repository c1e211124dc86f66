// Command capi114 runs some of Cluster API 1.14's own reconcilers against the server in KUBECONFIG:
//
//	capi114 machine|topology
//
// It stands in for the stock manager, whose webhook port listens on every interface.
// This program listens on none.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	topology "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const name = "cluster-api-controller-manager"

var workers = controller.Options{MaxConcurrentReconciles: 10}

func main() {
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	sets := map[string]func(context.Context, ctrl.Manager, clustercache.ClusterCache) error{
		"machine":  addMachine,
		"topology": addTopology,
	}
	if len(args) != 1 || sets[args[0]] == nil {
		return errors.New("usage: capi114 machine|topology")
	}
	if err := feature.MutableGates.Set("ClusterTopology=true"); err != nil {
		return err
	}
	mgr, err := newManager()
	if err != nil {
		return err
	}
	if err := index.AddDefaultIndexes(ctx, mgr); err != nil {
		return err
	}
	secrets, err := setup.CreateSecretCachingClient(mgr)
	if err != nil {
		return err
	}
	workloads, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: secrets,
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions(name, 100, 200),
	}, workers)
	if err != nil {
		return err
	}
	if err := sets[args[0]](ctx, mgr, workloads); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager() (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme, runtimev1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	// The API server takes the field manager's name from here, and the stock binary is called "manager".
	config.UserAgent = "manager"
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Cache:   setup.ManagerCacheOptions(scheme, name, "", 10*time.Minute),
		Client:  setup.ManagerClientOptions(),
	})
}

func addMachine(ctx context.Context, mgr ctrl.Manager, workloads clustercache.ClusterCache) error {
	return errors.Join(
		(&cluster.Reconciler{
			Client:                      mgr.GetClient(),
			APIReader:                   mgr.GetAPIReader(),
			ClusterCache:                workloads,
			RemoteConnectionGracePeriod: 50 * time.Second,
		}).SetupWithManager(ctx, mgr, workers),
		(&machine.Reconciler{
			Client:                      mgr.GetClient(),
			APIReader:                   mgr.GetAPIReader(),
			ClusterCache:                workloads,
			RemoteConditionsGracePeriod: 5 * time.Minute,
		}).SetupWithManager(ctx, mgr, workers),
	)
}

func addTopology(ctx context.Context, mgr ctrl.Manager, workloads clustercache.ClusterCache) error {
	return errors.Join(
		(&clusterclass.Reconciler{Client: mgr.GetClient()}).SetupWithManager(ctx, mgr, workers),
		(&topology.Reconciler{
			Client:       mgr.GetClient(),
			APIReader:    mgr.GetAPIReader(),
			ClusterCache: workloads,
		}).SetupWithManager(ctx, mgr, workers),
	)
}
