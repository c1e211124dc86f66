package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
)

func TestPackageDowngrade(t *testing.T) {
	const downgrade = "blocker PackageDowngrade"
	runs := func(ref string) edit { return patch(bootstrap, `spec: {cni: {refName: %q}}`, ref) }
	ships := func(ref string) edit {
		return patch(releaseOf("v1.33.13"), `spec: {bootstrapPackages: [{name: %q}]}`, ref)
	}
	wildcard := patch(bootstrap, `spec: {kapp: {refName: "kapp-controller*"}}`)
	verify(t, "package-downgrade", []scene{
		{name: "healthy", want: "pass"},
		{name: "vSphere 7", generations: vSphere7, want: "skipped LegacyRelease"},
		{name: "by build metadata alone", release: "v1.28.15", to: "v1.29.4", want: downgrade, says: []string{"kapp-controller from 0.50.0+vmware.2", "A safe target is v1.29.5+"}},
		{
			name: "with a safe patch too", release: "v1.31.7", to: "v1.32.3", want: downgrade, says: []string{"Safe targets are v1.32.7+", "the patch v1.31.14+"},
			edit: patch(bootstrap, `spec: {additionalPackages: [{refName: %s}]}`, madeup.ReleaseOf("v1.31.14").Ref("pinniped")),
		},
		{name: "the default avoids it", release: "v1.28.15", want: "pass"},
		{name: "the default shows it when nothing is safe", release: "v1.28.15", want: downgrade, edit: remove(releaseOf("v1.29.5")), says: []string{"import a later one"}},
		{name: "under way", release: "v1.28.15", want: downgrade, edit: all(pause("v1.29.4", "1h"), fromArgo), says: []string{"go back to v1.28.15+", "change it in git"}},
		{name: "only KubernetesRelease", generations: beta2, release: "v1.28.15", to: "v1.29.4", want: downgrade, edit: remove("TanzuKubernetesRelease/*")},
		{name: "a wildcard", release: "v1.28.15", to: "v1.29.4", want: downgrade, edit: wildcard},
		{name: "a wildcard whose release is gone", release: "v1.28.15", to: "v1.29.4", want: "unknown MalformedObject", edit: all(wildcard, remove(releaseOf("v1.28.15")))},
		{name: "look-alike: the CNI that is not installed", want: "pass", edit: ships("calico.tanzu.vmware.com.1.0.0+vmware.1")},
		{name: "look-alike: a package that is dropped", want: "pass", edit: runs("flannel.example.com.9.0.0")},
		{name: "look-alike: absent entries", want: "pass", edit: patch(bootstrap, `spec: {cni: null, additionalPackages: null}`)},
		{name: "order in doubt", want: "warning PackageOrderInDoubt", edit: all(runs("antrea.tanzu.vmware.com.2.3.2+vmware.9-tkg.1"), ships("antrea.tanzu.vmware.com.2.3.2+vmware.10-tkg.1"))},
		{name: "already refused", release: "v1.33.13", want: "blocker DowngradeRefused", edit: patch(kapp, `status: {lastAttemptedVersion: 0.56.1+vmware.2-tkg.1-vmware}`)},
		{name: "look-alike: an install that is behind", want: "pass", edit: patch(kapp, `status: {lastAttemptedVersion: 0.1.0}`)},
		{name: "an installed version that cannot be read", want: "unknown MalformedObject", edit: runs("antrea.tanzu.vmware.com.2.x")},
		{name: "a shipped version that cannot be read", want: "unknown MalformedObject", edit: ships("antrea.tanzu.vmware.com.2.x")},
		{name: "a target with no packages", want: "unknown NoPackages", edit: patch(releaseOf("v1.33.13"), `spec: {bootstrapPackages: null}`)},
		{name: "a legacy target", to: "v1.33.13", want: "skipped LegacyRelease", edit: label(releaseOf("v1.33.13"), api.LegacyLabel, "")},
		{name: "no such target", to: "v1.33.9", want: "skipped NoSuchRelease"},
		{name: "no target", release: "v1.33.13", want: "skipped NoTarget"},
	})
}
