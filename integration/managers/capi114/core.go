package main

import (
	"context"
	"errors"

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
		addMachineReconcilers(ctx, mgr),
		addTopologyReconcilers(ctx, mgr),
		addPoolReconcilers(ctx, mgr),
		addCoreWebhooks(mgr),
	)
}

func addMachine(ctx context.Context, mgr manager) error {
	return errors.Join(index.AddDefaultIndexes(ctx, mgr), addMachineReconcilers(ctx, mgr))
}

func addTopology(ctx context.Context, mgr manager) error {
	return errors.Join(index.AddDefaultIndexes(ctx, mgr), addTopologyReconcilers(ctx, mgr))
}

func addMachineReconcilers(ctx context.Context, mgr manager) error {
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	return errors.Join(
		(&cluster.Reconciler{
			Client: c, APIReader: live, ClusterCache: mgr.workloads, RemoteConnectionGracePeriod: remoteConnectionGracePeriod,
		}).SetupWithManager(ctx, mgr, workers),
		(&machine.Reconciler{
			Client: c, APIReader: live, ClusterCache: mgr.workloads, RemoteConditionsGracePeriod: remoteConditionsGracePeriod,
		}).SetupWithManager(ctx, mgr, workers),
	)
}

func addTopologyReconcilers(ctx context.Context, mgr manager) error {
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	return errors.Join(
		(&clusterclass.Reconciler{Client: c, RuntimeClient: noExtensions{}}).SetupWithManager(ctx, mgr, workers),
		(&topology.Reconciler{
			Client: c, APIReader: live, ClusterCache: mgr.workloads, RuntimeClient: noExtensions{},
		}).SetupWithManager(ctx, mgr, workers),
	)
}

func addPoolReconcilers(ctx context.Context, mgr manager) error {
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	return errors.Join(
		(&machinedeployment.Reconciler{Client: c, APIReader: live}).SetupWithManager(ctx, mgr, workers),
		(&machineset.Reconciler{
			Client: c, APIReader: live, ClusterCache: mgr.workloads, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
		}).SetupWithManager(ctx, mgr, workers),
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
