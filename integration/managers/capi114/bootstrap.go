package main

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/setup"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
)

var bootstrapCaching = caching{
	setup.ManagerCacheOptions, setup.ManagerClientOptions, setup.CreateSecretCachingClient,
	setup.ClusterCacheCacheOptions, setup.ClusterCacheClientOptions,
}

func addBootstrap(ctx context.Context, mgr manager) error {
	return errors.Join(
		(&kubeadmconfig.Reconciler{
			Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), SecretCachingClient: mgr.secrets, ClusterCache: mgr.workloads,
			TokenTTL: kubeadmconfig.DefaultTokenTTL,
		}).SetupWithManager(ctx, mgr, paced(time.Second)),
		(&admission.KubeadmConfig{}).SetupWebhookWithManager(mgr),
		(&admission.KubeadmConfigTemplate{}).SetupWebhookWithManager(mgr),
	)
}
