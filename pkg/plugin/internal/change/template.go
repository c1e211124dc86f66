package change

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// NodeTemplate is what a pool's spec says about its Nodes. The spec does not say
// everything, so NewNode takes the rest from an existing Node.
type NodeTemplate struct {
	Pool         string
	ControlPlane bool
	// Labels and Taints are those that the spec declares.
	Labels map[string]string
	Taints []corev1.Taint
	// Propagation has that of the taints which Cluster API sets, by their keys.
	Propagation map[string]clusterv1.MachineTaintPropagation
	// Zone is empty if the pool has no failureDomain.
	Zone    string
	VMClass string
	// NewRelease is true if the Nodes run another release than the existing ones.
	NewRelease bool
}

func templateOf(spec inventory.PoolSpec) NodeTemplate {
	t := NodeTemplate{
		Pool: spec.Name, ControlPlane: spec.ControlPlane,
		Labels: spec.NodeLabels, Taints: spec.NodeTaints, Propagation: spec.TaintPropagation, Zone: spec.Zone, VMClass: spec.VMClass,
	}
	if len(spec.SyncedLabels) > 0 {
		t.Labels = labels.Merge(spec.SyncedLabels, spec.NodeLabels)
	}
	return t
}

// Example is an existing Node from which a template takes what the spec does not say.
type Example struct {
	// Node is nil if the cluster has no comparable Node.
	Node *api.Node
	// template is the one that the Node's pool has now.
	template NodeTemplate
	// partial are the labels that only some Nodes of that pool have.
	partial map[string]bool
	// poolTaints are those that any Node of that pool has.
	poolTaints []corev1.Taint
}

// Examples returns an Example for each of the pool's existing Nodes.
func (p *Pool) Examples(nodes []*api.Node) []Example {
	counts := map[string]int{}
	var taints []corev1.Taint
	for _, n := range nodes {
		for _, taint := range n.Spec.Taints {
			if !hasTaint(taints, taint) {
				taints = append(taints, taint)
			}
		}
		for key := range n.Labels {
			counts[key]++
		}
	}
	partial := map[string]bool{}
	for key, count := range counts {
		partial[key] = count < len(nodes)
	}

	template := templateOf(p.Current.PoolSpec)
	examples := make([]Example, len(nodes))
	for i, n := range nodes {
		examples[i] = Example{Node: n, template: template, partial: partial, poolTaints: taints}
	}
	return examples
}

// Node is a Node that does not exist yet.
type Node struct {
	Name string
	// Labels and Taints include those of the example that it will not, or may not, get.
	Labels map[string]Label
	Taints []Taint
	// Allocatable is nil if nothing tells. It includes the Extended resources that the Node will not, or may not, get.
	Allocatable corev1.ResourceList
	Extended    map[corev1.ResourceName]Origin
	// AnyZone is true if nothing decides in which zone the Node is created. Its Labels have the example's.
	AnyZone bool
	// SizeUnknown is true if the Node's VM class is another than the example's, and states no hardware.
	SizeUnknown bool
}

// NewNode returns a Node as the template makes it. The VM classes are needed only if the class differs from the example's.
func (t NodeTemplate) NewNode(name string, example Example, vmClasses map[string]*api.VMClass) Node {
	if example.Node == nil {
		example.Node = &api.Node{}
	}
	n := Node{Name: name, Labels: t.labels(name, example), Taints: t.taints(example)}
	n.Allocatable, n.SizeUnknown = t.allocatable(example, vmClasses)
	n.Extended = t.extendedResources(example, n.Allocatable, vmClasses)
	// The control plane keeps its Machines spread over the zones that it has.
	n.AnyZone = t.Zone == "" && !t.ControlPlane && example.Node.HasLabel(corev1.LabelTopologyZone)
	return n
}

// LabelSet returns the labels that the Node gets, with or without those of unknown origin.
func (n Node) LabelSet(withUnknown bool) map[string]string {
	set := map[string]string{}
	for key, label := range n.Labels {
		if label.Origin.applies(withUnknown) {
			set[key] = label.Value
		}
	}
	return set
}

// TaintList returns the taints that the Node gets, with or without those of unknown origin.
func (n Node) TaintList(withUnknown bool) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range n.Taints {
		if taint.Origin.applies(withUnknown) {
			taints = append(taints, taint.Taint)
		}
	}
	return taints
}

// ResourceList returns what the Node can allocate, with or without the extended resources of unknown origin.
func (n Node) ResourceList(withUnknown bool) corev1.ResourceList {
	list := maps.Clone(n.Allocatable)
	for name, origin := range n.Extended {
		if !origin.applies(withUnknown) {
			delete(list, name)
		}
	}
	return list
}

// InZone returns the Node as it is if it is created in a zone.
func (n Node) InZone(zone string) Node {
	n.Labels = maps.Clone(n.Labels)
	for _, key := range ZoneLabels {
		if _, has := n.Labels[key]; has {
			n.Labels[key] = Label{zone, FromPlacement}
		}
	}
	return n
}

// ResizesNode reports whether the template has another VM class than the example.
func (t NodeTemplate) ResizesNode(example Example) bool { return t.VMClass != example.template.VMClass }

// allocatable assumes that the system reserves as much on the new VM class as on the example's.
func (t NodeTemplate) allocatable(example Example, vmClasses map[string]*api.VMClass) (list corev1.ResourceList, sizeUnknown bool) {
	list = example.Node.Status.Allocatable.List()
	if list == nil || !t.ResizesNode(example) {
		return list, false
	}
	hardware := hardwareOf(vmClasses[t.VMClass])
	if hardware == nil {
		// A class that does not exist at all is another check's finding.
		return list, vmClasses[t.VMClass] != nil
	}

	// A guest sees a little less memory than its VM has, so the class is the better baseline.
	before := hardwareOf(vmClasses[example.template.VMClass])
	if before == nil {
		before = example.Node.Status.Capacity.List()
	}
	for name, size := range hardware {
		if total, known := before[name]; known {
			size.Sub(total)
			size.Add(list[name])
		}
		list[name] = size
	}
	return list, false
}

func hardwareOf(class *api.VMClass) corev1.ResourceList {
	if class == nil || class.Spec.Hardware.CPUs == 0 || class.Spec.Hardware.Memory == nil {
		return nil
	}
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(class.Spec.Hardware.CPUs, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(class.Spec.Hardware.Memory.Value(), resource.BinarySI),
	}
}
