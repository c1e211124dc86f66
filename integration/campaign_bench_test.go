package integration

import (
	"net/http"
	"testing"
	"time"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// BenchmarkSupervisors reads three that are far away. They are proxies of one server, each with an address of its own.
func BenchmarkSupervisors(b *testing.B) {
	made := madeup.New(madeup.V1beta2, time.Now())
	made.AddCluster("team-a", "shop", "v1.32.3")
	server := loadSupervisor(b, made)
	far := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		time.Sleep(300 * time.Millisecond)
		server.ServeHTTP(w, r)
	}
	var contexts []testbed.Context
	for name, fault := range map[string]testbed.Fault{"a": far, "b": far, "c": far, "dead": testbed.Hang} {
		proxy := testbed.StartProxy(b, server.Admin)
		proxy.Always(testbed.Any, fault)
		contexts = append(contexts, proxy.Context(name, ""))
	}
	vks, m := installed(b), meter{b: b, kubeconfig: testbed.Kubeconfig(b, contexts...)}
	const args = "preflight -A --no-workload --request-timeout 3s --contexts "
	costs := compare(m.command(vks, 0, args+"a"), m.command(vks, 0, args+"a,b,c"), m.command(vks, 4, args+"a,b,c,dead"))
	row := newFigures(b).row
	row("one Supervisor, 300 ms away", costs[0], "")
	row("three", costs[1], "%.2f of one", costs[1].seconds/costs[0].seconds)
	row("three and a dead one", costs[2], "with a deadline of 3 s")
}
