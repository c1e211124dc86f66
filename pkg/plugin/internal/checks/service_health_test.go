package checks

import (
	"testing"
)

const service = "PackageInstall/svc-tkg.vsphere.vmware.com"

func TestServiceHealth(t *testing.T) {
	const child = "PackageInstall/tanzu-cluster-api-bootstrap-kubeadm"
	timedOut := all(failedInstall(service, "a child failed"),
		failedInstall(child, "kapp: Error: waiting on reconcile deployment/capi-kubeadm-bootstrap-controller-manager (apps/v1)"))
	down := func(age string) edit {
		return all(patch(bootstrapController, `status: {availableReplicas: 0}`), condition(bootstrapController, age, "Available", "False", "MinimumReplicasUnavailable", ""))
	}
	verify(t, "service-health", []scene{
		{name: "healthy", want: "pass"},
		{name: "vSphere 7", generations: vSphere7, want: "skipped NotServed"},
		{name: "not a service", want: "skipped NoService", edit: remove(service)},
		{name: "failed", want: "blocker PackageFailed", edit: failedInstall(service, "cannot pull"), says: []string{"cannot pull"}},
		{name: "a child explains its parent", want: "blocker PackageFailed", edit: timedOut, says: []string{"tanzu-cluster-api-bootstrap-kubeadm"}},
		{name: "a controller explains both", want: "blocker ControllerUnavailable", edit: all(timedOut, down("1h")), says: []string{"0 of 2"}},
		{name: "a host port explains both", want: "skipped ReportedElsewhere", edit: all(timedOut, velero, stallOnPort), says: []string{"host-port"}},
		{name: "paused", want: "blocker PackagePaused", edit: patch(service, `spec: {paused: true}`)},
		{name: "a canceled child", want: "blocker PackagePaused", edit: patch(child, `spec: {canceled: true}`)},
		{name: "restarting", want: "blocker ControllerUnavailable transient", edit: down("1m")},
		{name: "scaled to zero", want: "warning ControllerScaledToZero", edit: patch(bootstrapController, `{spec: {replicas: 0}, status: null}`)},
		{name: "look-alike: one replica of two", want: "pass", edit: patch(bootstrapController, `status: {availableReplicas: 1}`)},
		{name: "look-alike: a cluster's install", want: "pass", edit: failedInstall(kapp, "x")},
		{name: "look-alike: another service", want: "pass", edit: all(velero, patch("Deployment/backup-driver", `status: null`))},
	})
}
