package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

var admissionWebhook = &Check{
	ID:      "admission-webhook",
	Summary: "A third-party webhook can keep system pods off a new node",
	Doc: Doc{
		Cause: "A new node needs its network pod before any other pod can start there. " +
			"If a webhook that fails closed must approve that pod, " +
			"and the webhook's own pods are down or are waiting for the new node, neither ever starts.",
		Evidence: "Fail-closed webhooks that are served in the cluster, are not the vendor's, and cover nodes, or pods or Carvel's " +
			"kinds in kube-system, tkg-system or vmware-system-*. " +
			"It is a warning, or a blocker when the webhook's Service has no ready endpoint. " +
			"A webhook with matchConditions stays a warning, as they are not evaluated.",
		Remedy: "Leave the system namespaces out with a namespaceSelector, or set failurePolicy to Ignore for the upgrade.",
		Source: article("387563", "439376"),
	},
	Stage:       NewNode,
	Requires:    needs(inventory.Webhooks),
	Reads:       needs(inventory.Namespaces, inventory.Services, inventory.EndpointSlices, inventory.Pods, inventory.LastChange),
	Run:         findWebhooks,
	PassMessage: "No third-party webhook that fails closed covers what a new node needs.",
}

func findWebhooks(p *Pass) []Finding {
	var findings []Finding
	system := where(slices.Sorted(maps.Keys(Get(p, inventory.Namespaces))), isSystemNamespace)
	for _, config := range Get(p, inventory.Webhooks) {
		for _, hook := range config.Webhooks {
			service := hook.ClientConfig.Service
			if service == nil || hook.FailurePolicy == admissionv1.Ignore || isVendors(hook) {
				continue
			}
			covered := coverage(p, hook, system)
			if covered == "" {
				continue
			}
			f := Finding{
				Status: warning, Reason: "WebhookFailsClosed", Key: hook.Name,
				Objects: []api.Ref{
					config.Ref(),
					{APIVersion: "v1", Kind: api.Services.Name, Namespace: service.Namespace, Name: service.Name},
				},
				Message:   fmt.Sprintf("Webhook %s of %s fails closed, and covers %s.", hook.Name, config.Name, covered),
				Remedy:    "Leave the system namespaces out of it, or set its failurePolicy to Ignore for the upgrade.",
				ManagedBy: config.ManagedBy(),
				Command:   p.Inside.On("edit", config.Ref()),
			}
			if isDown(p, service.Namespace, service.Name) {
				f.Message += fmt.Sprintf(" Its Service %s/%s has no ready endpoint", service.Namespace, service.Name)
				f.Remedy = "Bring its pods back. " + f.Remedy
				if len(hook.MatchConditions) > 0 {
					f.Message += ", so it refuses whatever its matchConditions do not leave out."
				} else {
					f.Message += ", so it refuses them now."
					f.Status, f.Reason, f.Transient = blocker, "WebhookDown", p.Settling(time.Time{})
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
func coverage(p *Pass, hook api.Webhook, systemNamespaces []string) string {
	unlabelled := api.Admits(hook.ObjectSelector, nil)
	carvel := unlabelled && slices.ContainsFunc(carvelRequests, func(r request) bool { return r.sentTo(hook) })
	var what, namespaces []string
	objects, namespaceLabels := api.Selector(hook.ObjectSelector), Get(p, inventory.Namespaces)
	optedIn := func(pod *api.Pod) bool { return objects.Matches(labels.Set(pod.Labels)) }
	for _, ns := range systemNamespaces {
		if !api.Admits(hook.NamespaceSelector, namespaceLabels[ns]) {
			continue
		}
		// A webhook that pods opt in to covers system pods only if one has.
		pods := podRequest.sentTo(hook) && (unlabelled || slices.ContainsFunc(api.InNamespace(Get(p, inventory.Pods), ns), optedIn))
		if pods {
			what = append(what, "pods")
		}
		if carvel {
			what = append(what, "packages")
		}
		if pods || carvel {
			namespaces = append(namespaces, ns)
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

// isDown reports whether a Service is known to have nowhere to send a request.
func isDown(p *Pass, namespace, name string) bool {
	services, haveServices := Read(p, inventory.Services)
	endpointSlices, haveSlices := Read(p, inventory.EndpointSlices)
	if !haveServices || !haveSlices {
		return false
	}
	services = api.InNamespace(services, namespace)
	i := slices.IndexFunc(services, func(s *api.Service) bool { return s.Name == name })
	if i < 0 || services[i].Spec.Type == string(corev1.ServiceTypeExternalName) {
		return i < 0
	}
	for _, slice := range api.InNamespace(endpointSlices, namespace) {
		if slice.Labels[discoveryv1.LabelServiceName] != name {
			continue
		}
		for _, e := range slice.Endpoints {
			if e.Conditions.Ready == nil || *e.Conditions.Ready {
				return false
			}
		}
	}
	return true
}
