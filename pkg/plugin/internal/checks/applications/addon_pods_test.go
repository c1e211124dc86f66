package applications_test

import (
	"testing"

	"kubectl-vks/internal/madeup"
	. "kubectl-vks/pkg/plugin/internal/checks/checktest"
)

func TestAddonPods(t *testing.T) {
	unready := func(namespace, name, age, status string) Edit {
		return func(s *madeup.Supervisor, c *madeup.Cluster) {
			c.AddApp(madeup.App{Namespace: namespace, Name: name, On: []string{"np-1"}})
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
