package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

var _ = register(&Check{
	ID:      "admission-webhook",
	Summary: "A third-party webhook can keep system pods off a new node",
	Doc: Doc{
		Cause: "A new node needs its network pod before any other pod can start there. If a webhook that fails closed must approve that pod, " +
			"and the webhook's own pods are down or are waiting for the new node, neither ever starts.",
		Evidence: "Fail-closed webhooks that are served in the cluster, are not the vendor's, and cover nodes, or pods or Carvel's kinds in kube-system, tkg-system or vmware-system-*. " +
			"It is a warning, or a blocker when the webhook's Service has no ready endpoint. A webhook with matchConditions stays a warning, as they are not evaluated.",
		Remedy: "Leave the system namespaces out with a namespaceSelector, or set failurePolicy to Ignore for the upgrade.",
		Source: article("387563", "439376"),
	},
	Required:    inputs(inventory.Webhooks, inventory.Namespaces),
	Conditional: inputs(inventory.Endpoints, inventory.Pods, inventory.Machines),
	Run:         judgeWebhooks,
	PassMessage: "No third-party webhook that fails closed covers what a new node needs.",
})

func judgeWebhooks(p *Pass) []Finding {
	var findings []Finding
	for _, config := range p.Cluster.Workload.Webhooks {
		for _, hook := range config.Webhooks {
			service := hook.ClientConfig.Service
			if service == nil || hook.FailurePolicy == admissionv1.Ignore || isVendors(hook) {
				continue
			}
			covered := coverage(p, hook)
			if covered == "" {
				continue
			}
			f := Finding{
				Status: warning, Reason: "WebhookFailsClosed",
				Objects: []api.Ref{config.Ref(), {APIVersion: "v1", Kind: api.Services.Name, Namespace: service.Namespace, Name: service.Name}},
				Message: fmt.Sprintf("Webhook %s of %s fails closed, and covers %s.", hook.Name, config.Name, covered),
				Remedy:  "Leave the system namespaces out of it, or set its failurePolicy to Ignore for the upgrade.", ManagedBy: config.ManagedBy(),
				Command: p.Within("edit", config.Ref()),
			}
			if p.Read(inventory.Endpoints) && !answers(p.Cluster.Workload, service.Namespace, service.Name) {
				f.Message += fmt.Sprintf(" Its Service %s/%s has no ready endpoint", service.Namespace, service.Name)
				f.Remedy = "Bring its pods back. " + f.Remedy
				if len(hook.MatchConditions) > 0 {
					f.Message += ", so it refuses whatever its matchConditions do not leave out."
				} else {
					f.Message += ", so it refuses them now."
					f.Status, f.Reason, f.Transient = blocker, "WebhookDown", p.Recent(time.Time{})
				}
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func isSystemNamespace(name string) bool {
	return name == "kube-system" || name == "tkg-system" || strings.HasPrefix(name, "vmware-system-")
}

// isVendors also goes by name in kube-system, where third parties install too.
func isVendors(hook api.Webhook) bool {
	if namespace := hook.ClientConfig.Service.Namespace; namespace != "kube-system" {
		return isSystemNamespace(namespace)
	}
	return strings.HasSuffix(hook.Name, ".antrea.io") || strings.HasSuffix(hook.Name, ".vmware.com")
}

// request is a write that a new node depends on.
type request struct {
	group, version, resource string
	scope                    admissionv1.ScopeType
	operations               []admissionv1.OperationType
}

var (
	createOrUpdate = []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}
	podRequest     = request{"", "v1", "pods", admissionv1.NamespacedScope, createOrUpdate[:1]}
	nodeRequest    = request{"", "v1", "nodes", admissionv1.ClusterScope, createOrUpdate}
	carvelRequests = []request{
		{"packaging.carvel.dev", "v1alpha1", "packageinstalls", admissionv1.NamespacedScope, createOrUpdate},
		{"packaging.carvel.dev", "v1alpha1", "packagerepositories", admissionv1.NamespacedScope, createOrUpdate},
		{"data.packaging.carvel.dev", "v1alpha1", "packages", admissionv1.NamespacedScope, createOrUpdate},
		{"internal.packaging.carvel.dev", "v1alpha1", "internalpackages", admissionv1.NamespacedScope, createOrUpdate},
		{"kappctrl.k14s.io", "v1alpha1", "apps", admissionv1.NamespacedScope, createOrUpdate},
	}
)

func (r request) sentTo(hook api.Webhook) bool {
	return slices.ContainsFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return listed(rule.APIGroups, r.group) && listed(rule.APIVersions, r.version) &&
			listed(rule.Resources, r.resource, r.resource+"/*", "*/*") && listed(rule.Operations, r.operations...) &&
			(rule.Scope == nil || listed([]admissionv1.ScopeType{*rule.Scope}, r.scope))
	})
}

func listed[T ~string](list []T, values ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return item == "*" || slices.Contains(values, item) })
}

// coverage words what a webhook covers of the things that a new node needs.
func coverage(p *Pass, hook api.Webhook) string {
	w := p.Cluster.Workload
	unlabelled := api.Admits(hook.ObjectSelector, nil)
	carvel := unlabelled && slices.ContainsFunc(carvelRequests, func(r request) bool { return r.sentTo(hook) })
	var what, namespaces []string
	for _, ns := range w.Namespaces {
		if !isSystemNamespace(ns.Name) || !api.Admits(hook.NamespaceSelector, w.NamespaceLabels(ns.Name)) {
			continue
		}
		// A webhook that pods opt in to covers system pods only if one has.
		pods := podRequest.sentTo(hook) && (unlabelled || p.Read(inventory.Pods) && slices.ContainsFunc(w.Pods, func(pod *api.Pod) bool {
			return pod.Namespace == ns.Name && api.Admits(hook.ObjectSelector, pod.Labels)
		}))
		if pods {
			what = append(what, "pods")
		}
		if carvel {
			what = append(what, "packages")
		}
		if pods || carvel {
			namespaces = append(namespaces, ns.Name)
		}
	}
	var parts []string
	if unlabelled && nodeRequest.sentTo(hook) {
		parts = append(parts, "nodes")
	}
	if len(namespaces) > 0 {
		parts = append(parts, plain.List(plain.Sorted(what))+" in "+plain.ListOf(namespaces, 3))
	}
	return strings.Join(parts, ", and ")
}

// answers reports whether a Service has somewhere to send a request.
func answers(w *inventory.Workload, namespace, name string) bool {
	i := slices.IndexFunc(w.Services, func(s *api.Service) bool { return s.Namespace == namespace && s.Name == name })
	if i < 0 || w.Services[i].Spec.Type == string(corev1.ServiceTypeExternalName) {
		return i >= 0
	}
	for _, slice := range w.EndpointSlices {
		if slice.Namespace != namespace || slice.Labels[discoveryv1.LabelServiceName] != name {
			continue
		}
		for _, e := range slice.Endpoints {
			if e.Conditions.Ready == nil || *e.Conditions.Ready {
				return true
			}
		}
	}
	return false
}
