package checks

import (
	"slices"
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/report"
)

func TestTheRootCauseComesFirst(t *testing.T) {
	drain := all(machine("np-3", "v1.33.1", "45m"), draining("np-1", "40m", "* Pod web/web-1: cannot evict pod"))
	onDelete, noClass := strategy("type: OnDelete"), remove("VirtualMachineClass/*")
	unreachable := condition(shop, "40m", "RemoteConnectionProbe", "False", "ProbeFailed", "")
	for name, tc := range map[string]struct {
		edit  edit
		first string
		state report.State
	}{
		"a budget holds a drain":           {all(begun("1h"), drain, heldPod), "blocker BudgetNeverAllows", report.Stalled},
		"before what is not reached yet":   {all(begun("1h"), drain, noClass), "blocker DrainStuck", report.Stalled},
		"the connection explains the rest": {all(begun("1h"), drain, unreachable), "blocker ClusterUnreachable", report.Stalled},
		"a warning becomes the blocker":    {all(begun("1h"), onDelete), "blocker OnDelete", report.Stalled},
		"but not before its time":          {all(begun("20m"), onDelete), "blocker UpgradeUnderWay transient", report.Progressing},
		"nor when something else holds it": {all(powerOn, onDelete), "blocker WaitingForVM", report.Stalled},
		"a pause holds at once":            {all(begun("11m"), patch(pool, `spec: {paused: true}`)), "blocker Paused", report.Stalled},
		"a budget lies ahead":              {all(begun("11m"), heldPod), "blocker BudgetNeverAllows", report.Progressing},
		"nothing is under way":             {heldPod, "blocker BudgetNeverAllows", report.Idle},
	} {
		sc := scene{edit: tc.edit}
		r := sc.preflight(Builtin(), sc.snapshot(madeup.V1beta2))
		if got := summarize(r.Results[:1]); got != tc.first || r.Clusters[0].State != tc.state {
			t.Errorf("%s: %s, first %q; want %s, %q", name, r.Clusters[0].State, got, tc.state, tc.first)
		}
		i := slices.IndexFunc(r.Results, func(r report.Result) bool { return r.Check == versionSkew.ID })
		if linked := slices.Contains(r.Results[i].CausedBy, r.Results[0].ID); linked != (tc.state == report.Stalled) {
			t.Errorf("%s: the unfinished upgrade is caused by %q", name, r.Results[i].CausedBy)
		}
	}
}
