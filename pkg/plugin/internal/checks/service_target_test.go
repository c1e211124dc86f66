package checks

import (
	"testing"
)

func TestServiceTarget(t *testing.T) {
	installed := func(version string) edit { return patch(service, `status: {version: %q}`, version) }
	verify(t, "service-target", []scene{
		{name: "not asked for", generations: every, want: "skipped NotAskedFor"},
		{name: "healthy", vksVersion: "3.6.3-embedded+v1.35", want: "pass", says: []string{"built-in table"}},
		{
			name: "a cluster too old", vksVersion: "3.6", want: "blocker ClusterTooOld", edit: neighbour("team-b", "old", "v1.31.7"),
			says: []string{"path old -n team-b", "v1.32 or later", "built-in table"}, omits: []string{"shop", "--to"},
		},
		{name: "look-alike: a cluster at the minimum", vksVersion: "3.5.1", want: "pass", edit: neighbour("team-b", "old", "v1.31.7")},
		{name: "a TanzuKubernetesCluster", vksVersion: "3.7", release: "v1.33.1", options: asTKC, want: "blocker TanzuKubernetesClusterDropped"},
		{name: "look-alike: one that is kept", vksVersion: "3.6", options: asTKC, want: "pass"},
		{name: "too long a jump", vksVersion: "3.6", want: "blocker JumpTooLong", edit: installed("3.2.0"), says: []string{"v3.3 or later", "built-in table"}},
		{name: "look-alike: the longest jump", vksVersion: "3.6", want: "pass", edit: installed("3.3.0-embedded")},
		{name: "lower", vksVersion: "3.4.0", want: "blocker LowerVersion"},
		{name: "look-alike: the same version", vksVersion: "3.5.0", want: "pass", edit: installed("3.5.0-embedded+v1.34")},
		{name: "an upgrade under way", vksVersion: "3.6", want: "blocker ClusterUpgrading transient", edit: upgrade("v1.33.1")},
		{name: "not in the table", vksVersion: "3.9", want: "unknown VersionNotInTable"},
		{name: "no installed version", vksVersion: "3.6", want: "unknown NoServiceVersion", edit: installed("")},
		{name: "a cluster with no version", vksVersion: "3.6", want: "unknown NoVersion", edit: all(remove(bootstrap), patch(shop, `{metadata: {labels: null}, spec: {topology: null}}`))},
		{name: "vSphere 7", generations: vSphere7, vksVersion: "3.3", want: "blocker ClusterTooOld, unknown NoServiceVersion"},
	})
}
