package simulate

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/api"
)

// admit returns why a pod's replacement is never created, or can never be scheduled. The Cause is zero if neither is so.
func (m *model) admit(p *pod) Failure {
	if p.admission == nil {
		f := m.admissionFailure(p.Pod.Pod)
		f.Pod, f.Workload = p.Pod.Pod, m.workloadOf(p.Pod.Pod)
		p.admission = &f
	}
	return *p.admission
}

func (m *model) admissionFailure(p *api.Pod) Failure {
	if p.Controller().Kind == "" {
		return Failure{Cause: NoController}
	}
	controller := m.controllerOf(p)
	if controller != nil && controller.Spec.Template.Spec.NodeName != "" {
		return Failure{Cause: NodeName, Object: api.Ref{Kind: api.Nodes.Name, Name: controller.Spec.Template.Spec.NodeName}}
	}
	if missing, found := m.missingReference(p, controller); found {
		return Failure{Cause: MissingObject, Object: missing}
	}
	if violation := m.podSecurityViolation(p); violation != nil {
		return Failure{Cause: PodSecurityViolation, Violation: violation}
	}
	if controller == nil {
		return Failure{}
	}

	failure := controller.Failure()
	// A full quota has room again once a pod has been evicted, but not for a replica that is missing already.
	freedByEviction := p.Name != "" && strings.Contains(string(failure.Message), "exceeded quota")
	if failure.Status == api.True && !freedByEviction {
		return Failure{Cause: CreationFails, Object: controller.Ref(), Condition: failure}
	}
	return Failure{}
}

// missingReference returns an object that a pod's replacement names, and that no longer exists.
func (m *model) missingReference(p *api.Pod, controller *api.Workload) (api.Ref, bool) {
	priorityClass := p.Spec.PriorityClass
	// A pod also names the class that it got by default, which its replacement would not ask for.
	if controller != nil {
		priorityClass = controller.Spec.Template.Spec.PriorityClass
	}

	var references []api.Ref
	if priorityClass != "" && !strings.HasPrefix(priorityClass, "system-") {
		references = append(references, api.Ref{Kind: api.PriorityClasses.Name, Name: priorityClass})
	}
	if p.Spec.RuntimeClass != "" {
		references = append(references, api.Ref{Kind: api.RuntimeClasses.Name, Name: p.Spec.RuntimeClass})
	}
	if cmp.Or(p.Spec.ServiceAccount, "default") != "default" {
		references = append(references, api.Ref{Kind: api.ServiceAccounts.Name, Namespace: p.Namespace, Name: p.Spec.ServiceAccount})
	}
	for _, v := range p.Spec.Volumes {
		claim := api.Ref{Kind: api.Claims.Name, Namespace: p.Namespace, Name: v.ClaimName}
		// A finalizer keeps the claim of a running pod, so one that a complete list lacks was left out of it.
		claims := m.workloads.References[api.Claims]
		unread := p.Status.Phase == corev1.PodRunning && claims.Complete && claims.Items[claim.Key()] == nil
		// A StatefulSet creates its claims again.
		if v.Type == api.ClaimVolume && p.Controller().Kind != api.StatefulSets.Name && !unread {
			references = append(references, claim)
		}
	}

	for _, ref := range references {
		if m.isMissing(api.KindNamed(ref.Kind), ref.Key()) {
			return ref, true
		}
	}
	return api.Ref{}, false
}
