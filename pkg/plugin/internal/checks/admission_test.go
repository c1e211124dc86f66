package checks

import (
	"testing"

	"kubectl-vks/pkg/plugin/internal/inventory"
)

func TestAdmission(t *testing.T) {
	accepted := &inventory.Admission{}
	verify(t, "admission", []scene{
		{name: "not asked for", generations: every, want: "skipped NotAskedFor", says: []string{"--server-check"}},
		{name: "accepted", generations: every, want: "pass", admission: accepted},
		{name: "refused", generations: every, want: "blocker Refused", admission: &inventory.Admission{Refusal: "not on a Friday"}, says: []string{`"not on a Friday"`}},
		{
			name: "look-alike: a rebase", want: "warning ClassRebase", admission: &inventory.Admission{Class: "builtin-generic-v3.4.0"}, edit: fromArgo,
			says: []string{"from class builtin-generic-v3.3.0 to builtin-generic-v3.4.0", "--dry-run=server", "change it in git"},
		},
		{name: "no right", want: "unknown Forbidden", admission: &inventory.Admission{Forbidden: true}},
		{name: "no target", release: "v1.33.13", want: "skipped NoTarget", admission: accepted},
	})
}
