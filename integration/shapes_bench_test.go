package integration

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// shape is an input that is run at a size, and at ten times that. It needs no server.
type shape struct {
	name string
	size int
	make func(size int, now time.Time) *madeup.Supervisor
	args string
	code int
}

var shapes = []shape{
	{"rehearsal: nodes, each with 25 pods and a budget", 200, madeup.Crowded, "preflight shop --check rehearsal", 0},
}

// BenchmarkShapes prints the figures of growth in docs/performance.md.
func BenchmarkShapes(b *testing.B) {
	vks, measure := testbed.Build(b, "cmd/kubectl-vks"), meter{b: b}
	table := newFigures(b)
	for _, s := range shapes {
		var runs []func() cost
		for _, size := range []int{s.size, 10 * s.size} {
			dir := filepath.Join(b.TempDir(), "dump")
			if err := s.make(size, time.Now()).WriteDump(dir); err != nil {
				b.Fatal(err)
			}
			runs = append(runs, measure.command(vks, s.code, s.args+" --assume-complete -f "+dir))
		}
		costs := compare(runs...)
		table.row(fmt.Sprintf("%s, %d", s.name, s.size), costs[0], "")
		table.row(fmt.Sprintf("the same, %d", 10*s.size), costs[1], "%.1f times the processor time", costs[1].processor/costs[0].processor)
	}
}
