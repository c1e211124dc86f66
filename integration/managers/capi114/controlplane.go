package main

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/setup"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
)

var controlPlaneCaching = caching{
	setup.ManagerCacheOptions, setup.ManagerClientOptions, setup.CreateSecretCachingClient,
	setup.ClusterCacheCacheOptions, setup.ClusterCacheClientOptions,
}

func addControlPlane(ctx context.Context, mgr manager) error {
	return errors.Join(
		(&kubeadmcontrolplane.Reconciler{
			Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), SecretCachingClient: mgr.secrets, ClusterCache: mgr.workloads,
			EtcdDialTimeout: 10 * time.Second, EtcdCallTimeout: 15 * time.Second, RemoteConditionsGracePeriod: remoteConditionsGracePeriod,
		}).SetupWithManager(ctx, mgr, paced(3*time.Second)),
		(&admission.KubeadmControlPlane{}).SetupWebhookWithManager(mgr),
		(&admission.KubeadmControlPlaneTemplate{}).SetupWebhookWithManager(mgr),
		(&admission.ScaleValidator{Client: mgr.GetClient()}).SetupWebhookWithManager(mgr),
	)
}
