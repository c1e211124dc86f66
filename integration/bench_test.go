package integration

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"kubectl-vks/integration/testbed"
)

// cost is in seconds on the clock, seconds of processor time, and peak memory.
type cost struct{ seconds, processor, mebibytes float64 }

// installed returns a copy of the binary, written in small blocks as tar and krew do. A file that was written
// at once, as by the linker, may be cached in large pages, which count as up to 25 MiB more of resident memory.
func installed(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "kubectl-vks")
	copying := exec.Command("dd", "bs=32k", "if="+testbed.Binary(b), "of="+program)
	if err := errors.Join(copying.Run(), os.Chmod(program, 0o700)); err != nil {
		b.Fatal(err)
	}
	return program
}

// meter measures commands.
type meter struct {
	b          *testing.B
	kubeconfig string
	// home keeps kubectl's discovery cache warm, as an operator's is.
	home string
}

// command returns a measurement of one run, which must end with the code.
func (m meter) command(program string, code int, args string) func() cost {
	measure := testbed.Command{Program: testbed.Build(m.b, "integration/measure"), Kubeconfig: m.kubeconfig, Home: m.home}
	return func() (c cost) {
		process := measure.Start(m.b, append([]string{program}, strings.Fields(args)...)...)
		// A run over a large fleet takes longer than Wait allows.
		<-process.Ended()
		out := process.Wait(m.b)
		var got int
		if _, err := fmt.Sscan(out.Stdout, &got, &c.seconds, &c.processor, &c.mebibytes); err != nil || got != code {
			m.b.Fatalf("%s: %s", args, out)
		}
		return c
	}
}

// floor fetches lists in parallel, each in one request, and discards the bytes.
func floor(b *testing.B, server *testbed.Server, contentType string, paths []string) cost {
	client, err := rest.HTTPClientFor(server.Config)
	must(b, err)
	start := time.Now()
	var g errgroup.Group
	for _, path := range paths {
		req, err := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL+path, nil)
		must(b, err)
		req.Header.Set("Accept", contentType)
		g.Go(func() error {
			resp, err := client.Do(req)
			if err != nil {
				return err
			}
			defer func() { _ = resp.Body.Close() }()
			if resp.StatusCode != http.StatusOK {
				return fmt.Errorf("%s: %s", path, resp.Status)
			}
			_, err = io.Copy(io.Discard, resp.Body)
			return err
		})
	}
	must(b, g.Wait())
	return cost{seconds: time.Since(start).Seconds()}
}

// settled has the server collect its garbage before each run. That takes it over a second, which
// would otherwise fall on the same run in every round.
func settled(b *testing.B, server *testbed.Server, run func() cost) func() cost {
	return func() cost {
		collectGarbage(b, server)
		return run()
	}
}

func collectGarbage(b *testing.B, server *testbed.Server) {
	client := kubernetes.NewForConfigOrDie(server.Config).RESTClient()
	_, err := client.Get().AbsPath("/debug/pprof/heap").Param("gc", "1").DoRaw(b.Context())
	must(b, err)
}

// compare takes turns, so that a change in the machine's load hits all alike. It
// returns the median times and the highest peak of each.
func compare(runs ...func() cost) []cost { return compareOver(5, runs...) }

func compareOver(rounds int, runs ...func() cost) []cost {
	all := make([][]cost, len(runs))
	for range rounds {
		for i, run := range runs {
			all[i] = append(all[i], run())
		}
	}
	costs := make([]cost, len(runs))
	for i, taken := range all {
		sorted := func(of func(cost) float64) []float64 {
			values := make([]float64, rounds)
			for j, c := range taken {
				values[j] = of(c)
			}
			slices.Sort(values)
			return values
		}
		costs[i] = cost{
			seconds:   sorted(func(c cost) float64 { return c.seconds })[rounds/2],
			processor: sorted(func(c cost) float64 { return c.processor })[rounds/2],
			mebibytes: sorted(func(c cost) float64 { return c.mebibytes })[rounds-1],
		}
	}
	return costs
}

// figures is a table that is printed when the benchmark ends.
type figures struct{ *tabwriter.Writer }

func newFigures(b *testing.B) figures {
	f := figures{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	b.Cleanup(func() { _ = f.Flush() })
	return f
}

func (f figures) row(name string, c cost, note string, args ...any) {
	_, _ = fmt.Fprintf(f, "%s\t%.2f s\t%.2f s of processor\t%.0f MiB\t%s\n", name, c.seconds, c.processor, c.mebibytes, fmt.Sprintf(note, args...))
}
