package rollout

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
)

const releaseLabel = "run.tanzu.vmware.com/tkr"

// Bootstrap names the cluster's ClusterBootstrap.
func (c *Cluster) Bootstrap() *unstructured.Unstructured {
	return testbed.Object("run.tanzu.vmware.com/v1alpha3", "ClusterBootstrap", c.Namespace, ClusterName)
}

// syncAddons stands in for VKS's closed controllers: the Cluster's label and its add-ons follow its version.
func (c *Cluster) syncAddons(ctx context.Context) error {
	var cluster clusterv1.Cluster
	bootstrap, server := c.Bootstrap(), c.supervisor.view
	if err := errors.Join(server.cached.Get(ctx, c.key(), &cluster), server.cached.Get(ctx, c.key(), bootstrap)); err != nil {
		return err
	}
	r, known := releaseOf(cluster.Spec.Topology.Version)
	if !known {
		return errors.New("there is no made-up release " + cluster.Spec.Topology.Version)
	}
	vks := client.WithFieldOwner(server.live, "manager")
	if cluster.Labels[releaseLabel] != r.Name() {
		return vks.Patch(ctx, &cluster, mergePatch{"metadata": values{"labels": values{releaseLabel: r.Name()}}})
	}
	if paused, _, _ := unstructured.NestedBool(bootstrap.Object, "spec", "paused"); paused || resolvedRelease(bootstrap) == r.Name() {
		return nil
	}

	packages := values{"kapp": values{"refName": r.KappRef()}, "cni": values{"refName": r.AntreaRef()}}
	install := testbed.Object("packaging.carvel.dev/v1alpha1", "PackageInstall", c.Namespace, ClusterName+"-kapp-controller")
	if err := errors.Join(
		vks.Patch(ctx, bootstrap, mergePatch{"spec": packages}),
		vks.Status().Patch(ctx, install, statusPatch(values{"version": r.KappVersion(), "lastAttemptedVersion": r.KappVersion()})),
	); err != nil {
		return err
	}
	return vks.Status().Patch(ctx, bootstrap, statusPatch(values{"resolvedTKR": r.Name()}))
}

func resolvedRelease(bootstrap *unstructured.Unstructured) string {
	return text(bootstrap, "status", "resolvedTKR")
}
