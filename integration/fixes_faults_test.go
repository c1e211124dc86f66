package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// fixFault is tried on each request that it applies to, in a run of its own.
type fixFault struct {
	applies testbed.Match
	// inject is nil for Ctrl-C.
	inject testbed.Fault
}

var fixFaults = map[string]fixFault{
	"401":           {testbed.Any, testbed.Status(http.StatusUnauthorized)},
	"403":           {testbed.Any, testbed.Status(http.StatusForbidden)},
	"429":           {testbed.Any, testbed.Status(http.StatusTooManyRequests)},
	"500":           {testbed.Any, testbed.Status(http.StatusInternalServerError)},
	"expired token": {testbed.LaterPages, testbed.ExpiredToken},
	"cut body":      {testbed.Any, testbed.CutBody},
	"short body":    {testbed.Any, testbed.ShortBody},
	"hang":          {testbed.Any, testbed.Hang},
	"lost reply":    {isWrite, testbed.LoseReply},
	"late 500":      {isWrite, writeThenFail},
	"interrupt":     {testbed.Any, nil},
}

// writeThenFail is the answer of a server whose storage was slow, and took the write after all.
func writeThenFail(w http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	w.Header().Set("Retry-After", "1")
	testbed.Status(http.StatusInternalServerError)(w, r, server)
}

func TestFixFaults(t *testing.T) {
	t.Parallel()
	a := startFixServer(t, madeup.V1beta2)
	tests := map[string]func(*testing.T){"outage": a.outage, "no way back": a.noWayBack, "workload": a.workloadFaults}
	for kind, newCase := range fixKinds {
		tests[kind] = func(t *testing.T) {
			// Two groups for each fix: the faults that only take time overlap with the rest.
			group := func(slow bool) func(*testing.T) {
				return func(t *testing.T) {
					c := newCase(a, t)
					for name, fault := range fixFaults {
						// A restore lists nothing.
						if slow == (name == "hang") && (kind != "restore" || name != "expired token") {
							t.Run(name, func(t *testing.T) { c.sweep(t, name, fault) })
						}
					}
				}
			}
			runConcurrently(t, map[string]func(*testing.T){"quick": group(false), "slow": group(true)})
		}
	}
	runConcurrently(t, tests)
}

// sameAsRequest matches the i-th request of an earlier run by its method and path. Lists are sent in parallel, so their order varies.
func sameAsRequest(earlier testbed.Requests, i int) testbed.Match {
	key := func(r testbed.Request) string {
		return fmt.Sprint(r.Method, r.URL.Path, isWrite(r), testbed.LaterPages(r))
	}
	same := func(r testbed.Request) bool { return key(r) == key(earlier[i]) }
	left := len(earlier[:i+1].Matching(same))
	return func(r testbed.Request) bool {
		if same(r) {
			left-- // the proxy holds its lock
		}
		return same(r) && left == 0
	}
}

func (c *fixCase) sweep(t *testing.T, name string, fault fixFault) {
	args := slices.Concat(c.args, []string{"--yes", "-o", "json"})
	if name == "expired token" {
		c.addCluster(t, "docs", func(*madeup.Cluster) {})
		c.addCluster(t, "mail", func(*madeup.Cluster) {})
		c.proxy.SetPageSize(2)
		defer c.proxy.SetPageSize(0)
	}
	c.proxy.Reset()
	testbed.Run(t, c.kubeconfig, args...).Expect(t, 0)
	c.reset(t)
	requests := c.proxy.Requests().Matching(fault.applies)
	if len(requests) == 0 {
		t.Fatal("the fault applies to no request")
	}
	if name == "hang" {
		args = append(args, "--request-timeout", "2s")
	}

	c.proxy.Reset()
	for i, request := range requests {
		started, hit := make(chan *testbed.Process, 1), &atomic.Bool{}
		c.proxy.Once(sameAsRequest(requests, i), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			hit.Store(true)
			if fault.inject != nil {
				fault.inject(w, r, server)
				return
			}
			(<-started).Signal(t, syscall.SIGINT)
			server.ServeHTTP(w, r)
		})
		before, home := c.written(), t.TempDir()
		p := testbed.Command{Kubeconfig: c.kubeconfig, Home: home}.Start(t, args...)
		started <- p
		result := p.Wait(t)
		c.proxy.Reset() // A write that timed out may still be in flight.

		fixed, writes := c.fixed(t), c.written()-before
		report := fixReport{}
		if result.Stdout != "" {
			report = decode[fixReport](t, result.Stdout)
		}
		// On a loaded machine the short time-out of a hang can strike other requests too.
		exact := name != "hang"
		wantWrites := 0
		if fixed {
			wantWrites = c.writes
		}
		for problem, found := range map[string]bool{
			"the fault was never injected":           exact && !hit.Load(),
			"an exit code that is neither 0 nor 1":   result.Code != 0 && result.Code != 1,
			"exit 0 with the blocker in place":       result.Code == 0 && !fixed,
			"a failure with no message":              result.Code == 1 && !strings.Contains(result.Stderr, "error: "),
			"a failure reported as ready":            result.Code == 1 && report.Verdict == "ready",
			"a write missing or repeated":            exact && writes != wantWrites,
			"a report that belies what was written":  exact && report.Changed != fixed,
			"a change that has no backup":            fixed && c.args[0] == "managedfields" && len(backupFiles(t, home)) != 1,
			"a failure where a retry would have won": result.Code != 0 && slices.Contains([]string{"429", "expired token", "lost reply", "late 500"}, name),
		} {
			if found {
				t.Errorf("at request %d, %s: %s (%d writes)\n%s", i+1, request, problem, writes, result)
			}
		}
		if fixed {
			c.reset(t)
		}
	}
}

