package integration

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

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

// expectHonest fails the test unless a run under a fault gave each true result, an unknown in its place, or an error.
// The truth must have a blocker.
func expectHonest(t *testing.T, request testbed.Request, truth preflightReport, got testbed.Result) {
	t.Helper()
	if got.Code == 1 && got.Stdout == "" && strings.HasPrefix(got.Stderr, "error: ") {
		return
	}
	if got.Code != 3 && got.Code != 4 {
		t.Errorf("%s: want exit code 3 or 4, got %s", request, got)
		return
	}
	report := decode[preflightReport](t, got.Stdout)
	want, have := truth.statuses(), report.statuses()
	// A user who may not list Clusters across namespaces gets those of the kubeconfig's namespaces, in a partial report.
	scopeReduced := have[" scope"] == "unknown" || (report.Partial && path.Base(request.URL.Path) == "clusters")
	for _, key := range sets.List(sets.KeySet(want).Union(sets.KeySet(have))) {
		cluster, check, _ := strings.Cut(key, " ")
		switch {
		case have[key] == want[key], have[key] == "unknown":
		case have[key] == "" && scopeReduced && !report.hasCluster(cluster):
			// The cluster could not be listed, and the report says so.
		case want[key] == "pass" && have[key] == "skipped" && report.of(t, check, cluster).Reason == "NoServiceVersion":
			// Nothing on the cluster shows this known issue, and most users may not read the VKS version.
		default:
			t.Errorf("%s: %s is %q, and truly %q", request, key, have[key], want[key])
		}
	}
}

func (r preflightReport) hasCluster(name string) bool {
	return slices.ContainsFunc(r.Results, func(result checkResult) bool { return result.Cluster == name })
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

// faultSweep runs one preflight command again and again, with a fault at each of its requests in turn.
type faultSweep struct {
	servers [2]*testbed.Server // the Supervisor and the workload cluster
	cluster string
	args    []string
	// stride is how many faults share the requests between them. With 1, each fault is tried at every request.
	stride int
	// turns counts the faults so far, so that each begins at another request.
	turns int

	truth preflightReport
	// requests has the distinct requests to each server.
	requests [2]testbed.Requests
}

// startPreflight starts the command with a timeout for its requests.
type startPreflight func(timeout string) *testbed.Process

// newFaultSweep loads a Supervisor and one of its clusters, and runs the command without a fault. It must be blocked.
func newFaultSweep(t *testing.T, cluster *madeup.Cluster, stride int, args ...string) *faultSweep {
	s := &faultSweep{cluster: cluster.Name, args: args, stride: stride}
	s.servers = [2]*testbed.Server{loadSupervisor(t, cluster.Supervisor), loadWorkload(t, cluster)}
	proxies, start := s.startProxies(t)
	s.truth = decode[preflightReport](t, start("1m").Wait(t).Expect(t, 3).Stdout)
	for i, proxy := range proxies {
		for _, r := range proxy.Requests() {
			if len(s.requests[i].Matching(sameRequest(r))) == 0 {
				s.requests[i] = append(s.requests[i], r)
			}
		}
		if len(s.requests[i].Matching(testbed.LaterPages)) == 0 {
			t.Fatalf("no list has a second page: %v", s.requests[i])
		}
	}
	t.Logf("%d requests to the Supervisor and %d to the workload cluster", len(s.requests[0]), len(s.requests[1]))
	return s
}

func (s *faultSweep) startProxies(t *testing.T) ([2]*testbed.Proxy, startPreflight) {
	supervisor, workload := testbed.StartProxy(t, s.servers[0].Admin), testbed.StartProxy(t, s.servers[1].Admin)
	supervisor.SetPageSize(12)
	workload.SetPageSize(2)
	kubeconfig := testbed.Kubeconfig(t, supervisor.Context("sv1", "team-a"), workload.Context(s.cluster, ""))
	return [2]*testbed.Proxy{supervisor, workload}, func(timeout string) *testbed.Process {
		flags := []string{"preflight", "-o", "json", "--request-timeout", timeout, "--workload-timeout", timeout}
		return testbed.Start(t, kubeconfig, append(flags, s.args...)...)
	}
}

// forEachRequest calls try, in one parallel subtest, with each request of its share and the proxy that it passes through.
func (s *faultSweep) forEachRequest(t *testing.T, name string, try func(*testing.T, *testbed.Proxy, testbed.Request, startPreflight)) {
	first := s.turns % s.stride
	s.turns++
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		proxies, start := s.startProxies(t)
		for i, proxy := range proxies {
			for n := first; n < len(s.requests[i]); n += s.stride {
				proxy.Reset()
				try(t, proxy, s.requests[i][n], start)
			}
			proxy.Reset()
		}
	})
}

