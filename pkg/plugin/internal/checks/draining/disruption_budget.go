package draining

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/drain"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/rollout/rehearsal"
)

// DisruptionBudget is the check disruption-budget.
var DisruptionBudget = &check.Check{
	ID:      "disruption-budget",
	Summary: "A PodDisruptionBudget refuses to let a pod be evicted",
	Doc: check.Doc{
		Cause: "An upgrade drains every node, and a drain waits for as long as the API server refuses an eviction.",
		Evidence: "The API server's own rules for an eviction, applied to each pod that a drain evicts. " +
			"A budget that allows none, or two budgets on one pod, is a blocker, " +
			"or a warning if those nodes' drains have a timeout. " +
			"A budget that selects no pod is a warning, because it trips the gate of VKS 3.5.0.",
		Remedy: "Fix the workload's unhealthy pods. If all are healthy, give it another replica, or loosen the budget for the upgrade.",
		Source: check.Article("345904"),
	},
	Stage:    diagnose.Drain,
	Requires: check.Needs(inventory.PodDisruptionBudgets, inventory.Pods, inventory.BudgetedPods),
	Reads: append(check.Needs(
		inventory.Spec, inventory.Machines, inventory.LastChange, inventory.NodeNames, inventory.Controllers, relievedBudgets,
	), drain.Needs...),
	Run:         findRefusedEvictions,
	PassMessage: "Every pod that a drain evicts can be evicted.",
}

func findRefusedEvictions(p *check.Pass) []check.Finding {
	allBudgets, selected := check.Get(p, inventory.PodDisruptionBudgets), check.Get(p, inventory.BudgetedPods)
	budgetsOf := map[*api.Pod][]*api.PodDisruptionBudget{}
	for _, b := range allBudgets {
		for _, pod := range selected[b] {
			budgetsOf[pod] = append(budgetsOf[pod], b)
		}
	}
	held := lists.Filter(check.Get(p, inventory.Pods), func(pod *api.Pod) bool { return refusesEviction(pod, budgetsOf[pod]) })
	if len(held) > 0 {
		held = lists.Filter(held, mustBeEvicted(p))
	}
	var findings []check.Finding
	// Pods under the same budgets are one finding.
	for _, pods := range lists.GroupBy(held,
		func(pod *api.Pod) string { return pod.Namespace + "/" + strings.Join(api.Names(budgetsOf[pod]), ",") }) {
		budgets := budgetsOf[pods[0]]
		findings = append(findings, budgetFinding(p, budgets, pods, selected[budgets[0]]))
	}
	for _, b := range allBudgets {
		if len(selected[b]) == 0 {
			findings = append(findings, check.Finding{
				Status: check.Warning, Reason: "BudgetWithoutPods", Objects: []api.Ref{b.Ref()},
				Message: fmt.Sprintf("%s selects no pod. It holds no drain, but the gate of VKS 3.5.0 refuses an upgrade over it.",
					b.Ref()),
				Remedy:    "Correct its selector, or remove it if its workload is gone.",
				ManagedBy: b.ManagedBy(), Command: p.Inside.On("describe", b.Ref()),
			})
		}
	}
	return findings
}

// refusesEviction follows the API server's eviction handler.
func refusesEviction(pod *api.Pod, budgets []*api.PodDisruptionBudget) bool {
	if len(budgets) == 0 || pod.Finished() || pod.Deleting() || pod.Status.Phase == corev1.PodPending {
		return false
	}
	if len(budgets) > 1 {
		return true
	}
	b := budgets[0]
	if pod.Readiness().Status != api.True {
		whole := b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
		if whole || b.Spec.UnhealthyPolicy == string(policyv1.AlwaysAllow) {
			return false
		}
	}
	return b.Status.DisruptionsAllowed <= 0 || b.Status.ObservedGeneration < b.Generation
}

// mustBeEvicted can only excuse a pod, so a pass does not depend on what it reads.
func mustBeEvicted(p *check.Pass) func(*api.Pod) bool {
	machines, replaced, rules := check.Get(p, inventory.Machines).ByNode(), p.Replaces(), drain.RulesOf(p.View)
	return func(pod *api.Pod) bool {
		m := machines[pod.Spec.NodeName]
		switch {
		case pod.Spec.NodeName == "", m == nil && nodeIsGone(p, pod.Spec.NodeName):
			return false
		case m != nil && (!m.Drains() || (m.Running() && !replaced(m))):
			return false
		}
		decision := rules.Decide(pod, m)
		return decision.Behavior == drain.Evict && !decision.InDoubt
	}
}

