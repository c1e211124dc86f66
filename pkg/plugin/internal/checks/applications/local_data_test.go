package applications_test

import (
	"testing"

	"kubectl-vks/internal/madeup"
	. "kubectl-vks/pkg/plugin/internal/checks/checktest"
)

func TestLocalData(t *testing.T) {
	const lost = "warning DataLoss risk"
	deployment := func(volume string) Edit {
		return App(madeup.App{Name: "db", On: []string{"np-1"}, Spec: "volumes: [" + volume + "]"})
	}
	set := func(volumes string) Edit {
		return App(madeup.App{Name: "db", On: []string{"np-1"}, StatefulSet: "serviceName: db", Spec: "volumes: [" + volumes + "]"})
	}
	claim := func(source string) Edit {
		return All(AddInside(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db, namespace: app}, spec: {volumeName: disk}}`),
			AddInside(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {claimRef: {namespace: app, name: db}, %s}}`, source))
	}
	const claimed = "{name: data, persistentVolumeClaim: {claimName: db}}"
	Verify(t, "local-data", []Scene{
		{Name: "healthy", Want: "pass"},
		{Name: "a hostPath", Want: lost, Edit: deployment("{name: data, hostPath: {path: /mnt/mysql}}"), Says: []string{"Deployment app/db", "hostPath /mnt/mysql"}},
		{Name: "a StatefulSet on an emptyDir", Want: lost, Edit: set("{name: data, emptyDir: {}}"), Says: []string{"emptyDir data"}},
		{Name: "a local volume", Want: lost, Edit: All(set(claimed), claim("local: {path: /mnt/data}")), Says: []string{"PersistentVolume disk"}},
		{Name: "look-alike: a volume that outlives the node", Want: "pass", Edit: All(set(claimed+", {name: work, emptyDir: {}}"), claim("csi: {driver: csi.example.com, volumeHandle: disk}"))},
		{Name: "look-alike: a Deployment's emptyDir", Want: "pass", Edit: deployment("{name: data, emptyDir: {}}")},
		{Name: "look-alike: a cache", Want: "pass", Edit: set("{name: cache, emptyDir: {}}")},
		{Name: "look-alike: the node's logs", Want: "pass", Edit: deployment("{name: data, hostPath: {path: /var/log/pods}}")},
		{Name: "look-alike: no node is replaced", Want: "pass", Manifest: Propose("replicas: 2", "replicas: 3"), Edit: set("{name: data, emptyDir: {}}")},
		{Name: "no way in", Want: "unknown NotInFiles", Edit: NoWorkloadAccess},
	})
}
