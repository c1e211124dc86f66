package checks

import (
	"testing"
)

func TestUpgradeHold(t *testing.T) {
	const held, later, pools = "blocker UpgradeHeld", "warning UpgradeWillBeHeld", "/spec/topology/workers/machineDeployments/"
	const hookKey = "before-upgrade.hook.cluster.cluster.x-k8s.io/backup"
	hook, begun := annotate(shop, hookKey, ""), upgrade("v1.33.1")
	deferred := set(shop, pools+"0/metadata", `{annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}}`)
	firstPool := func(annotation string) edit {
		return set(shop, pools+"0", `{name: first, metadata: {annotations: {topology.cluster.x-k8s.io/`+annotation+`: ""}}}`)
	}
	verify(t, "upgrade-hold", []scene{
		{name: "healthy", want: "pass"},
		{name: "vSphere 7", generations: vSphere7, want: "skipped NoTopology"},
		{name: "look-alike: an upgrade with no hold", want: "pass", edit: begun},
		{name: "a hook, before an upgrade", want: later, edit: all(hook, fromArgo), says: []string{hookKey + "- -n team-a", "change it in git"}},
		{name: "a hook that holds", want: held, edit: all(hook, begun), says: []string{"the whole cluster back from v1.33.1"}},
		{name: "a hook that came too late", want: later, edit: all(hook, begun, machine("cp-2", "v1.33.1", "5m"))},
		{name: "deferred, before an upgrade", want: later, edit: deferred, says: []string{"pool np"}},
		{name: "deferred, and held", want: held, edit: all(deferred, begun, moved(cp1, "v1.33.1"))},
		{name: "deferred too late", want: later, edit: all(deferred, begun, moved(cp1, "v1.33.1"), moved(np1, "v1.33.1"))},
		{name: "another pool is deferred", want: later, edit: all(firstPool("defer-upgrade"), begun)},
		{name: "an earlier pool holds the sequence", want: held, edit: all(firstPool("hold-upgrade-sequence"), begun), says: []string{"pool first and those after it"}},
		{name: "look-alike: on the control plane", want: "pass", edit: all(begun, set(shop, "/spec/topology/controlPlane/metadata", `{annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}}`))},
		{name: "the version check is off", want: "warning VersionCheckDisabled", edit: annotate(shop, "unsafe.topology.cluster.x-k8s.io/disable-update-version-check", "")},
	})
}
