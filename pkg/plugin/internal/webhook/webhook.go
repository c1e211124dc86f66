// Package webhook tells which admission webhooks receive the requests that a new node depends on.
package webhook

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"kubectl-vks/pkg/plugin/internal/api"
)

// IsSystemNamespace reports whether a namespace belongs to Kubernetes or to VKS.
func IsSystemNamespace(name string) bool {
	return name == "kube-system" || name == "tkg-system" || strings.HasPrefix(name, "vmware-system-")
}

// IsVendors reports whether VKS installed a webhook that has a Service.
// In kube-system, where third parties install too, the name decides.
func IsVendors(hook api.Webhook) bool {
	if namespace := hook.ClientConfig.Service.Namespace; namespace != "kube-system" {
		return IsSystemNamespace(namespace)
	}
	return strings.HasSuffix(hook.Name, ".antrea.io") || strings.HasSuffix(hook.Name, ".vmware.com")
}

// Request is a write that a new node depends on.
type Request struct {
	group, version, resource string
	scope                    admissionv1.ScopeType
	operations               []admissionv1.OperationType
}

// The requests.
var (
	createOrUpdate = []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}
	PodRequest     = Request{"", "v1", "pods", admissionv1.NamespacedScope, createOrUpdate[:1]}
	NodeRequest    = Request{"", "v1", "nodes", admissionv1.ClusterScope, createOrUpdate}
	CarvelRequests = []Request{
		{"packaging.carvel.dev", "v1alpha1", "packageinstalls", admissionv1.NamespacedScope, createOrUpdate},
		{"packaging.carvel.dev", "v1alpha1", "packagerepositories", admissionv1.NamespacedScope, createOrUpdate},
		{"data.packaging.carvel.dev", "v1alpha1", "packages", admissionv1.NamespacedScope, createOrUpdate},
		{"internal.packaging.carvel.dev", "v1alpha1", "internalpackages", admissionv1.NamespacedScope, createOrUpdate},
		{"kappctrl.k14s.io", "v1alpha1", "apps", admissionv1.NamespacedScope, createOrUpdate},
	}
)

// SentTo reports whether a webhook's rules match the request.
func (r Request) SentTo(hook api.Webhook) bool {
	return slices.ContainsFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return listed(rule.APIGroups, r.group) && listed(rule.APIVersions, r.version) &&
			listed(rule.Resources, r.resource, r.resource+"/*", "*/*") && listed(rule.Operations, r.operations...) &&
			(rule.Scope == nil || listed([]admissionv1.ScopeType{*rule.Scope}, r.scope))
	})
}

func listed[T ~string](list []T, values ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return item == "*" || slices.Contains(values, item) })
}
