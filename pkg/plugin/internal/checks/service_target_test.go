package checks

import (
	"testing"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestServiceTarget(t *testing.T) {
	installed := func(version string) edit { return patch(service, `status: {version: %q}`, version) }
	supervisorOn := func(version string) edit { return patch("Node/*", `status: {nodeInfo: {kubeletVersion: %s}}`, version) }
	ownPackage := func(from, kubernetes string) edit {
		return add(`{apiVersion: data.packaging.carvel.dev/v1alpha1, kind: Package, spec: {kubernetesVersionSelection: {constraints: %q}}, metadata:
			{name: tkg.vsphere.vmware.com.3.6.0+v1.35, namespace: vmware-system-supervisor-services, annotations: {%s: %q}}}`, kubernetes, api.SourceVersionsAnnotation, from)
	}
	onClass := func(class string) edit {
		return all(installed("3.5.0"), patch(shop, `spec: {topology: {classRef: {name: %s}}}`, class))
	}
	verify(t, "service-target", []scene{
		{name: "not asked for", generations: every, want: "skipped NotAskedFor"},
		{name: "healthy", vksVersion: "3.6.3-embedded+v1.35", want: "pass"},
		{
			name: "a cluster too old", vksVersion: "3.6", want: "blocker ClusterTooOld", edit: neighbour("team-b", "old", "v1.31.7"),
			says: []string{"path old -n team-b", "v1.32 or later", "vendor data"}, omits: []string{"shop", "--to"},
		},
		{name: "look-alike: a cluster at the minimum", vksVersion: "3.5.1", want: "pass", edit: neighbour("team-b", "old", "v1.31.7")},
		{name: "a TanzuKubernetesCluster", vksVersion: "3.7", release: "v1.33.1", options: asTKC, want: "blocker TanzuKubernetesClusterDropped"},
		{name: "look-alike: one that is kept", vksVersion: "3.6", options: asTKC, want: "pass"},
		{name: "too long a jump", vksVersion: "3.6", want: "blocker JumpTooLong", edit: installed("3.2.0"), says: []string{"v3.3 or later", "vendor data"}},
		{name: "look-alike: the longest jump", vksVersion: "3.6", want: "pass", edit: installed("3.3.0-embedded")},
		{name: "an old Supervisor", vksVersion: "3.6", want: "blocker SupervisorTooOld", edit: supervisorOn("v1.29.7+vmware.wcp.1"), says: []string{"v1.30 or later"}},
		{name: "look-alike: one just new enough", vksVersion: "3.6", want: "pass", edit: supervisorOn("v1.30.0+vmware.wcp.1")},
		{name: "a stricter Package", vksVersion: "3.6", want: "blocker JumpTooLong, blocker SupervisorTooOld", says: []string{"says so"}, edit: all(
			installed("3.4.1"), supervisorOn("v1.30.10"), ownPackage(">= 3.4.2-0, <4.0", ">=v1.31.0"))},
		{name: "look-alike: a laxer one", vksVersion: "3.6", want: "pass", edit: all(installed("3.2.0"), ownPackage(">=3.2.0", ""))},
		{name: "a Package that cannot be understood", vksVersion: "3.6", want: "blocker JumpTooLong", edit: all(installed("3.2.0"), ownPackage("about 3", ""))},
		{name: "a class that goes", generations: beta2, vksVersion: "3.8", release: "v1.33.1", want: "blocker ClassRemoved", edit: onClass("builtin-generic-v3.3.0")},
		{name: "look-alike: one that stays", generations: beta2, vksVersion: "3.8", release: "v1.33.1", want: "pass", edit: onClass("builtin-generic-v3.4.0")},
		{name: "lower", vksVersion: "3.4.0", want: "blocker LowerVersion"},
		{name: "look-alike: the same version", vksVersion: "3.5.0", want: "pass", edit: installed("3.5.0-embedded+v1.34")},
		{name: "an upgrade under way", vksVersion: "3.6", want: "blocker ClusterUpgrading transient", edit: upgrade("v1.33.1")},
		{name: "not in the table", vksVersion: "3.9", want: "unknown VersionNotInTable"},
		{name: "no installed version", vksVersion: "3.6", want: "unknown NoServiceVersion", edit: installed("")},
		{name: "a cluster with no version", vksVersion: "3.6", want: "unknown NoVersion", edit: all(remove(bootstrap), patch(shop, `{metadata: {labels: null}, spec: {topology: null}}`))},
		{name: "vSphere 7", generations: vSphere7, vksVersion: "3.3", want: "blocker ClusterTooOld, unknown NoServiceVersion"},
	})
}
