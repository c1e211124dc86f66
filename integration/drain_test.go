package integration

import (
	"testing"

	"kubectl-vks/integration/scene"
	"kubectl-vks/integration/testbed"
)

// It sorts before the fix's rule, and has one of the two agents evicted.
const drainShadowingRule = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDrainRule
metadata: {namespace: team-a, name: evict-tmc}
spec:
  drain: {behavior: Drain}
  pods: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: vmware-system-tmc}}}]
`

func drainScene(t *testing.T) (d *scene.Drain, kubeconfig string) {
	d = scene.StartDrain(t)
	kubeconfig = testbed.Kubeconfig(t, d.Supervisor.Admin.Context("sv", "default"), d.Workload.Admin.Context("shop", ""))
	before := preflight(t, kubeconfig, 0, "shop", "-n", "team-a", "--check", "pinniped-drain")
	fixEqual(t, "the warnings before the drain", before.with("warning"), []string{"shop pinniped-drain AgentNotCovered"})
	d.DeleteMachine(t)
	return d, kubeconfig
}

func TestStuckDrain(t *testing.T) {
	t.Parallel()
	d, kubeconfig := drainScene(t)

	// The control: left alone, the drain evicts the agents' replacements too.
	d.WaitForEviction(t, "pinniped-concierge", "vmware-system-tmc")

	args := []string{"shop", "-n", "team-a", "--check", "pinniped-drain"}
	blind := preflight(t, kubeconfig, 3, append(args, "--no-workload")...)
	fixEqual(t, "the blockers without the workload cluster", blind.with("blocker"), []string{"shop pinniped-drain DrainStuck"})
	finding := preflight(t, kubeconfig, 3, args...).of(t, "pinniped-drain", "shop")
	mustContain(t, finding.Message, "shop-old", "pinniped-concierge/", "vmware-system-tmc/")

	cured := fixPaste(t, kubeconfig, finding.Command+" --yes --wait").Expect(t, 0)
	mustContain(t, cured.Stderr, "Waiting for the drain of Machine shop-old")
	mustContain(t, cured.Stdout, "The drain of Machine shop-old has ended.")
	d.WaitUntilMachineGone(t)

	fixEqual(t, "the check afterwards", preflight(t, kubeconfig, 0, args...).of(t, "pinniped-drain", "shop").Status, "pass")
	fixRun(t, kubeconfig, 0, "drainrule", "pinniped", "shop", "-n", "team-a", "--wait").only(t, "unchanged")
	fixEqual(t, "writes", len(d.Supervisor.Admin.Requests(t).Matching(testbed.Writes)), 1)
	fixEqual(t, "writes to the workload cluster", len(d.Workload.Admin.Requests(t).Matching(testbed.Writes)), 0)
}

func TestShadowedDrainRule(t *testing.T) {
	t.Parallel()
	d, kubeconfig := drainScene(t)
	d.Supervisor.LoadYAML(t, drainShadowingRule)

	args := []string{"drainrule", "pinniped", "shop", "-n", "team-a", "--wait"}
	for _, status := range []string{"changed", "unchanged"} {
		result := fixRun(t, kubeconfig, 3, args...).only(t, status)
		mustContain(t, result.Remains, "vmware-system-tmc is not skipped", "evict-tmc (Drain) matches it first")
		mustContain(t, result.Command, "kubectl edit", "evict-tmc")
	}
	// Cluster API agrees, until the other rule goes.
	d.WaitForEviction(t, "vmware-system-tmc")
	d.Supervisor.Delete(t, testbed.ParseYAML(t, drainShadowingRule)[0])
	fixRun(t, kubeconfig, 0, args...).only(t, "unchanged")
	d.WaitUntilMachineGone(t)
}
