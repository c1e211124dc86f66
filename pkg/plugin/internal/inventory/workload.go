package inventory

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/pkg/plugin/internal/api"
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

// added is for a kind that the first release did not read inside clusters.
func added(kind *api.Kind) Source { return Source{Kind: kind, Place: InsideCluster, Added: true} }

// byKey declares an input of objects by namespace/name, or by name.
func byKey[T api.Object](name string, source Source) Input[map[string]T] {
	return Define(Definition{Name: name, Sources: []Source{source}}, func(v *View) map[string]T {
		objects := map[string]T{}
		for _, obj := range list[T](v, source) {
			objects[obj.Head().Key()] = obj
		}
		return objects
	})
}

// What the rehearsal and the checks of a drain read besides.
var (
	// PodSpecs is Pods, with all that decides their admission, placement and deletion.
	PodSpecs = objectsOf[*api.Pod](Definition{Name: "Pods", Sources: []Source{{Kind: api.Pods, Place: InsideCluster, Revision: 2}}})

	Nodes             = byKey[*api.Node]("Nodes", Source{Kind: api.Nodes, Place: InsideCluster, Revision: 2, Added: true})
	ServiceAccounts   = byKey[*api.Header]("ServiceAccounts", added(api.ServiceAccounts))
	PriorityClasses   = byKey[*api.Header]("PriorityClasses", added(api.PriorityClasses))
	RuntimeClasses    = byKey[*api.Header]("RuntimeClasses", added(api.RuntimeClasses))
	Claims            = byKey[*api.Header]("PersistentVolumeClaims", added(api.Claims))
	PersistentVolumes = byKey[*api.PersistentVolume]("PersistentVolumes", added(api.PersistentVolumes))
	VolumeAttachments = objectsOf[*api.VolumeAttachment](Definition{
		Name:    "VolumeAttachments",
		Sources: []Source{added(api.VolumeAttachments)},
	})
)

var controllerSources = []Source{
	{Kind: api.Deployments, Place: InsideCluster},
	{Kind: api.ReplicaSets, Place: InsideCluster, Revision: 2},
	{Kind: api.StatefulSets, Place: InsideCluster, Revision: 2},
}

// WorkloadIndex holds workloads by kind, namespace and name.
type WorkloadIndex map[api.Ref]*api.Workload

// Of returns the workload that controls an object, or nil.
func (x WorkloadIndex) Of(obj *api.Meta) *api.Workload {
	owner := obj.Controller()
	return x[api.Ref{Kind: owner.Kind, Namespace: obj.Namespace, Name: owner.Name}]
}

// Controllers is Workloads, indexed, with what tells why one makes no pod.
var Controllers = Define(Definition{Name: "workloads", Sources: controllerSources}, func(v *View) WorkloadIndex {
	index := WorkloadIndex{}
	for _, w := range list[*api.Workload](v, controllerSources...) {
		index[api.Ref{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}] = w
	}
	return index
})

// BudgetedPods are the pods that each PodDisruptionBudget selects.
var BudgetedPods = Define(Definition{Name: "PodDisruptionBudgets and their Pods", From: Needs{PodDisruptionBudgets, Pods}},
	func(v *View) map[*api.PodDisruptionBudget][]*api.Pod {
		index := api.NewIndex(Partial(v, Pods))
		selected := map[*api.PodDisruptionBudget][]*api.Pod{}
		for _, b := range Partial(v, PodDisruptionBudgets) {
			selected[b] = index.Select(b.Namespace, b.Selector())
		}
		return selected
	})

var nodeSource = Source{Kind: api.Nodes, Place: InsideCluster}

// NodeNames is the part of Nodes that every snapshot has.
var NodeNames = Define(Definition{Name: "Nodes", Sources: []Source{nodeSource}}, func(v *View) map[string]bool {
	names := map[string]bool{}
	for _, node := range list[*api.Node](v, nodeSource) {
		names[node.Name] = true
	}
	return names
})

// Identity is what tells a workload cluster from another: its Nodes must be these Machines.
var Identity = Define(Definition{
	Name: "the cluster's identity", Sources: []Source{nodeSource}, From: Needs{Machines},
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
	for _, source := range (Plan{definitions: defined}).Sources() {
		if source.Place == InsideCluster && source.Kind != api.DeprecatedAPIs && !slices.Contains(kinds, source.Kind) {
			kinds = append(kinds, source.Kind)
		}
	}
	slices.SortFunc(kinds, func(a, b *api.Kind) int { return cmp.Compare(a.Resource, b.Resource) })
	return kinds
}
