package integration

import (
	"net/http"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/testbed"
)

// fixReport is what scripts may rely on in a fix's JSON.
type fixReport struct {
	APIVersion, Kind, Fix, Supervisor, DryRun, Verdict string
	Pending, Changed                                   bool
	Results                                            []fixResult
}

type fixResult struct {
	Namespace, Cluster, Status, Action, Message, Undo, Backup, Remains, Unknown, Command, Outcome, Error string
	Steps                                                                                                []string
	Rollout                                                                                              bool
}

// runFix runs a fix with --yes, which must end with the code, and returns its report.
func runFix(t testing.TB, kubeconfig string, code int, args ...string) fixReport {
	t.Helper()
	return decode[fixReport](t, testbed.Run(t, kubeconfig, slices.Concat(args, []string{"--yes", "-o", "json"})...).Expect(t, code).Stdout)
}

// only returns the report's one result, which must have the status.
func (r fixReport) only(t testing.TB, status string) fixResult {
	t.Helper()
	if len(r.Results) != 1 || r.Results[0].Status != status {
		t.Fatalf("want one result that is %s, got %+v", status, r)
	}
	return r.Results[0]
}

// runInShell runs text in a shell that has kubectl and the plugin.
func runInShell(t testing.TB, kubeconfig, text string) testbed.Result {
	t.Helper()
	bin := t.TempDir()
	must(t, os.Symlink(testbed.Binary(t), filepath.Join(bin, "kubectl-vks")))
	must(t, os.Symlink(testbed.Program(t, "kubectl"), filepath.Join(bin, "kubectl")))
	shell := testbed.Command{Kubeconfig: kubeconfig, Program: "/bin/sh", Env: []string{"PATH=" + bin + ":" + os.Getenv("PATH")}}
	return shell.Run(t, "-ec", text)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// runConcurrently runs subtests at once. Unlike t.Parallel it takes no slot from other
// tests, which suits those that mostly wait.
func runConcurrently(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

const restoreAnnotation = "kubectl-vks/restore-replicas"

// expectRestored fails unless the Deployment has its replicas and no mark.
func expectRestored(t testing.TB, s *testbed.Server, holder *unstructured.Unstructured, replicas int64) {
	t.Helper()
	live := s.Get(t, holder)
	got, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
	if _, marked := live.GetAnnotations()[restoreAnnotation]; marked || got != replicas {
		t.Fatalf("%s has %d replicas and the annotations %v, want %d and no mark", holder.GetName(), got, live.GetAnnotations(), replicas)
	}
}

// startFilteringProxy returns a proxy whose lists of Nodes, Pods and Deployments hold only those with the
// label case=name, so that one API server can stand for many.
func startFilteringProxy(t testing.TB, s *testbed.Server, name string) *testbed.Proxy {
	t.Helper()
	p := testbed.StartProxy(t, s.Admin)
	filterLists(p, name)
	return p
}

func filterLists(p *testbed.Proxy, name string) {
	p.Always(func(r testbed.Request) bool {
		return slices.Contains([]string{"nodes", "pods", "deployments"}, path.Base(r.URL.Path))
	}, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		query := r.URL.Query()
		query.Set("labelSelector", "case="+name)
		r.URL.RawQuery = query.Encode()
		server.ServeHTTP(w, r)
	})
}
