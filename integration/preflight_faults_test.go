package integration

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// statuses maps "cluster check" to its worst status.
func (r preflightReport) statuses() map[string]string {
	worst := map[string]string{}
	for _, result := range slices.Backward(r.Results) {
		worst[result.Cluster+" "+result.Check] = result.Status
	}
	return worst
}

// honest fails the test unless a run under a fault gave the true result, an
// unknown in its place, or an error.
func honest(t *testing.T, what string, truth preflightReport, got testbed.Result) {
	t.Helper()
	if got.Code == 1 && got.Stdout == "" && strings.HasPrefix(got.Stderr, "error: ") {
		return
	}
	if got.Code != 3 && got.Code != 4 {
		t.Errorf("%s: %s", what, got)
		return
	}
	r := decode[preflightReport](t, got.Stdout)
	want, have := truth.statuses(), r.statuses()
	// A login that lacks only newer rights gets a partial report, and a known issue that does not show needs no VKS version.
	excused := map[string]bool{}
	for _, result := range r.Results {
		key := result.Cluster + " " + result.Check
		if result.Status == "skipped" && (result.Reason == "NewerInput" && r.Partial || result.Reason == "NoServiceVersion" && want[key] == "pass") {
			excused[key] = true
		}
	}
	for key, status := range have {
		// With its cause unread, a stuck Machine is reported in its own right.
		if status != want[key] && status != "unknown" && !excused[key] && key != "shop machine-stuck" {
			t.Errorf("%s: %s is %s, and truly %s", what, key, status, want[key])
		}
	}
	if len(r.Clusters) < len(truth.Clusters) && have[" scope"] != "unknown" && !r.Partial {
		t.Errorf("%s: clusters are missing, and nothing says so", what)
	}
}

// sameRequest matches a request however the parallel lists are ordered.
func sameRequest(model testbed.Request) testbed.Match {
	return func(r testbed.Request) bool {
		return r.URL.Path == model.URL.Path && testbed.LaterPages(r) == testbed.LaterPages(model)
	}
}

var readFaults = map[string]testbed.Fault{
	"401": testbed.Status(http.StatusUnauthorized), "403": testbed.Status(http.StatusForbidden),
	"429": testbed.Status(http.StatusTooManyRequests), "500": testbed.Status(http.StatusInternalServerError),
	"expired token": testbed.ExpiredToken, "cut body": testbed.CutBody, "short body": testbed.ShortBody, "hang": testbed.Hang,
}

// timeoutUnder is short for the faults that last until it ends.
func timeoutUnder(fault string) string {
	if fault == "hang" || fault == "429" {
		return "1500ms"
	}
	return "1m"
}

func TestPreflightUnderFaults(t *testing.T) {
	t.Parallel()
	made := madeup.Troubled(madeup.V1beta2, time.Now())
	docs := made.Cluster("docs")
	docs.AddAgents()
	sv, wc := loadSupervisor(t, made), loadWorkload(t, docs)

	start := func(t *testing.T) (proxies []*testbed.Proxy, command func(timeout string) *testbed.Process) {
		proxies = []*testbed.Proxy{testbed.StartProxy(t, sv.Admin), testbed.StartProxy(t, wc.Admin)}
		proxies[0].SetPageSize(12)
		proxies[1].SetPageSize(2)
		kubeconfig := testbed.Kubeconfig(t, proxies[0].Context("sv1", "team-a"), proxies[1].Context("docs", ""))
		return proxies, func(timeout string) *testbed.Process {
			return testbed.Start(t, kubeconfig, "preflight", "-A", "--supervisor", "-o", "json", "--request-timeout", timeout, "--workload-timeout", timeout)
		}
	}
	proxies, command := start(t)
	truth := decode[preflightReport](t, command("1m").Wait(t).Expect(t, 3).Stdout)
	requests := make([]testbed.Requests, len(proxies))
	for side, proxy := range proxies {
		for _, r := range proxy.Requests() {
			if len(requests[side].Matching(sameRequest(r))) == 0 {
				requests[side] = append(requests[side], r)
			}
		}
		if len(requests[side].Matching(testbed.LaterPages)) == 0 {
			t.Fatalf("no list has a second page: %v", requests[side])
		}
	}
	t.Logf("%d requests to the Supervisor and %d to the workload cluster", len(requests[0]), len(requests[1]))

	// sweep runs preflight once for each request that it makes.
	sweep := func(name string, do func(t *testing.T, what string, proxy *testbed.Proxy, r testbed.Request, command func(string) *testbed.Process)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxies, command := start(t)
			for side, proxy := range proxies {
				for _, r := range requests[side] {
					do(t, r.String(), proxy, r, command)
					proxy.Reset()
				}
			}
		})
	}
	for name, fault := range readFaults {
		sweep(name, func(t *testing.T, what string, proxy *testbed.Proxy, r testbed.Request, command func(string) *testbed.Process) {
			proxy.Always(sameRequest(r), fault)
			honest(t, what, truth, command(timeoutUnder(name)).Wait(t))
		})
	}
	sweep("Ctrl-C", func(t *testing.T, what string, proxy *testbed.Proxy, r testbed.Request, command func(string) *testbed.Process) {
		arrived := make(chan struct{})
		proxy.Once(sameRequest(r), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			close(arrived)
			testbed.Hang(w, r, server)
		})
		p := command("1h")
		select {
		case <-arrived:
		case <-time.After(testbed.Patience):
			t.Fatalf("%s never came", what)
		}
		p.Signal(t, os.Interrupt)
		if got := p.Wait(t); got.Code != 1 || got.Stdout != "" || got.Stderr != "error: interrupted\n" {
			t.Errorf("%s: %s", what, got)
		}
	})

	t.Run("a fault that passes costs nothing", func(t *testing.T) {
		t.Parallel()
		proxies, command := start(t)
		proxies[0].Once(testbed.All(testbed.Path("machines"), testbed.LaterPages), testbed.ExpiredToken)
		proxies[0].Once(testbed.Path("clusters"), testbed.Status(http.StatusTooManyRequests))
		proxies[0].Once(testbed.Path("clusterbootstraps"), testbed.ShortBody)
		got := decode[preflightReport](t, command("1m").Wait(t).Expect(t, 3).Stdout)
		if diff := cmp.Diff(truth.statuses(), got.statuses()); diff != "" {
			t.Error(diff)
		}
		for _, r := range proxies[0].Requests().Matching(testbed.Path("machines")) {
			if !r.URL.Query().Has("limit") {
				t.Errorf("%s is not paged", r)
			}
		}
	})
}

