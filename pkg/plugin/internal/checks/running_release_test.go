package checks

import "testing"

func TestRunningRelease(t *testing.T) {
	gone := remove(releaseOf("v1.32.3"))
	verify(t, "running-release", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "gone", want: "warning RunningReleaseGone", edit: gone, says: []string{"v1.32.3"}},
		{name: "gone, with nowhere to go", want: "blocker RunningReleaseGone", edit: remove("*Release/v1.3[23]*"), says: []string{"Nor is there"}},
		{name: "look-alike: deactivated", want: "pass", edit: label(releaseOf("v1.32.3"), "deactivated", "")},
		{name: "look-alike: the last release", release: "v1.33.1", want: "pass"},
	})
}
