package integration

import (
	"fmt"
	"testing"
	"time"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// The ClusterBootstrap stays as it was, as nothing is known to remove it.
func TestFrom136To137OnVKS38(t *testing.T) {
	t.Parallel()
	made := madeup.Today(time.Now())
	shop, next := made.Cluster("shop"), madeup.ReleaseOf("v1.37.1")
	sv, wc := loadSupervisor(t, made), loadWorkload(t, shop)
	kubeconfig := testbed.Kubeconfig(t, sv.Admin.Context("sv1", "team-a"), wc.Admin.Context("shop", ""))

	version := testbed.Run(t, kubeconfig, "path", "--to", "1.37", "-o", "jsonpath={.clusters[0].hops[*].version}").Expect(t, 0).Stdout
	if report := preflight(t, kubeconfig, 0, "--to", version); version != next.Kubernetes || report.Partial || len(report.with(warning)) > 0 {
		t.Fatalf("to %s: %+v", version, report)
	}

	wait, upgrade := testbed.Start(t, kubeconfig, "wait", "shop", "--for", "1.37", "--interval", "200ms"), newScriptedRollout(shop, sv, wc)
	antrea := func(ready string) {
		sv.PatchStatus(t, upgrade.object("ClusterAddon", "-antrea"),
			fmt.Sprintf(`status: {conditions: [{type: Ready, status: %q, lastTransitionTime: %q}]}`, ready, made.Ago("0s")))
	}
	antrea("False")
	sv.Patch(t, upgrade.object("Cluster", ""),
		fmt.Sprintf(`{metadata: {labels: {run.tanzu.vmware.com/tkr: %s}}, spec: {topology: {version: %s}}}`, next.Name(), version))
	for i := range upgrade.machines {
		upgrade.replace(t, i, "v1.37.1")
	}
	wait.WaitForOutput(t, "waiting for the add-ons to reconcile: shop-antrea")
	antrea("True")
	wait.Wait(t).Expect(t, 0)

	if report := preflight(t, kubeconfig, 0); report.Clusters[0].Release != next.Version {
		t.Errorf("afterwards: %+v", report.Clusters)
	}
	sv.Delete(t, upgrade.object("ClusterBootstrap", ""))
	preflight(t, kubeconfig, 0)
}
