package checks

import "testing"

func TestControlPlaneStatus(t *testing.T) {
	etcd := func(age string) edit {
		return condition(kcp, age, "EtcdClusterHealthy", "False", "NotHealthy", "Etcd member cp-gone does not have a corresponding Machine")
	}
	verify(t, "control-plane-status", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "a stale member", generations: every, want: "blocker EtcdClusterUnhealthy", edit: etcd("1h"), says: []string{"cp-gone"}},
		{name: "a member that has just gone stale", want: "warning EtcdClusterUnhealthy", edit: etcd("2m")},
		{name: "a Machine's own etcd", want: "skipped ReportedElsewhere", edit: all(etcd("1h"), condition(cp1, "1h", "EtcdMemberHealthy", "False", "NotHealthy", "alarm"))},
		{name: "no certificates", want: "blocker CertificatesNotAvailable", edit: condition(kcp, "1m", "CertificatesAvailable", "Unknown", "InternalError", "")},
		{name: "look-alike: a stray Node", want: "warning ComponentsUnhealthy", edit: condition(kcp, "9h", "ControlPlaneComponentsHealthy", "False", "NotHealthy", "Node x has no Machine")},
		{name: "look-alike: a member that is joining", want: "pass", edit: all(etcd("1m"), starting("cp-2", "1m", "Provisioning"))},
	})
}
