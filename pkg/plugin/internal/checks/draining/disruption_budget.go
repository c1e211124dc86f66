package draining

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/change"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/rehearsal"
)

// DisruptionBudget reports the evictions that are refused as the cluster stands.
var DisruptionBudget = &check.Check{
	ID:      "disruption-budget",
	Summary: "A PodDisruptionBudget refuses to let a pod be evicted",
	Doc: check.Doc{
		Cause: "An upgrade drains every node, and a drain waits for as long as the API server refuses an eviction.",
		Evidence: "The API server's own rules for an eviction, applied to each pod that a drain evicts. " +
			"A PodDisruptionBudget (PDB) that allows none, or two PDBs on one pod, is a blocker. " +
			"It is a risk if those nodes' drains have a timeout, or if a scale-down may choose other nodes. " +
			"A PDB that selects no pod is a warning, because the system check of VKS 3.5.0 refuses an upgrade over it.",
		Remedy: "Fix the workload's unhealthy pods. If all are healthy, give it another replica, or loosen the PDB for the upgrade.",
		Source: check.Article("345904"),
	},
	Stage:       diagnose.Drain,
	Requires:    check.Needs(inventory.PodDisruptionBudgets, inventory.Pods, inventory.BudgetedPods),
	Reads:       check.Needs(rehearsal.Refusals, change.Planned, inventory.LastChange, inventory.Controllers, recoveringPDBs),
	Run:         findRefusedEvictions,
	PassMessage: "Every pod that a drain evicts can be evicted.",
}

// recoveringPDBs can only soften a blocker, so the check does without them if the rollout cannot be simulated.
var recoveringPDBs = input.Define(input.Definition{
	Name: "the simulated rollout", From: input.Needs{rehearsal.Result}, Optional: true,
}, func(v *input.View) []*api.PodDisruptionBudget { return input.Optional(v, rehearsal.Result).Recovering })

func findRefusedEvictions(p *check.Pass) []check.Finding {
	var findings []check.Finding
	for _, refusal := range check.Get(p, rehearsal.Refusals) {
		findings = append(findings, refusalFinding(p, refusal))
	}
	selected := check.Get(p, inventory.BudgetedPods)
	for _, pdb := range check.Get(p, inventory.PodDisruptionBudgets) {
		if len(selected[pdb]) > 0 {
			continue
		}
		findings = append(findings, check.Finding{
			Status: check.Warning, Reason: "BudgetWithoutPods", Objects: []api.Ref{pdb.Ref()},
			Message: fmt.Sprintf("%s selects no pod. It holds no drain, but the system check of VKS 3.5.0 refuses an upgrade over it.",
				pdb.Ref()),
			Remedy:    "Correct its selector, or remove it if its workload is gone.",
			ManagedBy: pdb.ManagedBy(), Command: p.Inside.On("describe", pdb.Ref()),
		})
	}
	return findings
}

func refusalFinding(p *check.Pass, r rehearsal.Refusal) check.Finding {
	pdb := r.PDBs[0]
	f := check.Finding{
		Status: check.Blocker, Objects: append(api.Refs(r.PDBs), api.Refs(r.Pods)...),
		Command: p.Inside.On("edit", pdb.Ref()), ManagedBy: pdb.ManagedBy(),
	}
	explainRefusal(p, &f, r)

	for _, m := range r.Machines {
		if m != nil && m.Draining() && !slices.Contains(f.Objects, m.Ref()) {
			f.Objects = append(f.Objects, m.Ref())
			f.Message += " Machine " + m.Name + " is waiting for it now."
		}
	}
	if sentence := escape(check.Get(p, change.Planned), r.Machines); sentence != "" {
		f.Status, f.Risk = check.Warning, true
		f.Message += " " + sentence
	}
	return f
}

func explainRefusal(p *check.Pass, f *check.Finding, r rehearsal.Refusal) {
	const useInteger = "Use a whole number in minAvailable, which does not depend on a controller's scale."
	pdb := r.PDBs[0]
	status := pdb.Status
	condition := status.Conditions.Get(policyv1.DisruptionAllowedCondition)
	pods := plain.Pick(len(r.Pods), "pod ", "pods ") + plain.ListOf(api.Names(r.Pods), 3)
	active := slices.DeleteFunc(slices.Clone(check.Get(p, inventory.BudgetedPods)[pdb]), (*api.Pod).Finished)
	expected := expectedPods(p, pdb, active)

	switch {
	case len(r.PDBs) > 1:
		f.Reason = "OverlappingBudgets"
		f.Message = fmt.Sprintf("In namespace %s, PodDisruptionBudgets %s all select %s, and a pod with more than one cannot be evicted.",
			pdb.Namespace, plain.List(api.Names(r.PDBs)), pods)
		f.Remedy = "Change the selectors, so that each pod has one PodDisruptionBudget."
	case condition.Reason == policyv1.SyncFailedReason:
		f.Reason = "BudgetNotComputed"
		f.Message = fmt.Sprintf("%s cannot be computed, so it holds %s: %s.", pdb.Ref(), pods, condition.Why())
		f.Remedy = useInteger
	case status.ObservedGeneration < max(pdb.Generation, 1):
		f.Reason, f.Transient = "BudgetNotObserved", true
		f.Message = fmt.Sprintf("%s has changed, and holds %s until the cluster's controller manager has seen that.", pdb.Ref(), pods)
		f.Remedy = "Run this again in a moment."
		describeInstead(p, f, pdb.Ref())
	case status.ExpectedPods == 0:
		f.Reason = "BudgetNotComputed"
		f.Message = fmt.Sprintf("%s finds no controller for any of its pods, so it holds %s.", pdb.Ref(), pods)
		f.Remedy = useInteger
	case int(status.DesiredHealthy) >= expected:
		f.Reason = "BudgetNeverAllows"
		f.Message = fmt.Sprintf("%s can never allow an eviction: it requires %d of %s to be healthy. It holds %s.",
			pdb.Ref(), status.DesiredHealthy, plain.Count(expected, "pod"), pods)
		adviseByController(p, f, r.Pods[0])
	default:
		f.Reason, f.Transient = "BudgetShortOfPods", isRecovering(p, active, condition)
		f.Message = fmt.Sprintf("%s is short of healthy pods: it has %d of %d, and requires %d. It holds %s.",
			pdb.Ref(), status.CurrentHealthy, expected, status.DesiredHealthy, pods)
		f.Remedy = "Make its pods healthy. With a looser PodDisruptionBudget, the last healthy ones would be evicted too."
		f.Command = p.Inside.Kubectl("get", "pods", "-l", pdb.Selector().String(), "-n", pdb.Namespace)
		if slices.Contains(check.Get(p, recoveringPDBs), pdb) {
			f.Status = check.Warning
		}
		followMissingPods(p, f, pdb, active)
	}
}

