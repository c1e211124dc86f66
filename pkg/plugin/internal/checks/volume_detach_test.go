package checks

import "testing"

func TestVolumeDetach(t *testing.T) {
	volume := addInside(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}, spec: {claimRef: {namespace: app, name: data}, csi: {driver: csi.vsphere.vmware.com, volumeHandle: abc}}}`)
	listed := patchInside("Node/shop-np-1", `status: {volumesAttached: [{name: "kubernetes.io/csi/csi.vsphere.vmware.com^abc"}]}`)
	attachment := func(node, status string) edit {
		return addInside(`{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: csi-1}, spec: {nodeName: %s, source: {persistentVolumeName: pv}}, status: {attached: true, %s}}`, node, status)
	}
	user := func(machine string) edit {
		return all(pod("app", "db", machine, ""), patchInside("Pod/db", `spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}`))
	}
	sound := attachment("shop-np-1", "")
	verify(t, "volume-detach", []scene{
		{name: "healthy", generations: every, want: "pass", edit: all(volume, listed, sound, user("np-1"))},
		{name: "listed, and unused", want: "warning VolumeNotInUse", edit: listed, says: []string{"Node shop-np-1 holds volume csi.vsphere.vmware.com^abc"}},
		{name: "attached, and used elsewhere", want: "warning VolumeNotInUse", edit: all(volume, sound, user("np-2")), says: []string{"claim app/data"}},
		{name: "a detach that fails", want: "warning DetachFails", edit: all(volume, listed, attachment("shop-np-1", "detachError: {message: InvalidState}")), says: []string{"app/data", "InvalidState"}},
		{name: "attached to a node that is gone", want: "warning AttachedToGoneNode", edit: all(volume, attachment("gone", ""))},
		{name: "look-alike: a drain that has just begun", want: "pass", edit: all(volume, listed, sound, deleting(np1, "1m"))},
		{name: "look-alike: a Machine that does not wait", want: "pass", edit: all(volume, listed, sound, annotate(np1, "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach", ""))},
		{name: "no way in", want: "unknown NotInFiles", edit: noWayIn},
	})
}