func TestPreflightOnASickSupervisor(t *testing.T) {
	t.Parallel()
	sv := loadSupervisor(t, madeup.Troubled(madeup.V1alpha3, time.Now()))
	direct := testbed.Kubeconfig(t, sv.Admin.Context("sv1", "team-a"))
	// A server as old as vSphere 7's has no aggregated discovery.
	old := testbed.StartProxy(t, sv.Admin)
	old.Always(func(r testbed.Request) bool { return r.URL.Path == "/api" || r.URL.Path == "/apis" },
		func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			r.Header.Set("Accept", "application/json")
			server.ServeHTTP(w, r)
		})
	kubeconfigs := []string{direct, testbed.Kubeconfig(t, old.Context("sv1", "team-a"))}
	want := preflight(t, direct, 3, "-A", "--no-workload").statuses()
	unchanged := func(t *testing.T) {
		t.Helper()
		for _, kubeconfig := range kubeconfigs {
			if diff := cmp.Diff(want, preflight(t, kubeconfig, 3, "-A", "--no-workload").statuses()); diff != "" {
				t.Error(diff)
			}
		}
	}
	kubectl := testbed.Command{Program: testbed.Program(t, "kubectl"), Kubeconfig: direct}
	killAPI := func(t *testing.T, group string) {
		sv.LoadYAML(t, fmt.Sprintf(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1alpha1.%s},
  spec: {group: %[1]s, version: v1alpha1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: gone}}}`, group))
		testbed.Eventually(t, "the server to give "+group+" up", func() error {
			if got := kubectl.Run(t, "get", "--raw", "/apis/"+group+"/v1alpha1"); !strings.Contains(got.Stderr, "ServiceUnavailable") {
				return fmt.Errorf("%s", got)
			}
			return nil
		})
	}

	t.Run("another's dead aggregated API costs nothing", func(t *testing.T) {
		killAPI(t, "metrics.example.com")
		unchanged(t)
	})

	t.Run("a dead conversion webhook is read round", func(t *testing.T) {
		crd := testbed.Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "machines.cluster.x-k8s.io")
		const schema = `served: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`
		sv.Patch(t, crd, fmt.Sprintf(`spec: {versions: [{name: v1alpha3, storage: true, %s}, {name: v1beta1, storage: false, %[1]s}],
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q}}}}`, schema, closedPort(t)))
		testbed.Eventually(t, "the new version to fail", func() error {
			if got := kubectl.Run(t, "get", "--raw", "/apis/cluster.x-k8s.io/v1beta1/machines?limit=5"); !strings.Contains(got.Stderr, "conversion webhook") {
				return fmt.Errorf("%s", got.Stderr)
			}
			return nil
		})
		unchanged(t)
		preflight(t, direct, 0, "docs", "--no-workload")
	})

	t.Run("a dead API of ours is unread, not absent", func(t *testing.T) {
		killAPI(t, "cns.vmware.com")
		for _, kubeconfig := range kubeconfigs {
			// Discovery lags a little behind.
			testbed.Eventually(t, "storage-quota alone to be unknown", func() error {
				out := testbed.Run(t, kubeconfig, "preflight", "docs", "--no-workload", "-o", "json")
				if got := decode[preflightReport](t, out.Stdout).with("unknown"); out.Code != 4 || !slices.Equal(got, []string{"docs storage-quota ReadFailed"}) {
					return fmt.Errorf("exit %d, unknown: %v", out.Code, got)
				}
				return nil
			})
		}
	})
}
