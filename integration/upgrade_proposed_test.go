package integration

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

func manifestOf(t *testing.T, c *rollout.Cluster, spec rollout.Spec) []byte {
	t.Helper()
	text, err := yaml.Marshal(spec.Manifest(t, c.Namespace).Object)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// testProposals applies one change after another, and compares the pools that roll with those that were said to.
func testProposals(t *testing.T, supervisor *rollout.Supervisor) {
	spec := rollout.Spec{Pools: []rollout.Pool{{Name: "np", Replicas: 1}, {Name: "other", Replicas: 1}}}
	c := supervisor.NewCluster(t, spec)
	propose := func(spec rollout.Spec, args ...string) testbed.Result {
		command := testbed.Command{Kubeconfig: c.Kubeconfig, Stdin: bytes.NewReader(manifestOf(t, c, spec))}
		return command.Run(t, append([]string{"preflight", "--proposed", "-", "--server-check", "-o", "json"}, args...)...)
	}

	tooFar := spec
	tooFar.Version = "v1.36.0+vmware.1"
	refusal := decode[preflightReport](t, propose(tooFar, "--check", "admission").Expect(t, 3).Stdout).of(t, "admission", rollout.ClusterName)
	mustContain(t, refusal.Message, "denied the request")
	testPipelineStep(t, c, tooFar)

	for _, change := range []struct {
		name string
		edit func()
	}{
		{"nothing", func() {}},
		{"VM class", func() { spec.Pools[0].VMClass = rollout.Large }},
		{"version", func() { spec.Version = rollout.NewVersion }},
		{"replicas", func() { spec.Pools[1].Replicas = 2 }},
	} {
		change.edit()
		type proposal struct{ Replaces []string }
		said := decode[struct{ Clusters []struct{ Proposal proposal } }](t, propose(spec).Expect(t, 0).Stdout).Clusters[0].Proposal.Replaces
		c.Apply(t, spec)
		outcome := c.Outcome(t, rollout.Watch{})
		if i := slices.Index(said, "control-plane"); i >= 0 {
			said[i] = ""
		}
		if outcome.Stalled || !slices.Equal(outcome.Replaced, said) {
			t.Fatalf("a change of %s was said to replace %q. It replaced %q, and %s", change.name, said, outcome.Replaced, outcome)
		}
		awaitIdle(t, c)
	}
}

// testPipelineStep runs examples/pull-request.sh with no kubeconfig, on a manifest that it must stop.
func testPipelineStep(t *testing.T, c *rollout.Cluster, bad rollout.Spec) {
	t.Helper()
	dir := t.TempDir()
	testbed.Run(t, c.Kubeconfig, "snapshot", "--output-dir", filepath.Join(dir, "snapshot")).Expect(t, 0)
	if err := os.WriteFile(filepath.Join(dir, "shop.yaml"), manifestOf(t, c, bad), 0o600); err != nil {
		t.Fatal(err)
	}
	step := exampleScript(t, "pull-request.sh", "")
	step.Dir = dir
	step.Run(t, "snapshot", "shop.yaml").Expect(t, 3)
	mustContain(t, readFile(t, filepath.Join(dir, "comment.md")), "What changes", "target-release")
	if report := readFile(t, filepath.Join(dir, "report.xml")); !strings.Contains(report, `file="shop.yaml"`) {
		t.Errorf("the test report names no file:\n%s", report)
	}
}
