package rehearsal

import (
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/change"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/simulate/eviction"
)

// Refusal is some pods that a drain will try to evict, and that the same PodDisruptionBudgets do not let go at present.
type Refusal struct {
	PDBs []*api.PodDisruptionBudget
	Pods []*api.Pod
	// Machines has that of each pod's Node, which is nil for a Node without one.
	Machines inventory.MachineList
}

// Refusals are the first step of the rehearsal: the answer to each eviction as the cluster stands. They need no Nodes.
var Refusals = input.Define(input.Definition{
	Name: "PodDisruptionBudgets and their Pods",
	From: slices.Concat(drain.Needs, input.Needs{
		inventory.PodDisruptionBudgets, inventory.Pods, inventory.BudgetedPods, inventory.Machines, inventory.NodeNames, change.Planned,
	}),
}, findRefusals)

func findRefusals(v *input.View) []Refusal {
	selected := input.Partial(v, inventory.BudgetedPods)
	pdbsOf := map[*api.Pod][]*api.PodDisruptionBudget{}
	for _, pdb := range input.Partial(v, inventory.PodDisruptionBudgets) {
		for _, pod := range selected[pdb] {
			pdbsOf[pod] = append(pdbsOf[pod], pdb)
		}
	}
	refused := lists.Filter(input.Partial(v, inventory.Pods), func(pod *api.Pod) bool { return isRefused(pod, pdbsOf[pod]) })
	// The other inputs can only excuse a pod, so their gaps do not count before there is one.
	if len(refused) == 0 {
		return nil
	}

	machines := input.Partial(v, inventory.Machines).ByNode()
	rules := drain.RulesOf(v)
	refused = lists.Filter(refused, func(pod *api.Pod) bool {
		m := machines[pod.Spec.NodeName]
		if !isDrained(v, pod.Spec.NodeName, m) {
			return false
		}
		decision := rules.Decide(pod, m)
		return decision.Behavior == eviction.Evict && !decision.NamespaceUnknown
	})

	var refusals []Refusal
	samePDBs := func(pod *api.Pod) string { return pod.Namespace + "/" + strings.Join(api.Names(pdbsOf[pod]), ",") }
	for _, pods := range lists.GroupBy(refused, samePDBs) {
		refusal := Refusal{PDBs: pdbsOf[pods[0]], Pods: pods}
		for _, pod := range pods {
			refusal.Machines = append(refusal.Machines, machines[pod.Spec.NodeName])
		}
		refusals = append(refusals, refusal)
	}
	return refusals
}

func isRefused(pod *api.Pod, pdbs []*api.PodDisruptionBudget) bool {
	budgets := make([]eviction.Budget, len(pdbs))
	for i, pdb := range pdbs {
		budgets[i] = eviction.BudgetOf(pdb)
	}
	return eviction.Request(eviction.StateOf(pod), budgets...) != eviction.Allowed
}

// isDrained reports whether the change may drain a Node. If its Machine is not known, it is assumed to have one.
func isDrained(v *input.View, node string, m *inventory.Machine) bool {
	planned := input.Partial(v, change.Planned)
	if m != nil {
		return planned.MayDelete(m)
	}
	if node == "" || (planned.KeepsVersion && !planned.DeletesMachines()) {
		return false
	}
	// A pod outlives its Node for a while.
	names, complete := input.Read(v, inventory.NodeNames)
	return names[node] || !complete
}
