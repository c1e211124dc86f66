package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
)

func velero(s *madeup.Supervisor, _ *madeup.Cluster)      { s.AddVelero() }
func stallOnPort(s *madeup.Supervisor, _ *madeup.Cluster) { s.StallOnPort() }

const bootstrapController = "Deployment/capi-kubeadm-bootstrap-controller-manager"

func TestHostPort(t *testing.T) {
	const holder, holderPod = "Deployment/backup-driver", "Pod/backup-driver-*"
	stuck := all(velero, stallOnPort)
	moveTo := func(glob, namespace string) edit { return patch(glob, `metadata: {namespace: %s}`, namespace) }
	marked := func(replicas int) edit {
		return all(velero, remove(holderPod), annotate(holder, api.ReplicasMark, "1"), patch(holder, `spec: {replicas: %d}`, replicas))
	}
	verify(t, "host-port", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "stuck", generations: every, want: "blocker RolloutStuck", edit: stuck, says: []string{"8085", "velero/backup-driver", "vks hostport release"}, omits: []string{"--holder", "--wait"}},
		{name: "would stall", generations: every, want: "warning RolloutWouldStall", edit: velero, says: []string{"hostport release --wait"}},
		{name: "another holder", want: "blocker RolloutStuck", edit: all(stuck, moveTo("*/backup-driver*", "metrics")), says: []string{"--holder metrics/backup-driver"}},
		{name: "a holder that cannot be scaled", want: "blocker RolloutStuck", edit: all(stuck, remove(holder)), omits: []string{"hostport release"}},
		{name: "the holder is leaving", want: "blocker RolloutStuck transient", edit: all(stuck, patch(holderPod, `metadata: {deletionTimestamp: %q}`, ago("5s")))},
		{name: "a cordon", want: "warning RolloutWouldStall", edit: patch("Node/supervisor-3", `spec: {unschedulable: true}`)},
		{name: "someone else's rollout", want: "warning RolloutStuck", edit: all(stuck, moveTo("*/capi-kubeadm-*", "tools"))},
		{name: "left at zero", want: "blocker HolderLeftAtZero", edit: marked(0), says: []string{"backups are off"}},
		{name: "a stale mark", want: "warning StaleMark", edit: marked(1)},
		{name: "look-alike: someone else's next rollout", want: "pass", edit: all(velero, moveTo("*/capi-kubeadm-*", "tools"))},
		{name: "look-alike: another protocol", generations: every, want: "pass", edit: all(velero, set(holderPod, "/spec/containers/0/ports/0/protocol", "UDP"))},
		{name: "look-alike: a finished holder", want: "pass", edit: all(velero, patch(holderPod, `status: {phase: Succeeded}`))},
		{name: "look-alike: a holder on another node", want: "pass", edit: all(velero, patch(holderPod, `spec: {nodeName: esxi-1}`))},
		{name: "look-alike: an old pod may go first", want: "pass", edit: all(velero, patch(bootstrapController, `spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}}`))},
		{name: "look-alike: Recreate", want: "pass", edit: all(velero, patch(bootstrapController, `spec: {strategy: {type: Recreate}}`))},
	})
}
