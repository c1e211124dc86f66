package supervisor

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// ServiceHealth is the check service-health.
var ServiceHealth = &check.Check{
	ID:      "service-health",
	Summary: "The VKS service has failed, is paused, or its controllers are down",
	Doc: check.Doc{
		Cause: "The VKS service is a tree of Carvel packages. " +
			"An upgrade of it waits for each, so one that has failed or was left paused stops it, and with its controllers down no " +
			"cluster moves.",
		Evidence: "The PackageInstall svc-tkg.vsphere.vmware.com, and the PackageInstalls and Deployments in svc-tkg-*. " +
			"One that has failed, is paused or is unavailable is a blocker, and a Deployment scaled to zero is a warning. " +
			"A package is not reported when its child or its Deployment explains it.",
		Remedy: "Resolve the error, or resume what was paused, before upgrading the service.",
		Source: check.Article("403681", "437632"),
	},
	Supervisor:  true,
	Stage:       diagnose.Service,
	Requires:    check.Needs(inventory.Service),
	Reads:       check.Needs(inventory.SupervisorPackageInstalls, inventory.SupervisorDeployments),
	Run:         findServiceFaults,
	PassMessage: "The VKS service is reconciled, and its controllers are available.",
}

func findServiceFaults(p *check.Pass) []check.Finding {
	service := check.Get(p, inventory.Service)
	var findings []check.Finding
	var controllers, down []*api.Workload
	for _, d := range check.Get(p, inventory.SupervisorDeployments) {
		if !strings.HasPrefix(d.Namespace, api.ServicePrefix) {
			continue
		}
		controllers = append(controllers, d)
		available := d.Status.Conditions.Get(string(appsv1.DeploymentAvailable))
		switch {
		case d.Replicas() == 0:
			findings = append(findings, check.Finding{
				Status: check.Warning, Reason: "ControllerScaledToZero", Risk: true, Objects: []api.Ref{d.Ref()},
				Message: fmt.Sprintf("%s is scaled to zero.", d.Ref()),
				Remedy:  "If a workaround left it at zero, scale it up again before upgrading.", Command: p.On("describe", d.Ref()),
			})
		case available.Status == api.False || d.Status.AvailableReplicas == 0:
			down = append(down, d)
			findings = append(findings, check.Finding{
				Status: check.Blocker, Reason: "ControllerUnavailable", Objects: []api.Ref{d.Ref()},
				Transient: p.Recent(available.Since),
				Message:   fmt.Sprintf("%s has %d of %d replicas available.", d.Ref(), d.Status.AvailableReplicas, d.Replicas()),
				Remedy:    "Find out why its pods are not ready.", Command: p.On("describe", d.Ref()),
			})
		}
	}
	childFailed := false
	for _, install := range check.Get(p, inventory.SupervisorPackageInstalls) {
		if strings.HasPrefix(install.Namespace, api.ServicePrefix) {
			failure, failed := install.Failure()
			childFailed = childFailed || failed
			findings = append(findings, installFault(p, install, controllers, len(waitedFor(failure, down)) == 0)...)
		}
	}
	switch {
	case service != nil:
		return append(findings, installFault(p, service, controllers, !childFailed)...)
	case findings == nil:
		return check.Skip("NoService", "VKS is not installed as a Supervisor Service here.")
	}
	return findings
}

func installFault(p *check.Pass, install *api.PackageInstall, controllers []*api.Workload, reportFailure bool) []check.Finding {
	f := check.Finding{Status: check.Blocker, Objects: []api.Ref{install.Ref()}, Command: p.On("describe", install.Ref())}
	switch failure, failed := install.Failure(); {
	case install.Spec.Paused || install.Spec.Canceled:
		f.Reason = "PackagePaused"
		f.Message = fmt.Sprintf("%s is paused or canceled, so it cannot be upgraded.", install.Ref())
		f.Remedy = "Find out why: a workaround often leaves a package paused. Then clear spec.paused and spec.canceled."
	case failed && reportFailure:
		f.Reason = "PackageFailed"
		f.Message = fmt.Sprintf("%s has failed: %s.", install.Ref(), failure.Why())
		f.Remedy = "Resolve that error before upgrading the service."
		f.Objects = append(f.Objects, api.Refs(waitedFor(failure, controllers))...)
	default:
		return nil
	}
	return []check.Finding{f}
}

// waitedFor returns the Deployments that kapp's error names.
func waitedFor(failure api.Condition, deployments []*api.Workload) []*api.Workload {
	return slices.DeleteFunc(slices.Clone(deployments), func(d *api.Workload) bool {
		return !strings.Contains(string(failure.Message), "deployment/"+d.Name+" ")
	})
}
