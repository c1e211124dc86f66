package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/rollout"
)

// outlook is what is assumed of the labels and taints that new nodes may or may not get.
type outlook int

const (
	// hoped gives them the labels, and not the taints.
	hoped outlook = iota
	feared
	outlooks
)

type pool struct {
	*inventory.Pool
	// outdated are the nodes that the rollout replaces, and upToDate those that it has made.
	outdated, upToDate []*node
	// extra are the nodes for Machines that have none today.
	extra []successor
}

// successor is a node that the rollout makes, in each outlook.
type successor [outlooks]*node

type node struct {
	*corev1.Node
	id          int
	allocatable amounts
	// pods are there from the node's start.
	pods []*pod

	// A node of today has these, but no machine if it is a stray.
	source   *api.Node
	machine  *inventory.Machine
	outdated bool
	next     successor

	// A successor has these.
	model *node
	// changed says why it has not some label of its model's.
	changed map[string]fate
}

// addNodes returns today's nodes by name.
func (c *cluster) addNodes() map[string]*node {
	objects := input.Partial(c.view, inventory.Nodes)
	byName := map[string]*node{}
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		obj := objects[name]
		taints := slices.Clone(obj.Spec.Taints)
		if obj.Spec.Unschedulable {
			taints = append(taints, api.Cordon)
		}
		n := c.addNode(name, obj.Labels, taints)
		n.source, n.allocatable = obj, c.amountsOf(obj.Status.Allocatable.List())
		byName[name], c.present = n, append(c.present, n)
	}
	replaced := rollout.Replaces(c.view, c.to)
	for _, spec := range input.Partial(c.view, inventory.PoolDetails) {
		if spec.Owner == nil && spec.Desired == 0 {
			continue // nothing replaces these Machines
		}
		p := &pool{Pool: spec}
		// A pool that is only scaled down keeps some of its nodes.
		going := len(spec.Machines)
		if spec.Change.Resized && !spec.Change.Replaced {
			going -= spec.Desired
		}
		for _, m := range spec.Machines {
			n := byName[m.Node]
			if n == nil {
				continue
			}
			if n.machine, n.outdated = m, replaced(m) && len(p.outdated) < going; n.outdated {
				p.outdated = append(p.outdated, n)
				continue
			}
			// The rollout waits for a new node to shed these.
			n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(t corev1.Taint) bool { return passing(t) && t.Key != api.Cordon.Key })
			p.upToDate = append(p.upToDate, n)
		}
		c.pools = append(c.pools, p)
	}
	return byName
}

func (c *cluster) addNode(name string, labels map[string]string, taints []corev1.Taint) *node {
	n := &node{id: len(c.nodes), Node: &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: corev1.NodeSpec{Taints: taints},
	}}
	c.nodes = append(c.nodes, n)
	return n
}

func (c *cluster) addSuccessors() {
	for _, p := range c.pools {
		models := slices.Concat(p.outdated, p.upToDate)
		heritage, have := newHeritage(p.PoolSpec, models), len(models)
		if have == 0 && p.Growth() > 0 {
			models, heritage.Change.VMClassWas = c.otherWorker()
		}
		for _, n := range p.outdated {
			n.next = c.addSuccessor(n, heritage)
		}
		for i := have; len(models) > 0 && i < p.Desired; i++ {
			p.extra = append(p.extra, c.addSuccessor(models[i%len(models)], heritage))
		}
	}
	for o := range outlooks {
		c.final[o] = slices.DeleteFunc(slices.Clone(c.present), func(n *node) bool { return n.outdated })
		for _, p := range c.pools {
			c.final[o] = append(c.final[o], p.successors(p.outdated, o)...)
		}
	}
}

// otherWorker returns a node to model those of a new pool on, if there is one, and its VM class.
func (c *cluster) otherWorker() ([]*node, string) {
	for _, p := range c.pools {
		if nodes := slices.Concat(p.upToDate, p.outdated); !p.ControlPlane && len(nodes) > 0 {
			return nodes[:1], cmp.Or(p.Change.VMClassWas, p.VMClass)
		}
	}
	return nil, ""
}

// allocatable is that of a node like model, of the proposed VM class. The system is taken to reserve as much as before.
func (c *cluster) allocatable(model *node, h heritage) amounts {
	if h.Change.VMClassWas == "" || h.Change.VMClassWas == h.VMClass {
		return model.allocatable
	}
	sizes := input.Partial(c.view, inventory.VMSizes)
	next, was := hardwareOf(sizes[h.VMClass]), model.source.Status.Capacity.List()
	// A guest sees a little less memory than its VM has.
	if class := hardwareOf(sizes[h.Change.VMClassWas]); class != nil {
		was = class
	}
	if next == nil && sizes[h.VMClass] != nil {
		c.unsized = h.VMClass
	}
	list := model.source.Status.Allocatable.List()
	for name, size := range next {
		if before, known := was[name]; known {
			size.Sub(before)
			size.Add(list[name])
		}
		list[name] = size
	}
	return c.amountsOf(list)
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

// successors returns the nodes that a pool has yet to make, if its nodes go in some order.
func (p *pool) successors(order []*node, o outlook) []*node {
	var nodes []*node
	for _, n := range order {
		nodes = append(nodes, n.next[o])
	}
	for _, s := range p.extra {
		nodes = append(nodes, s[o])
	}
	// Those of the first to go may have been made already.
	return nodes[min(max(len(nodes)+len(p.upToDate)-p.Desired, 0), len(nodes)):]
}

func (c *cluster) addSuccessor(model *node, h heritage) successor {
	var s successor
	name := fmt.Sprintf("new node %d", len(c.nodes)) // no selector can name it
	for o := range outlooks {
		set, changed := h.labels(model, name, o)
		taints := h.taints(model, o)
		if o == feared && maps.Equal(set, s[hoped].Labels) && len(taints) == len(s[hoped].Spec.Taints) {
			s[o] = s[hoped]
			break
		}
		n := c.addNode(name, set, taints)
		n.model, n.changed, n.allocatable = model, changed, c.allocatable(model, h)
		for _, p := range model.pods {
			if p.OfNode() && labels.SelectorFromValidatedSet(p.Spec.NodeSelector).Matches(labels.Set(set)) {
				c.place(&pod{Pod: p.Pod, template: p.template}, n)
			}
		}
		s[o] = n
	}
	return s
}

// outlookMatters reports whether any pod could tell the two outlooks apart.
func (c *cluster) outlookMatters() bool {
	for i, hope := range c.final[hoped] {
		fear := c.final[feared][i]
		if len(fear.Spec.Taints) != len(hope.Spec.Taints) {
			return true
		}
		for key, f := range fear.changed {
			if f == inDoubt && c.labelsUsed[key] {
				return true
			}
		}
	}
	return false
}
