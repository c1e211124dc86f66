package plugin

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kubectl-vks/internal/madeup"
)

// rollouts returns the flags that read a Supervisor with a cluster in each state but unknown.
func rollouts(t *testing.T, edit func(*madeup.Supervisor)) []string {
	at := time.Date(2026, 3, 10, 14, 40, 0, 0, time.UTC)
	s := madeup.New(madeup.V1beta2, at)
	s.AddCluster("team-a", "shop", "v1.32.3", madeup.Sized(3, 3)).StallOnPowerOn("v1.33.1")
	s.AddCluster("team-a", "search", "v1.32.3").Begin("v1.33.1", "20m")
	s.AddCluster("team-a", "docs", "v1.32.3")
	if edit != nil {
		edit(s)
	}
	return []string{"-f", writeDump(t, s), "--assume-complete", "--as-of", at.Format(time.RFC3339)}
}

func TestStatus(t *testing.T) {
	files := rollouts(t, nil)
	with := func(args ...string) []string { return append(args, files...) }
	golden(t, "testdata/status.txt", run(t, 3, with("status")...).stdout)
	golden(t, "testdata/status.json", run(t, 3, with("status", "shop", "-o", "json")...).stdout)
	mustContain(t, run(t, 0, with("status", "docs")...).stdout, "idle, on v1.32.3")
	mustContain(t, run(t, 0, with("status", "search")...).stdout, "progressing")
	mustContain(t, run(t, 3, with("status", "search", "--stall-after", "4m")...).stdout, "stalled for 10m", "capi-controller-manager")
	run(t, 0, with("status", "shop", "--stall-after", "1h")...)
	mustContain(t, run(t, 1, with("status", "--stall-after", "0")...).stderr, "above zero")

	waivers := writeFile(t, filepath.Join(t.TempDir(), "w.yaml"), "waivers: [{check: machine-stuck, reason: known}]")
	mustContain(t, run(t, 0, with("status", "shop", "--waivers", waivers)...).stdout, "held by a waived finding of machine-stuck")

	for cluster, verdict := range map[string]string{"shop": "has stalled in team-a/shop", "search": "in progress in team-a/search"} {
		out := run(t, 3, with("preflight", cluster)...).stdout
		if mustContain(t, out, verdict); strings.Contains(out, "Do not upgrade") || strings.Count(out, "Next:") != 1 {
			t.Errorf("want one next step, and no refusal:\n%s", out)
		}
	}
}

func TestStatusOfBadInput(t *testing.T) {
	status := func(code int, cluster string, edit func(*madeup.Supervisor)) string {
		return run(t, code, append([]string{"status", cluster}, rollouts(t, edit)...)...).stdout
	}
	mustContain(t, status(4, "docs", func(s *madeup.Supervisor) { s.Patch("Machine/docs-np-1", `spec: {version: [1]}`) }), "unknown", "cannot be read")
	mustContain(t, status(3, "shop", func(s *madeup.Supervisor) { s.Remove("VirtualMachine/*") }), "PoweringOn", "VirtualMachine could not be read")
	mustContain(t, status(3, "shop", func(s *madeup.Supervisor) { s.Patch("VirtualMachine/*", `apiVersion: vmoperator.vmware.com/v9`) }), "stalled")
	out := status(3, "shop", func(s *madeup.Supervisor) {
		s.Patch("Event/*", `{reason: "\e[2J", message: "\e[31mred password=hunter22"}`)
	})
	if strings.Contains(out, "\x1b") || strings.Contains(out, "hunter22") || !strings.Contains(out, "red") {
		t.Errorf("want the Event's text, without its codes and its secret:\n%q", out)
	}
}

func TestStatusRunsTheKnownIssuesOfLaterStages(t *testing.T) {
	neverJoins := func(label string) []string {
		return append([]string{"status", "search", "-o", "json"}, rollouts(t, func(s *madeup.Supervisor) {
			s.Cluster("search").AddVM("np-3", "v1.33.1", "16m", "", "powerState: PoweredOn, network: {primaryIP4: 192.0.2.7}")
			s.Edit("Cluster/search", `[{op: add, path: /spec/topology/variables/-, value: {name: node, value: {labels: {%s: ""}}}}]`, label)
		})...)
	}
	mustContain(t, run(t, 3, neverJoins("node-role.kubernetes.io/worker")...).stdout, `"check": "vks/node-label-refused"`, "has not joined")
	mustContain(t, run(t, 3, neverJoins("example.com/worker")...).stdout, `"check": "machine-stuck"`)
}
