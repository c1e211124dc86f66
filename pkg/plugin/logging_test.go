package plugin

import (
	"strings"
	"testing"
)

func TestVerbosity(t *testing.T) {
	const rootCause, step = "Chose the root cause", "Simulated"
	status := []string{"status", "shop", "-f", "../../examples/supervisor"}
	preflight := []string{"preflight", "ledger", "-f", "../../examples/supervisor"}

	logged := run(t, 3, append(status, "-v=4")...)
	mustContain(t, logged.stderr, rootCause, `blocker="pinniped-drain/DrainStuck"`, `causes=["pinniped-drain/DrainStuck"]`)
	if log := run(t, 3, append(preflight, "-v=4")...).stderr; strings.Contains(log, step) {
		t.Errorf("-v=4 logs the steps of the simulation:\n%s", log)
	}
	mustContain(t, run(t, 3, append(preflight, "-v", "5")...).stderr, step, `event="PodEvicted"`)

	quiet := run(t, 3, status...)
	if quiet.stderr != "" {
		t.Errorf("a run without -v logs:\n%s", quiet.stderr)
	}
	if quiet.stdout != logged.stdout {
		t.Errorf("-v changes the report from\n%s\nto\n%s", quiet.stdout, logged.stdout)
	}
	mustContain(t, run(t, 1, append(status, "-v=-1")...).stderr, "invalid argument")
}
