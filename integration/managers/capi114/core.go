package main

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topology "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologydeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologyset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/util/index"
)

var coreCaching = caching{
	setup.ManagerCacheOptions, setup.ManagerClientOptions, setup.CreateSecretCachingClient,
	setup.ClusterCacheCacheOptions, setup.ClusterCacheClientOptions,
}

func addCore(ctx context.Context, mgr manager) error {
	return errors.Join(
		index.AddDefaultIndexes(ctx, mgr),
		clusterReconciler(mgr).SetupWithManager(ctx, mgr, paced(5*time.Second)),
		machineReconciler(mgr).SetupWithManager(ctx, mgr, paced(2*time.Second)),
		classReconciler(mgr).SetupWithManager(ctx, mgr, workers),
		topologyReconciler(mgr).SetupWithManager(ctx, mgr, paced(6*time.Second)),
		addPoolReconcilers(ctx, mgr),
		addCoreWebhooks(mgr),
	)
}

func addTopology(ctx context.Context, mgr manager) error {
	return errors.Join(
		index.AddDefaultIndexes(ctx, mgr),
		classReconciler(mgr).SetupWithManager(ctx, mgr, workers),
		topologyReconciler(mgr).SetupWithManager(ctx, mgr, workers),
	)
}

func clusterReconciler(mgr manager) *cluster.Reconciler {
	return &cluster.Reconciler{
		Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), ClusterCache: mgr.workloads,
		RemoteConnectionGracePeriod: remoteConnectionGracePeriod,
	}
}

func machineReconciler(mgr manager) *machine.Reconciler {
	return &machine.Reconciler{
		Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), ClusterCache: mgr.workloads,
		RemoteConditionsGracePeriod: remoteConditionsGracePeriod,
	}
}

func classReconciler(mgr manager) *clusterclass.Reconciler {
	return &clusterclass.Reconciler{Client: mgr.GetClient(), RuntimeClient: noExtensions{}}
}

func topologyReconciler(mgr manager) *topology.Reconciler {
	return &topology.Reconciler{
		Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), ClusterCache: mgr.workloads, RuntimeClient: noExtensions{},
	}
}

func addPoolReconcilers(ctx context.Context, mgr manager) error {
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	return errors.Join(
		(&machinedeployment.Reconciler{Client: c, APIReader: live}).SetupWithManager(ctx, mgr, paced(3*time.Second)),
		(&machineset.Reconciler{
			Client: c, APIReader: live, ClusterCache: mgr.workloads, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
		}).SetupWithManager(ctx, mgr, paced(3*time.Second)),
		(&machinehealthcheck.Reconciler{Client: c, ClusterCache: mgr.workloads}).SetupWithManager(ctx, mgr, workers),
		(&topologydeployment.Reconciler{Client: c, APIReader: live}).SetupWithManager(ctx, mgr, workers),
		(&topologyset.Reconciler{Client: c, APIReader: live}).SetupWithManager(ctx, mgr, workers),
	)
}

func addCoreWebhooks(mgr manager) error {
	return errors.Join(
		(&admission.ClusterClass{Client: mgr.GetClient()}).SetupWebhookWithManager(mgr),
		(&admission.Cluster{Client: mgr.GetClient(), ClusterCacheReader: mgr.workloads}).SetupWebhookWithManager(mgr),
		(&admission.MachineDeployment{}).SetupWebhookWithManager(mgr),
		(&admission.MachineSet{}).SetupWebhookWithManager(mgr),
		(&admission.Machine{}).SetupWebhookWithManager(mgr),
		(&admission.MachineHealthCheck{}).SetupWebhookWithManager(mgr),
		(&admission.MachineDrainRule{}).SetupWebhookWithManager(mgr),
	)
}
