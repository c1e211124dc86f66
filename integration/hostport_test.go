package integration

import (
	"testing"

	"kubectl-vks/integration/scene"
)

func TestHostPortDeadlock(t *testing.T) {
	t.Parallel()
	h := scene.StartHostPort(t)
	h.Upgrade(t, 3)

	// The control: left alone, the rollout runs out of time.
	h.WaitUntilStuck(t)

	releasePortByHand(t, h)
	h.WaitForRollout(t, h.Controller, 2)
	h.WaitForRollout(t, h.Holder, 1)
}

func releasePortByHand(t *testing.T, h *scene.HostPort) {
	h.Supervisor.Patch(t, h.Holder, `spec: {replicas: 0}`)
	h.WaitForRollout(t, h.Controller, 2)
	h.Supervisor.Patch(t, h.Holder, `spec: {replicas: 1}`)
}