// nodeIsGone is true for the while that a pod outlives its node.
func nodeIsGone(p *check.Pass, name string) bool {
	names, whole := check.Read(p, inventory.NodeNames)
	return whole && !names[name]
}

func budgetFinding(p *check.Pass, budgets []*api.PodDisruptionBudget, held, selected []*api.Pod) check.Finding {
	b, s := budgets[0], budgets[0].Status
	pods := plain.Pick(len(held), "pod ", "pods ") + plain.ListOf(api.Names(held), 3)
	f := check.Finding{
		Status: check.Blocker, Objects: append(api.Refs(budgets), api.Refs(held)...), Command: p.Inside.On("edit", b.Ref()),
		ManagedBy: b.ManagedBy(),
	}
	living := slices.DeleteFunc(slices.Clone(selected), (*api.Pod).Finished)
	expected := int(s.ExpectedPods)
	// For a whole number the controller counts finished pods too, which will never be healthy.
	if least := b.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
		// Nor does it count a pod that was not made again.
		expected = max(expected-len(selected)+len(living), wantedByControllers(p, b, living))
	}
	switch sync := s.Conditions.Get(policyv1.DisruptionAllowedCondition); {
	case len(budgets) > 1:
		f.Reason, f.Remedy = "OverlappingBudgets", "Change the selectors, so that each pod has one budget."
		f.Message = fmt.Sprintf("In namespace %s, PodDisruptionBudgets %s all select %s, and a pod with more than one cannot be evicted.",
			b.Namespace, plain.List(api.Names(budgets)), pods)
	case sync.Reason == policyv1.SyncFailedReason:
		f.Reason, f.Remedy = "BudgetNotComputed", "Use a whole number in minAvailable, which needs no controller's scale."
		f.Message = fmt.Sprintf("%s cannot be computed, so it holds %s: %s.", b.Ref(), pods, sync.Why())
	case s.ObservedGeneration < max(b.Generation, 1):
		f.Reason, f.Transient, f.ManagedBy, f.Command = "BudgetNotObserved", true, "", p.Inside.On("describe", b.Ref())
		f.Message = fmt.Sprintf("%s has changed, and holds %s until the cluster's controller manager has seen that.", b.Ref(), pods)
		f.Remedy = "Run this again in a moment."
	case s.ExpectedPods == 0:
		f.Reason, f.Remedy = "BudgetNotComputed", "Use a whole number in minAvailable, which needs no controller's scale."
		f.Message = fmt.Sprintf("%s finds no controller that wants any of its pods, so it holds %s.", b.Ref(), pods)
	case int(s.DesiredHealthy) >= expected:
		f.Reason, f.Remedy = "BudgetNeverAllows", "Add a replica, or loosen the budget for the upgrade."
		f.Message = fmt.Sprintf("%s can never allow an eviction: it wants %d of %s healthy. It holds %s.",
			b.Ref(), s.DesiredHealthy, plain.Count(expected, "pod"), pods)
		if owner := held[0].Controller(); held[0].OfOperator() {
			f.Message += fmt.Sprintf(" Its controller is %s %s.", owner.Kind, owner.Name)
			f.Remedy = "Its operator decides when the pod may go, and keeps the budget. Follow that operator's steps for draining a node."
			f.Command, f.ManagedBy = p.Inside.On("describe", held[0].Ref()), ""
		} else if owner.Kind == "" {
			f.Message += " No controller makes such a pod again after an eviction."
			f.Remedy = "Make another by hand, or run them from a Deployment. Failing that, loosen the budget for the upgrade."
		}
	default:
		f.Reason, f.Remedy = "BudgetShortOfPods", "Make its pods healthy. With a looser budget, the last sound ones would go too."
		f.Message = fmt.Sprintf("%s is short of healthy pods: it has %d of %d, and wants %d. It holds %s.",
			b.Ref(), s.CurrentHealthy, expected, s.DesiredHealthy, pods)
		f.Command = p.Inside.Kubectl("get", "pods", "-l", b.Selector().String(), "-n", b.Namespace)
		f.Transient = recovering(p, living, sync.Since)
		if slices.Contains(check.Get(p, relievedBudgets), b) {
			f.Status = check.Warning
		}
		followMissingPods(p, &f, b, living)
	}
	timesOut := true
	for _, pod := range held {
		m := check.Get(p, inventory.Machines).On(pod.Spec.NodeName)
		if m == nil {
			timesOut = false
			continue
		}
		timesOut = timesOut && m.DrainTimeout > 0
		if _, draining := m.Drain(); draining && !slices.Contains(f.Objects, m.Ref()) {
			f.Objects = append(f.Objects, m.Ref())
			f.Message += " Machine " + m.Name + " is waiting for it now."
		}
	}
	if timesOut {
		f.Status = check.Warning
		f.Message += " The drain will wait for its timeout, and then the pod goes down with its node."
	}
	return f
}

