package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
)

func TestSystemChecks(t *testing.T) {
	gate := func(status string) edit {
		return condition(shop, "1h", "SystemChecksSucceeded", status, "NotSucceeded", "a budget blocks rollouts")
	}
	bypass := annotate(shop, api.SkipChecksAnnotation, "")
	verify(t, "system-checks", []scene{
		{name: "healthy", generations: beta2, want: "pass"},
		{name: "before VKS 3.5", generations: []madeup.Generation{madeup.V1alpha3, madeup.V1beta1}, want: "skipped NoGate"},
		{name: "closed", want: "blocker GateClosed", edit: gate("False"), says: []string{"a budget blocks rollouts", "one cause at a time"}},
		{name: "closed, read through v1beta1", generations: beta1, want: "blocker GateClosed", edit: otherGeneration(shop, "1h", "SystemChecksSucceeded", "False", "NotSucceeded")},
		{name: "undecided", want: "blocker GateUndecided", edit: gate("Unknown")},
		{name: "bypassed", want: "warning GateBypassed", edit: all(bypass, fromArgo), says: []string{api.SkipChecksAnnotation + "- -n team-a", "change it in git"}},
		{name: "closed and bypassed", want: "blocker GateClosed, warning GateBypassed", edit: all(gate("False"), bypass)},
		{name: "look-alike: no update available", generations: beta2, want: "pass", edit: condition(shop, "1h", "UpdatesAvailable", "False", "AlreadyUpToDate", "")},
	})
}
