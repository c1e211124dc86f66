package checks

import (
	"testing"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestAddonHealth(t *testing.T) {
	antrea := func(age, status string) edit {
		return condition(bootstrap, age, "Antrea-ReconcileFailed", status, "", "kapp: timed out")
	}
	summary := condition(shop, "2h", "AddonsReconciled", "False", "Failed", "antrea is not ready")
	verify(t, "addon-health", []scene{
		{name: "healthy", want: "pass"},
		{name: "vSphere 7", generations: vSphere7, want: "skipped NotServed"},
		{name: "legacy release", want: "skipped LegacyRelease", edit: all(remove(bootstrap), label(releaseOf("v1.32.3"), api.LegacyLabel, ""))},
		{name: "failed", want: "blocker AddonFailed", edit: antrea("2h", "True"), says: []string{"antrea", "kapp: timed out", "--context shop"}},
		{name: "failing briefly", want: "blocker AddonFailed transient", edit: antrea("3m", "True")},
		{name: "look-alike: a false failure", want: "pass", edit: antrea("2h", "False")},
		{name: "look-alike: reconciling", want: "pass", edit: condition(bootstrap, "1m", "Antrea-Reconciling", "True", "", "")},
		{name: "failed install", want: "blocker PackageInstallFailed", edit: failedInstall(kapp, "image not found"), says: []string{"image not found"}},
		{name: "failed install, in a rollout", want: "blocker PackageInstallFailed transient", edit: all(failedInstall(kapp, "x"), machine("np-3", "v1.32.3", "2m"))},
		{name: "one failure in three places", want: "blocker PackageInstallFailed", edit: all(
			failedInstall(kapp, "x"), condition(bootstrap, "2h", "Kapp-Controller-ReconcileFailed", "True", "", "x"), summary)},
		{name: "a refused downgrade", want: "skipped ReportedElsewhere", says: []string{"package-downgrade"}, edit: all(
			failedInstall(kapp, "x"), patch(kapp, `status: {lastAttemptedVersion: 0.99.0}`))},
		{name: "a summary that is Unknown", want: "blocker AddonsNotReconciled", edit: condition(shop, "2h", "AddonsReconciled", "Unknown", "Pending", "")},
		{name: "a ClusterAddon", want: "blocker ClusterAddonNotReady", edit: all(summary, addon("antrea", "False")), says: []string{"shop-antrea", "no such package"}},
		{name: "one that the summary passes", generations: beta2, want: "warning ClusterAddonNotReady", edit: addon("antrea", "False")},
		{name: "look-alike: a ready one", want: "pass", edit: addon("antrea", "True")},
		{name: "look-alike: a ClusterBootstrap that lingers", want: "pass", edit: all(antrea("2h", "True"), desire("v1.37.1"))},
		{name: "the summary alone", want: "blocker AddonsNotReconciled", edit: summary, says: []string{"antrea is not ready"}},
		{name: "the summary, with no ClusterBootstrap", want: "blocker AddonsNotReconciled", edit: all(summary, remove(bootstrap))},
		{name: "no ClusterBootstrap", want: "unknown NotFound", edit: remove(bootstrap)},
		{name: "look-alike: a neighbour's install", want: "pass", edit: all(
			neighbour("team-a", "shop-eu", "v1.32.3"), failedInstall("PackageInstall/shop-eu-kapp-controller", "x"))},
	})
}
