package integration

import (
	"testing"

	"kubectl-vks/integration/scene"
)

func TestStuckDrain(t *testing.T) {
	t.Parallel()
	d := scene.StartDrain(t)
	d.DeleteMachine(t)

	// The control: left alone, the drain evicts the agents' replacements too.
	d.WaitForEviction(t, "pinniped-concierge", "vmware-system-tmc")

	skipAgentsByHand(t, d)
	d.WaitUntilMachineGone(t)
}

func skipAgentsByHand(t *testing.T, d *scene.Drain) {
	d.Supervisor.LoadYAML(t, `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDrainRule
metadata: {namespace: team-a, name: skip-agents}
spec:
  drain: {behavior: Skip}
  pods: [{selector: {matchLabels: {kube-cert-agent.pinniped.dev: v3}}}]
`)
}
