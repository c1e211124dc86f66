package inventory

import (
	"cmp"
	"kubectl-vks/pkg/plugin/internal/api"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

func inside[T api.Object](name string, kinds ...*api.Kind) Input[[]T] {
	return objectsOf[T](Definition{Name: name, Sources: at(InsideCluster, kinds...)})
}

// What is read inside a workload cluster.
var (
	Pods                 = inside[*api.Pod]("Pods", api.Pods)
	Workloads            = inside[*api.Workload]("workloads", api.Deployments, api.StatefulSets, api.ReplicaSets)
	PodDisruptionBudgets = inside[*api.PodDisruptionBudget]("PodDisruptionBudgets", api.PodDisruptionBudgets)
	Webhooks             = inside[*api.WebhookConfiguration]("admission webhooks", api.MutatingWebhooks, api.ValidatingWebhooks)
	Services             = inside[*api.Service]("Services", api.Services)
	EndpointSlices       = inside[*api.EndpointSlice]("EndpointSlices", api.EndpointSlices)
	DeprecatedAPIs       = inside[*api.DeprecatedAPI]("API server metrics", api.DeprecatedAPIs)
)

// Identity is what tells a workload cluster from another: its Nodes must be these Machines.
var Identity = Define(Definition{
	Name: "the cluster's identity", Sources: at(InsideCluster, api.Nodes), From: Needs{Machines},
}, func(v *View) MachineList { return Partial(v, Machines) })

var namespaceSource = Source{Kind: api.Namespaces, Place: InsideCluster}

// NamespaceLabels are each Namespace's labels, by its name.
type NamespaceLabels map[string]map[string]string

// Namespaces are the workload cluster's.
var Namespaces = Define(Definition{Name: "Namespaces", Sources: []Source{namespaceSource}}, func(v *View) NamespaceLabels {
	all := NamespaceLabels{}
	for _, ns := range list[*api.Header](v, namespaceSource) {
		all[ns.Name] = map[string]string{corev1.LabelMetadataName: ns.Name}
		maps.Copy(all[ns.Name], ns.Labels)
	}
	return all
})

// LabelsOfNamespace is Read of Namespaces for one of them. One that is not in the list is a gap too.
func LabelsOfNamespace(v *View, name string) (map[string]string, bool) {
	all, ok := Read(v, Namespaces)
	if all[name] == nil && ok {
		gap := v.gapIn(namespaceSource, NotFound)
		gap.Objects = []api.Ref{{APIVersion: "v1", Kind: api.Namespaces.Name, Name: name}}
		v.note(gap)
	}
	return all[name], all[name] != nil
}

// WorkloadKinds are the kinds that a dump of a workload cluster should hold.
func WorkloadKinds() []*api.Kind {
	var kinds []*api.Kind
	for _, source := range (Plan{defined}).Sources() {
		if source.Place == InsideCluster && source.Kind != api.DeprecatedAPIs && !slices.Contains(kinds, source.Kind) {
			kinds = append(kinds, source.Kind)
		}
	}
	slices.SortFunc(kinds, func(a, b *api.Kind) int { return cmp.Compare(a.Resource, b.Resource) })
	return kinds
}
