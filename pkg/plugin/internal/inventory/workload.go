package inventory

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Workload is what is inside a cluster. It is empty if the cluster was not read.
type Workload struct {
	// Context is the kubeconfig's context for the cluster, if one was used.
	Context        string
	Namespaces     []*api.Header
	Pods           []*api.Pod
	Controllers    []*api.Workload
	Budgets        []*api.PodDisruptionBudget
	Webhooks       []*api.WebhookConfiguration
	Services       []*api.Service
	EndpointSlices []*api.EndpointSlice
	DeprecatedAPIs []*api.DeprecatedAPI

	source *snapshot.Workload
	labels map[string]map[string]string
}

var unreadWorkload = &Workload{source: &snapshot.Workload{}}

func newWorkload(source *snapshot.Workload) *Workload {
	if source == nil {
		return unreadWorkload
	}
	w := &Workload{Context: source.Context, source: source, labels: map[string]map[string]string{}}
	set := source.Set
	if set == nil {
		return w
	}
	w.Namespaces = snapshot.Objects[*api.Header](set, api.Namespaces)
	w.Pods = snapshot.Objects[*api.Pod](set, api.Pods)
	w.Controllers = snapshot.Objects[*api.Workload](set, api.Deployments, api.StatefulSets, api.ReplicaSets)
	w.Budgets = snapshot.Objects[*api.PodDisruptionBudget](set, api.PodDisruptionBudgets)
	w.Webhooks = snapshot.Objects[*api.WebhookConfiguration](set, api.MutatingWebhooks, api.ValidatingWebhooks)
	w.Services = snapshot.Objects[*api.Service](set, api.Services)
	w.EndpointSlices = snapshot.Objects[*api.EndpointSlice](set, api.EndpointSlices)
	w.DeprecatedAPIs = snapshot.Objects[*api.DeprecatedAPI](set, api.DeprecatedAPIs)
	for _, ns := range w.Namespaces {
		w.labels[ns.Name] = w.NamespaceLabels(ns.Name)
		maps.Copy(w.labels[ns.Name], ns.Labels)
	}
	return w
}

// NamespaceLabels returns a Namespace's labels. Of one that was not read, only
// the label with its name is known.
func (w *Workload) NamespaceLabels(name string) map[string]string {
	if labels := w.labels[name]; labels != nil {
		return labels
	}
	return map[string]string{corev1.LabelMetadataName: name}
}
