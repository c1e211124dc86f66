package checks

import "testing"

func TestMachineHook(t *testing.T) {
	const backup = "pre-drain.delete.hook.machine.cluster.x-k8s.io/backup"
	finalizers := func(list string) edit { return patch(np1, `metadata: {finalizers: [%s]}`, list) }
	verify(t, "machine-hook", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "a hook", generations: every, want: "warning DeletionHook", edit: annotate("Machine/shop-np-*", backup, ""), says: []string{backup, "shop-np-1 and shop-np-2"}},
		{name: "a finalizer", want: "warning MachineFinalizer", edit: finalizers("machine.cluster.x-k8s.io, example.com/dns"), says: []string{"example.com/dns"}},
		{name: "look-alike: the control plane's own", want: "pass", edit: annotate(cp1, "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup", "")},
		{name: "look-alike: Cluster API's finalizer", want: "pass", edit: finalizers("machine.cluster.x-k8s.io")},
		{name: "look-alike: a Machine that the upgrade has made", want: "pass", edit: all(annotate(cp1, backup, ""), upgrade("v1.33.1"), moved(cp1, "v1.33.1"))},
	})
}
