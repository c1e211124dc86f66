package integration

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// TestCommandsUnderFaults fails each request of the commands that read other things than preflight does.
func TestCommandsUnderFaults(t *testing.T) {
	t.Parallel()
	made := madeup.New(madeup.V1beta2, time.Now())
	made.AddService()
	made.AddCluster("team-a", "shop", "v1.32.3").StallOnPowerOn("v1.33.1")
	made.AddCluster("team-a", "docs", "v1.32.3")
	sv := loadSupervisor(t, made)
	propose := func(version string) string {
		file := filepath.Join(t.TempDir(), "docs.yaml")
		text := "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: docs}, spec: {topology: {version: " + version +
			", workers: {machineDeployments: [{name: np, class: node-pool}]}}}}"
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return "preflight --no-workload --server-check --proposed " + file
	}
	plain := testbed.StartProxy(t, sv.Admin)
	preflight(t, testbed.Kubeconfig(t, plain.Context("sv1", "team-a")), 0, "docs", "--no-workload")

	for name, command := range map[string]struct {
		args string
		code int
		// answer must come out the same, unless the run says that it could not tell.
		answer string
	}{
		"status of a stalled cluster": {"status shop --stall-after 1ms", 3, "{.clusters[*].state}"},
		"status of a healthy cluster": {"status docs", 0, "{.clusters[*].state}"},
		"plan":                        {"plan docs --to 1.33 --no-workload", 0, "{.steps}"},
		"a sound proposal":            {propose("v1.33.1"), 0, "{.verdict}"},
		"a proposal too far":          {propose("v1.35.0"), 3, "{.verdict}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := testbed.StartProxy(t, sv.Admin)
			kubeconfig := testbed.Kubeconfig(t, proxy.Context("sv1", "team-a"))
			run := func(timeout string) testbed.Result {
				output := "jsonpath=" + command.answer + "|{.clusters[*].unjudged}"
				return testbed.Run(t, kubeconfig, append(strings.Fields(command.args), "--request-timeout", timeout, "-o", output)...)
			}
			truth, _, _ := strings.Cut(run("1m").Expect(t, command.code).Stdout, "|")
			if truth == "" {
				t.Fatalf("%s is empty", command.answer)
			}
			for i, request := range proxy.Requests() {
				faults := slices.Sorted(maps.Keys(readFaults))
				// TestSoakFaults tries them all on these, so they take turns.
				if len(plain.Requests().Matching(sameRequest(request))) > 0 {
					faults = faults[i%len(faults):][:1]
				}
				for _, fault := range faults {
					proxy.Reset()
					proxy.Always(sameRequest(request), readFaults[fault])
					got := run(timeoutUnder(fault))
					answer, unjudged, _ := strings.Cut(got.Stdout, "|")
					switch {
					case got.Code == 4, got.Code == 1 && strings.HasPrefix(got.Stderr, "error: "):
					case got.Code == command.code && (answer == truth || strings.HasPrefix(unjudged, `["`)):
					default:
						t.Errorf("%s at %s: want %s, got %s", fault, request, truth, got)
					}
					if writes := proxy.Requests().Matching(testbed.Writes); len(writes) > 0 {
						t.Errorf("%s at %s: it wrote %v", fault, request, writes)
					}
				}
			}
		})
	}
}