// wantedByControllers sums the replicas of the controllers all of whose pods a budget selects.
func wantedByControllers(p *check.Pass, b *api.PodDisruptionBudget, pods []*api.Pod) int {
	wanted, seen := 0, map[*api.Workload]bool{}
	for _, pod := range pods {
		w := check.Get(p, inventory.Controllers).Of(&pod.Meta)
		if w != nil && !seen[w] && api.Selects(b.Spec.Selector, w.Spec.Template.Metadata.Labels) {
			wanted, seen[w] = wanted+int(w.Replicas()), true
		}
	}
	return wanted
}

// recovering is true for the while that each eviction leaves a budget short.
func recovering(p *check.Pass, pods []*api.Pod, shortSince time.Time) bool {
	unhealthy := slices.DeleteFunc(slices.Clone(pods), (*api.Pod).Healthy)
	if len(unhealthy) == 0 {
		// The missing pods do not exist, and may never be made.
		return p.Settling(shortSince)
	}
	return !slices.ContainsFunc(unhealthy, func(pod *api.Pod) bool { return !p.Settling(pod.UnhealthySince()) })
}

// followMissingPods follows a budget that is short to a pod that does not run, or to a controller that makes none.
func followMissingPods(p *check.Pass, f *check.Finding, b *api.PodDisruptionBudget, pods []*api.Pod) {
	add := func(obj api.Ref, state string) {
		f.Message += fmt.Sprintf(" %s %s %s.", obj.Kind, obj.Name, state)
		f.Command, f.ManagedBy = p.Inside.On("describe", obj), ""
		f.Follow(b.Ref(), "has no pod to spare")
		f.Follow(obj, state)
	}
	if i := slices.IndexFunc(pods, func(pod *api.Pod) bool { return !pod.Healthy() && pod.Trouble() != "" }); i >= 0 {
		add(pods[i].Ref(), pods[i].Trouble())
		return
	}
	makers := check.Get(p, inventory.Controllers)
	var failing []*api.Workload
	for _, w := range makers {
		// A Deployment repeats what its ReplicaSet says.
		template := cmp.Or(makers.Of(&w.Meta), w).Spec.Template.Metadata.Labels
		if w.Namespace == b.Namespace && w.Failure().Status == api.True && api.Selects(b.Spec.Selector, template) {
			failing = append(failing, w)
		}
	}
	if len(failing) > 0 {
		w := slices.MaxFunc(failing, func(a, b *api.Workload) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
		add(w.Ref(), "cannot make a pod: "+w.Failure().Why())
	}
}

// relievedBudgets are the PDBs whose missing pods will fit on the nodes that the rollout adds. Without them, a blocker stays one.
var relievedBudgets = input.Define(input.Definition{
	Name: "the rehearsal's result", From: slices.Concat(rehearsal.Requires, rehearsal.Reads, inventory.TargetNeeds),
	Optional: true, Ignores: input.AllGaps,
}, func(v *input.View) []*api.PodDisruptionBudget {
	if len(v.GapsOf(rehearsal.Requires...)) > 0 {
		return nil
	}
	return rehearsal.Rehearse(v, input.Partial(v, inventory.TargetRelease).Version).Relieved
})