// failFromFirstWrite has every request after the scale-down fail, and interrupts the run.
func (c *fixCase) failFromFirstWrite(t *testing.T) *testbed.Process {
	c.proxy.Always(func(testbed.Request) bool { return c.written() > 0 }, testbed.Status(http.StatusServiceUnavailable))
	p := testbed.Start(t, c.kubeconfig, "hostport", "release", "--yes")
	testbed.Eventually(t, "the scale-down", func() error {
		if c.written() == 0 {
			return fmt.Errorf("the requests are %v", c.proxy.Requests())
		}
		return nil
	})
	p.Signal(t, syscall.SIGINT)
	p.WaitForOutput(t, "Still trying to restore")
	return p
}

func (a *fixServer) outage(t *testing.T) {
	c := a.release(t)
	p := c.failFromFirstWrite(t)
	c.proxy.ClearFaults()
	p.Wait(t).Expect(t, 1)
	expectRestored(t, a.Server, c.object, 1)
}

// If the Supervisor stays away the run must say so, even after Ctrl-C.
func (a *fixServer) noWayBack(t *testing.T) {
	c := a.release(t)
	result := c.failFromFirstWrite(t).Wait(t).Expect(t, 1)
	mustContain(t, result.Stderr, "backup-driver may still be at zero replicas", "kubectl vks hostport release")
	c.proxy.Reset()
	c.run(t, "--yes").Expect(t, 0)
	expectRestored(t, a.Server, c.object, 1)
}

// The agent that holds the drain is in an unusual namespace, and the drain's message leaves it out.
func (a *fixServer) workloadFaults(t *testing.T) {
	c := a.newCase(t)
	cluster := c.addCluster(t, "shop", func(m *madeup.Cluster) {
		m.AddPod("auth", "x-kube-cert-agent-1", "cp-1", "kube-cert-agent.pinniped.dev: v3")
		m.Drain("cp-1", "20m", "* Pods a/a, a/b, a/c, ... (1 more): deletionTimestamp set, but still not removed from the Node")
	})
	inside := testbed.StartProxy(t, loadWorkload(t, cluster).Admin)
	inside.SetPageSize(1)
	c.kubeconfig = testbed.Kubeconfig(t, c.proxy.Context("sv", c.namespace), inside.Context("shop", ""))
	c.args = []string{"drainrule", "pinniped", "shop", "--yes"}
	c.object = c.rule("shop")
	c.run(t).Expect(t, 0)
	a.Delete(t, c.object)
	all := inside.Requests().Matching(func(r testbed.Request) bool { return !testbed.LaterPages(r) || testbed.Path("pods")(r) })
	for name, fault := range fixFaults {
		requests := all.Matching(fault.applies)
		for i, request := range requests {
			if fault.inject == nil {
				break
			}
			inside.Reset()
			inside.Once(sameAsRequest(requests, i), fault.inject)
			result := c.run(t, "--workload-timeout", timeoutUnder(name))
			want := 4
			if slices.Contains(coveredNamespaces(t, a.Get(t, c.object)), "auth") {
				want = 0
			}
			if result.Code != want {
				t.Errorf("%s at %s: want exit code %d, got %s", name, request, want, result)
			}
			a.Delete(t, c.object)
		}
	}
}
