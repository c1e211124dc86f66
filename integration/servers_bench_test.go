package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"

	"kubectl-vks/integration/testbed"
)

// BenchmarkServers reads the fleet from the three ways in which API servers answer a list.
func BenchmarkServers(b *testing.B) {
	for _, server := range []struct {
		name, version string
		flags         []string
	}{
		{"1.34", "1.34.3", nil},
		{"1.32", "1.32.3", nil},
		{"1.32-from-etcd", "1.32.3", []string{"feature-gates=ConsistentListFromCache=false"}},
	} {
		b.Run(server.name, func(b *testing.B) {
			b.Setenv("VKS_KUBERNETES", server.version)
			vks, kubectl := installed(b), testbed.Program(b, "kubectl")
			f := startFleet(b, server.flags...)
			f.grow(1000)
			whole := f.command(vks, 0, "preflight -A --no-workload")
			big := compare(f.settled(whole), f.settled(f.floor), f.settled(f.command(kubectl, 0, "get "+bigKinds+" -A -o json")),
				f.settled(f.command(vks, 0, "preflight -A --check version-skew")))
			one := compare(f.command(vks, 0, "preflight cluster-07 --no-workload"),
				f.command(kubectl, 0, "get "+bigKinds+" -l cluster.x-k8s.io/cluster-name=cluster-07 -o json"))
			counted := f.AddUser(b, testbed.Read(""))
			testbed.Run(b, testbed.Kubeconfig(b, counted.Context("sv1", "")), "preflight", "-A", "--no-workload").Expect(b, 0)

			row := newFigures(b).row
			row("floor", big[1], "")
			row("  on the server", f.onServer(f.floor), "")
			row("kubectl get, five kinds", big[2], "")
			row("1,000 clusters", big[0], "%.2f of the floor, %.1f times as fast as kubectl, %d requests",
				big[0].seconds/big[1].seconds, big[2].seconds/big[0].seconds, len(counted.Requests(b)))
			row("  on the server", f.onServer(whole), "")
			row("version-skew alone", big[3], "%.2f of the floor", big[3].seconds/big[1].seconds)
			row("kubectl get, one cluster", one[1], "")
			row("one cluster", one[0], "%.2f of kubectl", one[0].seconds/one[1].seconds)
		})
	}
}

// onServer returns what one run costs the API server, by its own metrics. The peak is of samples a second apart.
func (f *fleet) onServer(run func() cost) cost {
	client := kubernetes.NewForConfigOrDie(f.Config).RESTClient()
	sample := func() (c cost) {
		text, err := client.Get().AbsPath("/metrics").DoRaw(f.b.Context())
		if err != nil {
			f.b.Error(err)
		}
		for line := range strings.Lines(string(text)) {
			// All other lines fail to match.
			_, _ = fmt.Sscanf(line, "process_cpu_seconds_total %g", &c.processor)
			_, _ = fmt.Sscanf(line, "process_resident_memory_bytes %g", &c.mebibytes)
		}
		c.mebibytes /= 1 << 20
		return c
	}
	collectGarbage(f.b, f.Server)
	before, peaks, done := sample(), make(chan float64), make(chan struct{})
	go func() {
		for peak := 0.0; ; peak = max(peak, sample().mebibytes) {
			select {
			case <-done:
				peaks <- peak
				return
			case <-time.After(time.Second):
			}
		}
	}()
	seconds := run().seconds
	close(done)
	after := sample()
	return cost{seconds, after.processor - before.processor, max(<-peaks, after.mebibytes)}
}
