package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"kubectl-vks/integration/replay"
	"kubectl-vks/integration/testbed"
)

func TestRandomClusters(t *testing.T) {
	t.Parallel()
	replaySeeds(t, 1, 6)
}

// replaySeeds has preflight judge the random cluster of each seed, both ends included, and then replays its upgrade.
// To see one again, run its subtest alone; -artifacts keeps the dump that preflight read.
func replaySeeds(t *testing.T, from, to uint64) {
	stage := replay.Start(t)
	tally := map[string]int{}
	for seed := from; seed <= to; seed++ {
		t.Run(fmt.Sprintf("seed-%04d", seed), func(t *testing.T) {
			c := replay.Generate(seed)
			var outcome replay.Outcome
			defer func() {
				if t.Failed() {
					t.Logf("the cluster:\n%s\nthe steps:\n%s", c, strings.Join(outcome.Steps, "\n"))
				}
			}()
			healthy := stage.Build(t, c)
			arguments := append([]string{"preflight", "-o", "json"}, stage.Dump(t, c, t.ArtifactDir())...)
			report := decode[preflightReport](t, testbed.Run(t, "", arguments...).Stdout)

			outcome = stage.Upgrade(t, c)
			t.Logf("healthy today: %t; preflight: %s %q; the replay: %s", healthy, report.Verdict,
				slices.Concat(report.with("blocker"), report.with("warning"), report.with("unknown")), outcome)
			if outcome.Reason == "" {
				t.Fatal("the replay stopped for no reason that it can name")
			}
			blockers, warnings := report.with("blocker"), report.with("warning")
			answer := "nothing"
			switch {
			case len(report.with("unknown")) > 0:
				t.Errorf("preflight could not judge it: %q", report.with("unknown"))
			case len(blockers) > 0 && !outcome.Stalled:
				t.Errorf("a false alarm: %q", blockers)
			case len(blockers) > 0:
				answer = "blocker"
			case len(warnings) > 0:
				answer = "warning"
			case outcome.Reason != replay.Finished && (outcome.Stalled || healthy):
				t.Error("a false all-clear")
			}
			tally[fmt.Sprintf("preflight: %-8s  the replay: %s", answer, outcome.Reason)]++
		})
	}
	for _, row := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%4d  %s", tally[row], row)
	}
}
