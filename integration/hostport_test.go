package integration

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"kubectl-vks/integration/scene"
	"kubectl-vks/integration/testbed"
)

// hostPortScene is the real scheduler's deadlock, behind a proxy.
type hostPortScene struct {
	*scene.HostPort
	proxy      *testbed.Proxy
	kubeconfig string
}

func hostPortStart(t *testing.T, holderNamespace string) hostPortScene {
	h := scene.StartHostPort(t, holderNamespace)
	proxy := testbed.StartProxy(t, h.Supervisor.Admin)
	return hostPortScene{h, proxy, testbed.Kubeconfig(t, proxy.Context("sv", ""))}
}

// stall is the control too: left alone, the rollout runs out of time.
func (h hostPortScene) stall(t *testing.T) {
	h.Upgrade(t, 1)
	h.WaitUntilStuck(t)
}

func (h hostPortScene) finding(t *testing.T, code int, reason string) checkResult {
	t.Helper()
	finding := preflight(t, h.kubeconfig, code, "--supervisor", "--check", "host-port").of(t, "host-port", "")
	fixEqual(t, "the finding", finding.Reason, reason)
	return finding
}

// expectBack waits until the holder runs again, and the rollout has ended.
func (h hostPortScene) expectBack(t *testing.T) {
	t.Helper()
	fixExpectRestored(t, h.Supervisor, h.Holder, 1)
	h.WaitForRollout(t, h.Controller, 2)
	h.WaitForRollout(t, h.Holder, 1)
}

func TestHostPortDeadlock(t *testing.T) {
	t.Parallel()
	h := hostPortStart(t, "velero")
	release := []string{"hostport", "release"}

	// Before the service upgrade there is nothing to do but stand by.
	mustContain(t, h.finding(t, 0, "RolloutWouldStall").Command, "hostport release --wait")
	fixRun(t, h.kubeconfig, 0, release...).only(t, "unchanged")
	mustContain(t, fixRun(t, h.kubeconfig, 3, "hostport", "release", "--wait", "--timeout", "1s").only(t, "unchanged").Remains, "no stall began")
	standing := testbed.Start(t, h.kubeconfig, "hostport", "release", "--wait", "--yes")
	standing.WaitForOutput(t, "Waiting for a rollout to stall")
	fixEqual(t, "writes before the stall", len(h.proxy.Requests().Matching(testbed.Writes)), 0)
	h.Upgrade(t, 600)
	standing.Wait(t).Expect(t, 0)
	h.expectBack(t)

	h.stall(t)
	cured := fixPaste(t, h.kubeconfig, h.finding(t, 3, "RolloutStuck").Command+" --yes").Expect(t, 0)
	mustContain(t, cured.Stdout, "has finished", "velero/backup-driver is at 1 replica")
	h.expectBack(t)
	fixRun(t, h.kubeconfig, 0, release...).only(t, "unchanged")

	// From here the rollout cannot end, as Velero's pod does not.
	h.stall(t)
	letGo := h.HoldPods(t)
	waiting := func(t *testing.T) *testbed.Process {
		p := testbed.Start(t, h.kubeconfig, "hostport", "release", "--yes")
		p.WaitForOutput(t, "Waiting for svc-tkg")
		fixEqual(t, "the mark", h.Supervisor.Get(t, h.Holder).GetAnnotations()[fixMark], "1")
		return p
	}
	t.Run("time-out", func(t *testing.T) {
		mustContain(t, fixRun(t, h.kubeconfig, 3, "hostport", "release", "--timeout", "1s").only(t, "changed").Remains, "did not finish within 1s")
		fixExpectRestored(t, h.Supervisor, h.Holder, 1)
	})
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(fmt.Sprint(signal), func(t *testing.T) {
			p := waiting(t)
			p.Signal(t, signal)
			p.Signal(t, signal)
			result := p.Wait(t).Expect(t, 1)
			mustContain(t, result.Stderr, "interrupted")
			mustContain(t, result.Stdout, "is at 1 replica")
			fixExpectRestored(t, h.Supervisor, h.Holder, 1)
		})
	}
	t.Run("error", func(t *testing.T) {
		defer h.proxy.Reset()
		p := waiting(t)
		h.proxy.Always(testbed.Path(h.Controller.GetName()), testbed.Status(http.StatusInternalServerError))
		mustContain(t, p.Wait(t).Expect(t, 1).Stderr, "waiting for the rollout")
		fixExpectRestored(t, h.Supervisor, h.Holder, 1)
	})
	t.Run("kill", func(t *testing.T) {
		p := waiting(t)
		p.Signal(t, syscall.SIGKILL)
		p.Wait(t).Expect(t, -1)
		report := preflight(t, h.kubeconfig, 3, "--supervisor", "--check", "host-port")
		fixEqual(t, "the blockers", report.with("blocker"), []string{"host-port HolderLeftAtZero", "host-port RolloutStuck"})
		mustContain(t, fixRun(t, h.kubeconfig, 3, release...).only(t, "changed").Remains, "is stuck")
		fixExpectRestored(t, h.Supervisor, h.Holder, 1)
	})

	p := waiting(t)
	letGo()
	p.Wait(t).Expect(t, 0)
	h.expectBack(t)
}

func TestHostPortOtherHolder(t *testing.T) {
	t.Parallel()
	h := hostPortStart(t, "monitoring")
	h.stall(t)

	unasked := fixRun(t, h.kubeconfig, 3, "hostport", "release").only(t, "unchanged")
	mustContain(t, unasked.Remains, "Only Velero is scaled down unasked")
	fixRun(t, h.kubeconfig, 3, "hostport", "release", "--holder", h.Controller.GetNamespace()+"/"+h.Controller.GetName()).only(t, "unchanged")
	mustContain(t, testbed.Run(t, h.kubeconfig, "hostport", "release", "--yes", "--holder", "backup-driver").Expect(t, 1).Stderr, "no such Deployment")
	fixEqual(t, "writes", len(h.proxy.Requests().Matching(testbed.Writes)), 0)

	fixEqual(t, "the command", h.finding(t, 3, "RolloutStuck").Command, unasked.Command)
	mustContain(t, unasked.Command, "--holder monitoring/backup-driver")
	fixPaste(t, h.kubeconfig, unasked.Command+" --yes").Expect(t, 0)
	h.expectBack(t)
}