// describeInstead replaces the command to edit the PodDisruptionBudget, when that is not what to change.
func describeInstead(p *check.Pass, f *check.Finding, obj api.Ref) {
	f.Command = p.Inside.On("describe", obj)
	f.ManagedBy = ""
}

func adviseByController(p *check.Pass, f *check.Finding, pod *api.Pod) {
	switch owner := pod.Controller(); {
	case pod.OfOperator():
		f.Message += fmt.Sprintf(" Its controller is %s %s.", owner.Kind, owner.Name)
		f.Remedy = "Its operator decides when the pod may be evicted, and manages the PodDisruptionBudget. " +
			"Follow that operator's steps for draining a node."
		describeInstead(p, f, pod.Ref())
	case owner.Kind == "":
		f.Message += " No controller creates such a pod again after an eviction."
		f.Remedy = "Create another by hand, or run them from a Deployment. Failing that, loosen the PodDisruptionBudget for the upgrade."
	default:
		f.Remedy = "Add a replica, or loosen the PodDisruptionBudget for the upgrade."
	}
}

// expectedPods is how many pods a PodDisruptionBudget has when its workloads are whole. The active ones have not finished.
func expectedPods(p *check.Pass, pdb *api.PodDisruptionBudget, active []*api.Pod) int {
	expected := int(pdb.Status.ExpectedPods)
	if least := pdb.Spec.MinAvailable; least == nil || least.Type != intstr.Int {
		return expected
	}
	// For a whole number the disruption controller counts the pods that exist: finished ones too, and missing ones not.
	finished := len(check.Get(p, inventory.BudgetedPods)[pdb]) - len(active)
	desired := 0
	counted := map[*api.Workload]bool{}
	for _, pod := range active {
		controller := check.Get(p, inventory.Controllers).Of(&pod.Meta)
		if controller != nil && !counted[controller] && api.Selects(pdb.Spec.Selector, controller.Spec.Template.Metadata.Labels) {
			counted[controller] = true
			desired += int(controller.Replicas())
		}
	}
	return max(expected-finished, desired)
}

// isRecovering is true for the short while after an eviction in which a PodDisruptionBudget is short of pods.
func isRecovering(p *check.Pass, pods []*api.Pod, condition api.Condition) bool {
	unhealthy := lists.Filter(pods, func(pod *api.Pod) bool { return !pod.Healthy() })
	// The missing pods do not exist, and may never be created.
	if len(unhealthy) == 0 {
		return p.Settling(condition.Since)
	}
	return !slices.ContainsFunc(unhealthy, func(pod *api.Pod) bool { return !p.Settling(pod.UnhealthySince()) })
}

// followMissingPods follows a PodDisruptionBudget that is short to a pod that does not run, or to a controller that creates none.
func followMissingPods(p *check.Pass, f *check.Finding, pdb *api.PodDisruptionBudget, pods []*api.Pod) {
	follow := func(obj api.Ref, state string) {
		f.Message += fmt.Sprintf(" %s %s %s.", obj.Kind, obj.Name, state)
		describeInstead(p, f, obj)
		f.Follow(pdb.Ref(), allowsNoEviction)
		f.Follow(obj, state)
	}
	if i := slices.IndexFunc(pods, func(pod *api.Pod) bool { return !pod.Healthy() && pod.Trouble() != "" }); i >= 0 {
		follow(pods[i].Ref(), pods[i].Trouble())
		return
	}

	controllers := check.Get(p, inventory.Controllers)
	var failing []*api.Workload
	for _, w := range controllers {
		if w.Namespace != pdb.Namespace || w.Failure().Status != api.True {
			continue
		}
		if api.Selects(pdb.Spec.Selector, cmp.Or(controllers.Of(&w.Meta), w).Spec.Template.Metadata.Labels) {
			failing = append(failing, w)
		}
	}
	if len(failing) > 0 {
		// A Deployment repeats what its ReplicaSet says, and sorts before it.
		w := slices.MaxFunc(failing, func(a, b *api.Workload) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
		follow(w.Ref(), "cannot create a pod: "+w.Failure().Why())
	}
}