func (s *faultSweep) inject(t *testing.T, fault string) {
	s.forEachRequest(t, fault, func(t *testing.T, proxy *testbed.Proxy, request testbed.Request, start startPreflight) {
		proxy.Always(sameRequest(request), readFaults[fault])
		expectHonest(t, request, s.truth, start(timeoutUnder(fault)).Wait(t))
	})
}

func TestOnlyBlockerUnderFaults(t *testing.T) {
	t.Parallel()
	sweepOnlyBlocker(t, 3)
}

// With only one blocker, a single fault that hides it would give exit code 0.
func sweepOnlyBlocker(t *testing.T, stride int) {
	for name, addBlocker := range map[string]func(*madeup.Cluster){
		"a node label set by hand": (*madeup.Cluster).SelectByHandLabel,
		"local volumes":            addAppOnLocalVolumes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := madeup.New(madeup.V1beta2, time.Now())
			made.AddService()
			cluster := made.AddCluster("team-a", "ledger", "v1.32.3")
			addBlocker(cluster)
			sweep := newFaultSweep(t, cluster, stride, "ledger")
			expectEqual(t, "the blockers", sweep.truth.with("blocker"), []string{"ledger rehearsal DrainWillStall"})
			for _, fault := range []string{"403", "500", "short body"} {
				sweep.inject(t, fault)
			}
		})
	}
}

func addAppOnLocalVolumes(c *madeup.Cluster) {
	c.AddApp(madeup.App{Name: "db", On: []string{"np-1", "np-2"}, MinAvailable: 1})
	for i := 1; i <= 2; i++ {
		c.Inside.Patch(fmt.Sprint("Pod/db-", i), `spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data-%d}}]}`, i)
		c.Inside.Add(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-%[1]d, namespace: app}
spec: {accessModes: [ReadWriteOnce], volumeName: local-%[1]d, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-%[1]d}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  claimRef: {namespace: app, name: data-%[1]d}
  local: {path: /mnt/data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[2]s-np-%[1]d]}]}]}}`,
			i, c.Name)
	}
}

func TestPreflightUnderFaults(t *testing.T) {
	t.Parallel()
	sweepPreflight(t, 4)
}

func sweepPreflight(t *testing.T, stride int) {
	docs := madeup.Troubled(madeup.V1beta2, time.Now()).Cluster("docs")
	docs.AddAgents()
	sweep := newFaultSweep(t, docs, stride, "-A", "--supervisor")
	for _, fault := range slices.Sorted(maps.Keys(readFaults)) {
		sweep.inject(t, fault)
	}

	sweep.forEachRequest(t, "Ctrl-C", func(t *testing.T, proxy *testbed.Proxy, request testbed.Request, start startPreflight) {
		arrived := make(chan struct{})
		proxy.Once(sameRequest(request), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			close(arrived)
			testbed.Hang(w, r, server)
		})
		p := start("1h")
		select {
		case <-arrived:
		case <-time.After(testbed.Patience):
			t.Fatalf("%s never came", request)
		}
		p.Signal(t, os.Interrupt)
		if got := p.Wait(t); got.Code != 1 || got.Stdout != "" || got.Stderr != "error: interrupted\n" {
			t.Errorf("%s: %s", request, got)
		}
	})

	t.Run("a transient fault changes no result", func(t *testing.T) {
		t.Parallel()
		proxies, start := sweep.startProxies(t)
		proxies[0].Once(testbed.All(testbed.Path("machines"), testbed.LaterPages), testbed.ExpiredToken)
		proxies[0].Once(testbed.Path("clusters"), testbed.Status(http.StatusTooManyRequests))
		proxies[0].Once(testbed.Path("clusterbootstraps"), testbed.ShortBody)
		got := decode[preflightReport](t, start("1m").Wait(t).Expect(t, 3).Stdout)
		if diff := cmp.Diff(sweep.truth.statuses(), got.statuses()); diff != "" {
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
