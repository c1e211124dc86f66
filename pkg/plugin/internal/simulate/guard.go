package simulate

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/simulate/admission"
	"kubectl-vks/pkg/plugin/internal/simulate/eviction"
)

// guard is something that can refuse an eviction: a PodDisruptionBudget, a webhook that fails closed,
// or admission as a dry run found it. The first two depend on how many of their pods are ready.
type guard struct {
	id   int
	pods []*pod

	pdb    *api.PodDisruptionBudget
	budget eviction.Budget
	hook   *admission.Hook
	// refusal is the answer to the dry run for one of the PDB's pods.
	refusal string

	// mustStall is true if the rollout is proved to stall here, in whichever order.
	mustStall bool
}

func (g *guard) isBudget() bool { return g.pdb != nil && g.refusal == "" }

// refuses reports whether the guard refuses to evict a pod when so many of its own pods are ready.
func (g *guard) refuses(state eviction.PodState, healthy int) bool {
	switch {
	case g.hook != nil:
		return g.hook.Down || healthy == 0
	case g.refusal != "":
		return true
	}
	return eviction.Request(state, g.budget.WithHealthy(healthy)) != eviction.Allowed
}

func (m *model) addGuards() {
	index := api.NewIndex(m.pods)
	m.addWebhooks(index.Select)
	m.addBudgets(index.Select)
	for _, g := range m.guards {
		g.mustStall = m.mustStall(g)
	}
}

// podSelector finds the pods of a namespace, with their replacements and those of new Nodes.
type podSelector func(namespace string, selector labels.Selector) []*pod

// addGuard makes a guard count some pods.
func (m *model) addGuard(g *guard, selected []*pod) {
	g.id = len(m.guards)
	g.pods = lists.Filter(selected, (*pod).isInitial)
	m.guards = append(m.guards, g)
	for _, p := range selected {
		p.countedBy = append(p.countedBy, g)
	}
}

func (p *pod) isInitial() bool { return p.origin == p && (p.start == nil || !p.start.isNew()) }

// addWebhooks leaves out one that is up and whose pods are not known, as nothing in the rollout changes that.
func (m *model) addWebhooks(selectPods podSelector) {
	for _, hook := range m.workloads.Hooks {
		var selected []*pod
		if len(hook.Selector) > 0 {
			selected = selectPods(hook.Service.Namespace, labels.SelectorFromValidatedSet(hook.Selector))
		}
		serves := func(p *pod) bool { return p.isInitial() && p.start != nil && !m.isBroken(p) }
		if hook.Down || slices.ContainsFunc(selected, serves) {
			g := &guard{hook: hook}
			m.addGuard(g, selected)
			m.webhooks = append(m.webhooks, g)
		}
	}
}

// addBudgets leaves out what refuses every eviction as it stands, as that takes no simulation to see.
func (m *model) addBudgets(selectPods podSelector) {
	selectors := make([]int, len(m.pods))
	for _, pdb := range m.workloads.PDBs {
		selected := selectPods(pdb.Namespace, pdb.Selector())
		for _, p := range selected {
			selectors[p.ID]++
		}
		if answer := m.workloads.DryRuns.Evictions[pdb]; answer.Outcome == inventory.Refused {
			refusal := &guard{pdb: pdb, refusal: answer.Message}
			m.addGuard(refusal, nil)
			for _, p := range selected {
				p.refusal = refusal
			}
		}

		g := &guard{pdb: pdb, budget: eviction.BudgetOf(pdb)}
		if least := pdb.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
			g.budget.DesiredHealthy = least.IntValue()
		}
		if g.budget.DesiredHealthy == 0 || g.refuses(eviction.Ready, len(lists.Filter(selected, (*pod).isInitial))) {
			continue
		}
		m.addGuard(g, selected)
		for _, p := range selected {
			p.budget = g
		}
	}

	for _, p := range m.pods {
		if selectors[p.ID] != 1 {
			p.budget = nil
		} else if p.budget != nil {
			m.requireVolumes(p)
		}
	}
}

// mustStall proves a stall without trying every order.
func (m *model) mustStall(g *guard) bool {
	if !g.isBudget() {
		refused := func(p *pod) bool {
			return p.refusal == g || (g.hook != nil && g.hook.Down && m.receives(g.hook, admission.Eviction, p))
		}
		return slices.ContainsFunc(m.initial, func(p *pod) bool { return p.moves() && refused(p) && m.mustBeEvicted(p) })
	}
	// The last of a budget's pods can leave the old Nodes only if as many as it desires are healthy on the Nodes that remain.
	survivors := 0
	for _, p := range g.pods {
		if survivors < g.budget.DesiredHealthy && !m.cannotSurvive(p) {
			survivors++
		}
	}
	return survivors < g.budget.DesiredHealthy
}

func (m *model) mustBeEvicted(p *pod) bool {
	return p.start.outdated && m.evicts(p, p.start) && m.change.DrainTimeout(p.start.machine) == 0
}

// cannotSurvive reports whether a pod must be evicted, and its replacement can be ready on no Node that will be left.
func (m *model) cannotSurvive(p *pod) bool {
	if p.OfNode() || (p.start != nil && !m.mustBeEvicted(p)) {
		return false
	}
	if p.start != nil || p.toBeCreated {
		p = p.replacement
		if f := m.lastingFailure(p); f.Cause != 0 {
			return m.doubtAbout(p, f) == NoDoubt
		}
	}
	mayFit := func(o *outlook) bool { return fitsAny(p, o.final) || fitsAny(p, m.spareNodes(o)) }
	return !slices.ContainsFunc(m.outlooks, mayFit) && m.doubtAbout(p, &Failure{Cause: Unschedulable}) == NoDoubt
}

// doubtAboutWebhook returns why a webhook that is down now may not refuse a request when the time comes.
func (m *model) doubtAboutWebhook(g *guard) Doubt {
	isStarting := func(p *pod) bool { return p.start != nil && !p.Healthy() && !m.isBroken(p) }
	switch {
	case g.hook.Conditional:
		return MatchConditions
	case g.hook.Down && slices.ContainsFunc(g.pods, isStarting):
		return MayRecover
	}
	return NoDoubt
}
