// Command capi18 runs Cluster API 1.8's own reconcilers, for topologies or for Machines, against the server in KUBECONFIG.
// It listens on no port. It is a module of its own because a module can hold one Cluster API only.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/v1beta1"
	"sigs.k8s.io/cluster-api/api/v1beta1/index"
	"sigs.k8s.io/cluster-api/controllers"
	"sigs.k8s.io/cluster-api/controllers/remote"
	poolv1 "sigs.k8s.io/cluster-api/exp/api/v1beta1"
	runtimev1 "sigs.k8s.io/cluster-api/exp/runtime/api/v1alpha1"
	"sigs.k8s.io/cluster-api/feature"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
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
	workloads, err := remote.NewClusterCacheTracker(mgr, remote.ClusterCacheTrackerOptions{
		Log: &ctrl.Log, Indexes: []remote.Index{remote.NodeProviderIDIndex},
	})
	if err != nil {
		return err
	}
	workers := controller.Options{MaxConcurrentReconciles: 10}
	// With this argument it replaces the Machines of a MachineDeployment, and leaves the topology alone.
	if slices.Contains(os.Args, "machines") {
		cached, live := mgr.GetClient(), mgr.GetAPIReader()
		if err := errors.Join(
			(&controllers.MachineReconciler{Client: cached, APIReader: live, Tracker: workloads}).SetupWithManager(ctx, mgr, workers),
			(&controllers.MachineSetReconciler{Client: cached, APIReader: live, Tracker: workloads}).SetupWithManager(ctx, mgr, workers),
			(&controllers.MachineDeploymentReconciler{Client: cached, APIReader: live}).SetupWithManager(ctx, mgr, workers),
		); err != nil {
			return err
		}
		return mgr.Start(ctx)
	}
	err = errors.Join(
		(&controllers.ClusterClassReconciler{Client: mgr.GetClient()}).SetupWithManager(ctx, mgr, workers),
		(&controllers.ClusterTopologyReconciler{
			Client:    mgr.GetClient(),
			APIReader: mgr.GetAPIReader(),
			Tracker:   workloads,
		}).SetupWithManager(ctx, mgr, workers),
	)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager() (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme, poolv1.AddToScheme, runtimev1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	// The API server takes the field manager's name from here, and the stock binary is called "manager".
	config.UserAgent = "manager"
	config.QPS = -1
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Client: client.Options{Cache: &client.CacheOptions{
			DisableFor:   []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}},
			Unstructured: true,
		}},
	})
}
