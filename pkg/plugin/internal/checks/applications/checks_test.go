package applications_test

import (
	"testing"
	"time"

	"kubectl-vks/internal/madeup"
	. "kubectl-vks/pkg/plugin/internal/checks/checktest"
)

var worker = []string{"np-1"}

func TestLocalData(t *testing.T) {
	const lost = "warning DataLoss risk"
	deployment := func(volume string) Edit {
		return App(madeup.App{Name: "db", On: worker, Spec: "volumes: [" + volume + "]"})
	}
	set := func(volumes string) Edit {
		return App(madeup.App{Name: "db", On: worker, StatefulSet: "serviceName: db", Spec: "volumes: [" + volumes + "]"})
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

func TestSlowDrain(t *testing.T) {
	withGrace := func(seconds string) Edit {
		return App(madeup.App{Name: "queue", On: []string{"np-1", "np-2"}, Spec: "terminationGracePeriodSeconds: " + seconds})
	}
	week := withGrace("604800")
	Verify(t, "slow-drain", []Scene{
		{Name: "healthy", Want: "pass"},
		{Name: "a week", Want: "warning SlowDrain", Edit: week, Says: []string{"Deployment app/queue has 2 pods", "7d for each"}},
		{Name: "look-alike: five minutes", Want: "pass", Edit: withGrace("300")},
		{Name: "look-alike: the drain skips them", Want: "pass", Edit: All(week, PatchInside("Pod/app/queue-*", `metadata: {labels: {cluster.x-k8s.io/drain: skip}}`))},
		{Name: "look-alike: the drain times out", Want: "pass", Edit: All(week, Patch("Machine/shop-np-*", `spec: {nodeDrainTimeout: 10m, deletion: {nodeDrainTimeoutSeconds: 600}}`))},
	})
}

func TestAddonPods(t *testing.T) {
	unready := func(namespace, name, age, status string) Edit {
		return func(s *madeup.Supervisor, c *madeup.Cluster) {
			c.AddApp(madeup.App{Namespace: namespace, Name: name, On: worker})
			c.Inside.Patch("Pod/"+namespace+"/"+name+"-1", `status: {conditions: [{type: Ready, status: "False", lastTransitionTime: %q}], %s}`, s.Ago(age), status)
		}
	}
	const crashing = "containerStatuses: [{name: main, state: {waiting: {reason: CrashLoopBackOff}}}]"
	Verify(t, "addon-pods", []Scene{
		{Name: "healthy", Want: "pass"},
		{Name: "the storage driver", Want: "warning Unhealthy risk", Edit: unready("vmware-system-csi", "vsphere-csi-controller", "3h", ""), Says: []string{"storage", "3h"}},
		{Name: "ready between its crashes", Want: "warning Unhealthy risk", Edit: unready("kube-system", "antrea-controller", "1m", crashing), Says: []string{"network", "CrashLoopBackOff"}},
		{Name: "look-alike: restarting", Want: "pass", Edit: unready("kube-system", "antrea-controller", "1m", "")},
		{Name: "look-alike: another add-on", Want: "pass", Edit: unready("kube-system", "metrics-server", "3h", crashing)},
		{Name: "look-alike: a team's own DNS", Want: "pass", Edit: unready("lab", "coredns", "3h", crashing)},
	})
}

func TestWindow(t *testing.T) {
	// Three Machines at ten minutes each.
	history := func(_ *madeup.Supervisor, c *madeup.Cluster) {
		c.UpgradedEvery(10*time.Minute, 7*time.Minute, "cp-1", "np-1", "np-2")
	}
	patient := App(madeup.App{Name: "queue", On: worker, Spec: "terminationGracePeriodSeconds: 7200"})
	Verify(t, "window", []Scene{
		{Name: "not asked for", Want: "skipped NotAskedFor"},
		{Name: "it fits", Window: time.Hour, Want: "pass", Edit: history},
		{Name: "too short", Window: 10 * time.Minute, Want: "blocker WindowTooShort", Edit: history, Says: []string{"about 30m", "its last upgrade"}},
		{Name: "only just", Window: 33 * time.Minute, Want: "warning WindowMayBeTooShort risk", Edit: history},
		{Name: "a grace period", Window: time.Hour, Want: "warning WindowMayBeTooShort risk", Edit: All(history, patient), Says: []string{"up to 2h30m"}},
		{Name: "no way in", Window: time.Hour, Want: "unknown NotInFiles", Edit: All(history, NoWorkloadAccess)},
	})
}
