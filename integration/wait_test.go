package integration

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

func TestWait(t *testing.T) {
	t.Parallel()
	made := madeup.New(madeup.V1beta2, time.Now())
	shop := made.AddCluster("team-a", "shop", "v1.32.3")
	made.AddCluster("team-a", "docs", "v1.32.3")
	made.AddCluster("team-a", "stuck", "v1.32.3").StallOnAgents("v1.33.1")
	made.AddCluster("team-a", "resized", "v1.32.3").Drain("np-1", "1m", "* Pod web/a: deletionTimestamp set, but still not removed from the Node")
	sv, wc := loadSupervisor(t, made), loadWorkload(t, shop)
	kubeconfig := testbed.Kubeconfig(t, sv.Admin.Context("sv1", "team-a"))
	wait := func(t *testing.T, kubeconfig, cluster, version string, more ...string) *testbed.Process {
		return testbed.Start(t, kubeconfig, append([]string{"wait", cluster, "--for", version, "--interval", "200ms"}, more...)...)
	}

	t.Run("holds at every stage of an upgrade", func(t *testing.T) {
		p, upgrade := wait(t, kubeconfig, "shop", "v1.33.1"), newScriptedRollout(shop, sv, wc)
		p.WaitForOutput(t, "0 of 3 machines replaced; waiting for the change to v1.33.1 to arrive")
		upgrade.admit(t, "v1.33.1")
		p.WaitForOutput(t, "waiting for the cluster to be unpaused")
		upgrade.moveAddons(t, "v1.33.1")
		upgrade.replace(t, 0, "v1.33.1")
		p.WaitForOutput(t, "1 of 3 machines replaced; waiting for 2 more Machines")
		addons := upgrade.object("ClusterBootstrap", "")
		sv.PatchStatus(t, addons, `status: {conditions: [{type: Antrea-Reconciling, status: "True"}]}`)
		upgrade.replace(t, 1, "v1.33.1")
		upgrade.replace(t, 2, "v1.33.1")
		p.WaitForOutput(t, "3 of 3 machines replaced; waiting for the add-ons to reconcile")
		sv.PatchStatus(t, addons, `status: {conditions: []}`)
		if done := p.Wait(t).Expect(t, 0); strings.ContainsAny(done.Stderr, "\r\x1b") {
			t.Errorf("with no terminal, progress should be plain lines: %q", done.Stderr)
		}
	})

	t.Run("holds during a rollout at the same version", func(t *testing.T) {
		p := wait(t, kubeconfig, "resized", "v1.32.3")
		p.WaitForOutput(t, "resized-np-1 is being deleted")
		pool := made.Find("MachineDeployment/resized-np")[0]
		sv.PatchStatus(t, pool, `status: {upToDateReplicas: 1}`)
		sv.Patch(t, made.Find("Machine/resized-np-1")[0], `metadata: {finalizers: null}`)
		p.WaitForOutput(t, "MachineDeployment resized-np is not up to date")
		sv.PatchStatus(t, pool, `status: {upToDateReplicas: 2}`)
		p.WaitForOutput(t, "1 more Machine in pool np")
		made.Cluster("resized").AddMachine("np-3", "v1.32.3", "0s")
		sv.Load(t, made.Find("Machine/resized-np-3")...)
		p.Wait(t).Expect(t, 0)
	})

	t.Run("fails early on the Pinniped loop, with the fix", func(t *testing.T) {
		mustContain(t, wait(t, kubeconfig, "stuck", "1.33").Wait(t).Expect(t, 3).Stdout, "kubectl vks drainrule pinniped stuck -n team-a")
	})

	t.Run("fails early on a version that cannot come", func(t *testing.T) {
		mustContain(t, wait(t, kubeconfig, "docs", "1.31").Wait(t).Expect(t, 3).Stdout, "is lower than")
	})

	t.Run("times out", func(t *testing.T) {
		mustContain(t, wait(t, kubeconfig, "docs", "1.33", "--timeout", "2s").Wait(t).Expect(t, 3).Stdout, "Timed out after 2s")
	})

	t.Run("refuses a cluster that is not there", func(t *testing.T) {
		mustContain(t, wait(t, kubeconfig, "dcos", "1.33").Wait(t).Expect(t, 1).Stderr, `no cluster "dcos"`)
	})

	t.Run("gives up on what it may never read", func(t *testing.T) {
		blind := sv.AddUser(t, testbed.Read("team-a", "clusters.cluster.x-k8s.io"))
		mustContain(t, wait(t, testbed.Kubeconfig(t, blind.Context("sv1", "team-a")), "docs", "1.32").Wait(t).Expect(t, 4).Stdout, "may not list machines")
	})

	t.Run("rides out errors, and picks up a new login", func(t *testing.T) {
		proxy := testbed.StartProxy(t, sv.Admin)
		kubeconfig := testbed.Kubeconfig(t, proxy.Context("sv1", "team-a"))
		proxy.Always(testbed.Path("machines"), testbed.Status(http.StatusInternalServerError))
		p := wait(t, kubeconfig, "docs", "1.32")
		p.WaitForOutput(t, "Could not list machines")
		proxy.Always(testbed.Any, testbed.Status(http.StatusUnauthorized))
		p.WaitForOutput(t, "has expired")
		if err := os.Rename(testbed.Kubeconfig(t, sv.Admin.Context("sv1", "team-a")), kubeconfig); err != nil {
			t.Fatal(err)
		}
		p.Wait(t).Expect(t, 0)
	})
}
