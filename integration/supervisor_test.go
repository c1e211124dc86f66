package integration

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// loadSupervisor starts an API server that holds a made-up Supervisor's objects.
func loadSupervisor(t testing.TB, s *madeup.Supervisor, options ...testbed.Option) *testbed.Server {
	t.Helper()
	server := testbed.StartSupervisor(t, testbed.Generation(s.Generation), options...)
	server.Load(t, s.Items...)
	return server
}

// loadWorkload starts an API server that holds what is inside a made-up cluster.
func loadWorkload(t testing.TB, c *madeup.Cluster) *testbed.Server {
	t.Helper()
	server := testbed.StartWorkload(t)
	server.Load(t, c.Inside.Items...)
	return server
}

// pointAt makes a server's address the control plane endpoint of a loaded cluster.
func pointAt(t testing.TB, supervisor *testbed.Server, c *madeup.Cluster, address string) {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	supervisor.Patch(t, c.Supervisor.Find(c.Ref("Cluster", ""))[0], fmt.Sprintf(`spec: {controlPlaneEndpoint: {host: %s, port: %s}}`, u.Hostname(), u.Port()))
}

// preflightReport is what scripts may rely on in preflight's JSON.
type preflightReport struct {
	APIVersion, Kind, Verdict, Supervisor, GeneratedAt, ToolVersion string
	Partial                                                         bool
	Clusters                                                        []struct {
		Namespace, Name, Verdict, Release, Target, TargetVersion string
		Assumptions                                              []struct{ Reason, Message string }
	}
	Results []checkResult
}

type checkResult struct {
	Check, Status, Reason, Namespace, Cluster, Message, Remedy, Command string
	Transient, Risk                                                     bool
	Objects                                                             []struct{ APIVersion, Kind, Namespace, Name string }
}

func decode[T any](t testing.TB, text string) T {
	t.Helper()
	var v T
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("decoding the output: %v\n%s", err, text)
	}
	return v
}

// preflight runs the command, which must end with the code, and returns its report.
func preflight(t testing.TB, kubeconfig string, code int, args ...string) preflightReport {
	t.Helper()
	return decode[preflightReport](t, testbed.Run(t, kubeconfig, append([]string{"preflight", "-o", "json"}, args...)...).Expect(t, code).Stdout)
}

// of returns the worst result of a check for a cluster, or for the Supervisor if cluster is "".
func (r preflightReport) of(t testing.TB, check, cluster string) checkResult {
	t.Helper()
	for _, result := range r.Results {
		if result.Check == check && result.Cluster == cluster {
			return result
		}
	}
	t.Fatalf("the report has no result of %s for %q", check, cluster)
	return checkResult{}
}

// with lists "cluster check Reason" for the results of a status.
func (r preflightReport) with(status string) []string {
	var found []string
	for _, result := range r.Results {
		if result.Status == status {
			found = append(found, strings.TrimSpace(result.Cluster+" "+result.Check+" "+result.Reason))
		}
	}
	return found
}

// mustContain ignores how the text is wrapped.
func mustContain(t testing.TB, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if !strings.Contains(flat, phrase) {
			t.Errorf("missing %q in:\n%s", phrase, text)
		}
	}
}
