package rehearsal

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

// cluster is the start that all plays share. Each thing's id is its place in its list.
type cluster struct {
	// unsized is a proposed VM class whose hardware is not known.
	unsized string

	view  *input.View
	to    release.Version
	rules drain.Rules

	pools []*pool
	// nodes has those of today, and then all that may replace them.
	nodes   []*node
	present []*node
	// final are the nodes that are there when the rollout has ended.
	final [outlooks][]*node

	pods    []*pod
	budgets []*budget
	constraints
}

// pod stands for a pod and for each of its replacements in turn.
type pod struct {
	*api.Pod
	*template
	id int
	// home is where it starts, or nil if it has no node.
	home *node
	// unborn is true if it starts as a replacement that has yet to be admitted.
	unborn bool

	// budgets count it, and budget is the one that its eviction must pass.
	budgets []*budget
	budget  *budget
	// matches are the terms that select it.
	matches []*term
	volumes []volume

	refusal *Absence
	// troubled is true once a play has left it without a node.
	troubled bool
}

// budget is a PodDisruptionBudget that allows an eviction when all its pods are healthy.
type budget struct {
	*api.PodDisruptionBudget
	id, desired int
	pods        []*pod
	// relievable is true if it is short today only of pods that fit on no node.
	relievable bool
	doomed     bool
}

func newCluster(v *input.View, to release.Version) *cluster {
	c := &cluster{view: v, to: to, rules: drain.RulesOf(v), constraints: newConstraints()}
	byName := c.addNodes()
	c.addPods(byName)
	c.addSuccessors()
	index := api.NewIndex(c.pods)
	c.addBudgets(index)
	c.matchTerms(index)
	for _, b := range c.budgets {
		b.doomed = c.doomed(b)
	}
	return c
}

func (c *cluster) addPods(nodes map[string]*node) {
	living := map[*api.Workload][]*api.Pod{}
	var controllers []*api.Workload
	for _, p := range input.Partial(c.view, inventory.PodSpecs) {
		home := nodes[p.Spec.NodeName]
		leaving := p.Deleting() || (home == nil && p.Spec.NodeName != "")
		switch owner := p.Controller().Kind; {
		case p.Finished(), p.OfNode() && (leaving || home == nil):
			continue
		case !leaving:
			c.addPod(p, home)
		case owner != api.ReplicaSets.Name:
			// Its controller makes another when it has gone. A ReplicaSet has not waited for that.
			c.addPod(p, nil).unborn = true
		}
		if w := c.controllerOf(p); w != nil {
			if living[w] == nil {
				controllers, living[w] = append(controllers, w), []*api.Pod{}
			}
			if !leaving || w.Kind != api.ReplicaSets.Name {
				living[w] = append(living[w], p)
			}
		}
	}
	for _, w := range controllers {
		for i := len(living[w]); i > 0 && i < int(w.Replicas()); i++ {
			missing := *living[w][0]
			missing.Name, missing.Spec.Volumes = "", nil
			c.addPod(&missing, nil).unborn = true
		}
	}
}

func (c *cluster) addPod(obj *api.Pod, home *node) *pod {
	return c.place(&pod{Pod: obj, template: c.templateOf(obj), volumes: c.volumesOf(obj)}, home)
}

func (c *cluster) place(p *pod, home *node) *pod {
	p.id, p.home = len(c.pods), home
	c.pods = append(c.pods, p)
	if home != nil {
		home.pods = append(home.pods, p)
	}
	return p
}

// controllerOf returns a pod's ReplicaSet or StatefulSet, or nil.
func (c *cluster) controllerOf(p *api.Pod) *api.Workload {
	if kind := p.Controller().Kind; kind != api.ReplicaSets.Name && kind != api.StatefulSets.Name {
		return nil
	}
	return input.Partial(c.view, inventory.Controllers).Of(&p.Meta)
}

func (c *cluster) workloadOf(p *api.Pod) *api.Header {
	w := c.controllerOf(p)
	if w == nil {
		return &p.Header
	}
	return &cmp.Or(input.Partial(c.view, inventory.Controllers).Of(&w.Meta), w).Header
}

// addBudgets leaves out what refuses every eviction as it stands, which needs no rehearsal.
func (c *cluster) addBudgets(index *api.Index[*pod]) {
	covered := map[*pod]int{}
	for _, obj := range input.Partial(c.view, inventory.PodDisruptionBudgets) {
		b := &budget{PodDisruptionBudget: obj, id: len(c.budgets), desired: int(obj.Status.DesiredHealthy)}
		if least := obj.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
			b.desired = least.IntValue()
		}
		selected := index.Select(obj.Namespace, obj.Selector())
		for _, p := range selected {
			covered[p]++
		}
		b.pods = slices.DeleteFunc(slices.Clone(selected), func(p *pod) bool { return p.home != nil && p.home.model != nil })
		if b.desired == 0 || b.desired >= len(b.pods) {
			continue
		}
		c.budgets = append(c.budgets, b)
		for _, p := range selected {
			p.budgets = append(p.budgets, b)
		}
	}
	for p, n := range covered {
		if n == 1 && len(p.budgets) == 1 {
			p.budget = p.budgets[0]
		}
	}
}

// evicts reports whether a node's drain evicts a pod. If not, the pod goes down with the node.
func (c *cluster) evicts(p *pod, n *node) bool {
	return n.machine.Drains() && c.rules.Decide(p.Pod, n.machine).Behavior == drain.Evict
}
