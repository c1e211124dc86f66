package simulate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/change"
	"kubectl-vks/pkg/plugin/internal/simulate/eviction"
	"kubectl-vks/pkg/plugin/internal/simulate/scheduling"
)

// model is the starting point that all runs share.
type model struct {
	change    *change.Change
	workloads *Workloads
	cluster   *scheduling.Cluster

	pools []*pool
	// nodes and pods are indexed by their IDs in cluster. The existing Nodes come first.
	nodes    []*node
	existing []*node
	pods     []*pod
	budgets  []*budget
	// final are the Nodes that may be there when the rollout has ended.
	final [outlooks][]*node

	// volumes are the bound PersistentVolumes, by the namespace/name of their claims.
	volumes        map[string]*api.PersistentVolume
	lookups        Lookups
	unknownVMClass string
}

// pod stands for a pod and for each of its replacements in turn.
type pod struct {
	*scheduling.Pod
	// start is the Node that it is on at first, or nil.
	start *node
	// toBeCreated is true if it starts as a replacement that its controller has yet to create.
	toBeCreated bool
	// countedBy are the budgets that select it, and budget is the one that its eviction must pass, if any.
	countedBy []*budget
	budget    *budget
	// admission caches model.admit.
	admission *Failure
}

// budget is a PodDisruptionBudget that allows an eviction when all its pods are healthy.
type budget struct {
	eviction.Budget
	id   int
	pdb  *api.PodDisruptionBudget
	pods []*pod
	// mustStall is true if the rollout is proved to stall here, in whichever order.
	mustStall bool
}

func newModel(c *change.Change, w *Workloads) *model {
	m := &model{
		change: c, workloads: w, cluster: scheduling.NewCluster(w.Namespaces),
		volumes: boundVolumes(w.Volumes), lookups: Lookups{Kinds: map[*api.Kind]bool{}},
	}
	nodesByName := m.addExistingNodes()
	m.addPools(nodesByName)
	m.addPods(nodesByName)
	m.addNewNodes()
	m.addBudgets()
	return m
}

func (m *model) addPods(nodes map[string]*node) {
	replicas := map[*api.Workload][]*api.Pod{}
	var controllers []*api.Workload
	for _, obj := range m.workloads.Pods {
		start := nodes[obj.Spec.NodeName]
		terminating := obj.Deleting() || (start == nil && obj.Spec.NodeName != "")
		if obj.Finished() || (obj.OfNode() && (terminating || start == nil)) {
			continue
		}
		// A ReplicaSet replaces a pod as soon as it terminates. Other controllers wait until it is gone.
		if terminating && obj.Controller().Kind == api.ReplicaSets.Name {
			continue
		}
		if terminating {
			m.addPod(obj, nil).toBeCreated = true
		} else {
			m.addPod(obj, start)
		}

		if controller := m.controllerOf(obj); controller != nil {
			if replicas[controller] == nil {
				controllers = append(controllers, controller)
			}
			replicas[controller] = append(replicas[controller], obj)
		}
	}

	for _, controller := range controllers {
		for range int(controller.Replicas()) - len(replicas[controller]) {
			missing := *replicas[controller][0]
			missing.Name, missing.Spec.Volumes = "", nil
			m.addPod(&missing, nil).toBeCreated = true
		}
	}
}

func (m *model) addPod(obj *api.Pod, start *node) *pod {
	if scheduling.SelectsNamespaces(&obj.Spec) {
		m.lookups.Kinds[api.Namespaces] = true
	}
	return m.register(m.cluster.AddPod(obj, m.volumesOf(obj)...), start)
}

func (m *model) register(added *scheduling.Pod, start *node) *pod {
	p := &pod{Pod: added, start: start}
	m.pods = append(m.pods, p)
	if start != nil {
		start.pods = append(start.pods, p)
	}
	return p
}

// addBudgets leaves out what refuses every eviction as it stands, as that takes no simulation to see.
func (m *model) addBudgets() {
	index := api.NewIndex(m.pods)
	selectors := make([]int, len(m.pods))
	for _, pdb := range m.workloads.PDBs {
		selected := index.Select(pdb.Namespace, pdb.Selector())
		for _, p := range selected {
			selectors[p.ID]++
		}

		b := &budget{Budget: eviction.BudgetOf(pdb), id: len(m.budgets), pdb: pdb}
		if least := pdb.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
			b.DesiredHealthy = least.IntValue()
		}
		b.pods = slices.DeleteFunc(slices.Clone(selected), func(p *pod) bool { return p.start != nil && p.start.isNew() })
		if b.DesiredHealthy == 0 || b.refuses(len(b.pods)) {
			continue
		}
		m.budgets = append(m.budgets, b)
		for _, p := range selected {
			p.countedBy = append(p.countedBy, b)
		}
	}

	for _, p := range m.pods {
		if selectors[p.ID] == 1 && len(p.countedBy) == 1 {
			p.budget = p.countedBy[0]
			m.requireVolumes(p)
		}
	}
	for _, b := range m.budgets {
		b.mustStall = m.mustStall(b)
	}
}

// refuses reports whether the budget refuses to evict a ready pod when so many of its pods are healthy.
func (b *budget) refuses(healthy int) bool {
	return eviction.Request(eviction.Ready, b.WithHealthy(healthy)) != eviction.Allowed
}

// evicts reports whether a Node's drain evicts a pod. If not, the pod goes down with the Node.
func (m *model) evicts(p *pod, n *node) bool {
	m.lookups.Kinds[api.DrainRules] = true
	decision := m.workloads.Drain.Decide(p.Pod.Pod, n.machine)
	if decision.NamespaceUnknown {
		m.noteDangling(p.Ref(), api.Namespaces, p.Namespace)
	}
	return decision.Behavior == eviction.Evict
}

// mustStall proves a stall without trying every order. The last of a budget's pods can leave
// the old Nodes only if as many pods as the budget desires are healthy on the Nodes that remain.
func (m *model) mustStall(b *budget) bool {
	survivors := 0
	for _, p := range b.pods {
		if survivors < b.DesiredHealthy && !m.cannotSurvive(p) {
			survivors++
		}
	}
	return survivors < b.DesiredHealthy
}

// cannotSurvive reports whether a pod must be evicted, and can run on no Node that will be left.
func (m *model) cannotSurvive(p *pod) bool {
	if p.OfNode() {
		return false
	}
	if n := p.start; n != nil && (!n.outdated || !m.evicts(p, n) || m.change.DrainTimeout(n.machine) > 0) {
		return false
	}
	hasNode := fitsAny(p, m.final[optimistic]) || fitsAny(p, m.final[pessimistic])
	return (m.admit(p).Cause != 0 || !hasNode) && m.doubtAbout(p) == NoDoubt
}

func fitsAny(p *pod, nodes []*node) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return scheduling.FilterEmptyNode(p.Pod, n.Node) == nil })
}
