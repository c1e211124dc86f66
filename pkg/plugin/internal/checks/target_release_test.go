package checks

import (
	"testing"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestTargetRelease(t *testing.T) {
	newest := releaseOf("v1.33.13")
	incompatible := func(glob string) edit {
		return condition(glob, "1h", "Compatible", "False", "", "needs a newer service")
	}
	selecting := annotate(shop, "run.tanzu.vmware.com/resolve-tkr", "example.com/approved")
	verify(t, "target-release", []scene{
		{name: "not selected", to: "1.33", want: "blocker NotSelected", edit: selecting, says: []string{"resolve-tkr"}},
		{name: "look-alike: an older patch is", to: "1.33", want: "pass", edit: all(selecting, label(releaseOf("v1.33.1"), "example.com/approved", ""))},
		{name: "healthy", generations: every, want: "pass"},
		{name: "a release's name", to: "v1.33.1---vmware.1-fips-vkr.2", want: "pass"},
		{name: "look-alike: the release that it runs", to: "v1.32.3", want: "pass"},
		{name: "lower", to: "v1.31.14", want: "blocker LowerVersion", says: []string{"Safe targets are v1.33.13+"}},
		{name: "a lower patch", release: "v1.32.7", to: "v1.32.3", want: "blocker LowerVersion"},
		{name: "skips a minor", release: "v1.31.7", to: "1.33", want: "blocker SkipsMinor", says: []string{"skips v1.32", "vks path shop --to v1.33"}},
		{name: "skips a minor on vSphere 7", generations: vSphere7, release: "v1.21.6", to: "1.23", want: "blocker SkipsMinor", says: []string{"v1.22.9+"}},
		{name: "skips a minor, in the fields of v1alpha1", generations: vSphere7, release: "v1.21.6", to: "1.23", want: "blocker SkipsMinor", edit: firstTKC("v1.21.6", "best-effort-small", "gold")},
		{name: "does not exist", to: "v1.33.9", want: "blocker NoRelease"},
		{name: "not compatible", to: "v1.33.13", want: "blocker NotCompatible", edit: incompatible(newest), says: []string{"needs a newer service", "v1.33.1+"}},
		{name: "not compatible, by one kind of two", twinsDisagree: true, generations: beta2, to: "v1.33.13", want: "blocker NotCompatible", edit: incompatible("TanzuKubernetesRelease/v1.33.13*")},
		{name: "labelled incompatible", to: "v1.33.13", want: "blocker NotCompatible", edit: label(newest, "incompatible", "")},
		{name: "not ready", to: "v1.33.13", want: "blocker NotReady", edit: condition(newest, "1h", "Ready", "False", "", "")},
		{name: "deactivated", to: "v1.33.13", want: "blocker Deactivated", edit: label(newest, "run.tanzu.vmware.com/deactivated", "")},
		{name: "legacy", to: "v1.33.13", want: "warning LegacyRelease", edit: label(newest, api.LegacyLabel, "")},
		{name: "a TanzuKubernetesCluster", options: asTKC, want: "blocker TanzuKubernetesClusterUnsupported", says: []string{"Retire", "v1.32.7+"}},
		{name: "look-alike: a TanzuKubernetesCluster below 1.33", release: "v1.31.7", options: asTKC, want: "pass"},
		{name: "look-alike: a downgrade is another check's", release: "v1.28.15", to: "v1.29.4", want: "pass"},
		{name: "a prefix passes over an unusable release", to: "1.33", want: "pass", edit: incompatible(newest)},
		{name: "the default shows why a minor is closed", want: "blocker NotCompatible", edit: incompatible("*Release/v1.33.*")},
		{name: "no target", release: "v1.33.13", want: "skipped NoTarget"},
	})
}
