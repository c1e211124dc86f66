package draining

import (
	"cmp"
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/change"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/rehearsal"
	"kubectl-vks/pkg/plugin/internal/simulate"
)

// Rehearsal reports what the simulated rollout runs into.
var Rehearsal = &check.Check{
	ID:      "rehearsal",
	Summary: "In a simulation, the rollout stalls or leaves pods without a replacement",
	Doc: check.Doc{
		Cause: "A PodDisruptionBudget that allows one eviction allows no second one if the first pod is never replaced: " +
			"because admission now refuses the replacement, or because it fits on no remaining node.",
		Evidence: "The rollout, simulated node by node in many orders, with each eviction and the admission and scheduling of each " +
			"replacement. A drain that stops in every order is a blocker. " +
			"It is a risk if the order matters, or if the autoscaler, preemption, a drain timeout or an operator may get around it. " +
			"Pods that are left without a replacement are a risk. A simulation that cannot be finished is unknown.",
		Remedy: "Remove what keeps the pod from being replaced. The finding names it.",
		Source: "Cluster API's documentation of rollouts, and Kubernetes' of eviction and scheduling",
	},
	Stage:       diagnose.Rescheduling,
	Requires:    rehearsal.Requires,
	Reads:       check.Needs(rehearsal.Result, rehearsal.Refusals),
	Target:      check.UsesTarget,
	Run:         reportRehearsal,
	PassMessage: "The simulated rollout finishes, and leaves no workload with a pod that cannot be scheduled.",
}

func reportRehearsal(p *check.Pass) []check.Finding {
	result, planned := check.Get(p, rehearsal.Result), check.Get(p, change.Planned)
	var findings []check.Finding
	for _, stall := range result.Stalls {
		findings = append(findings, stallFinding(p, stall))
	}
	// The pods of a namespace that are lost for one reason are one finding.
	sameLoss := func(l simulate.Loss) string { return l.Pod.Namespace + "/" + explain(l.Failure, planned).why }
	for _, losses := range lists.GroupBy(result.Losses, sameLoss) {
		findings = append(findings, lossFinding(p, losses))
	}
	for _, pdb := range result.Recovering {
		findings = append(findings, check.Finding{
			Status: check.Warning, Reason: "BudgetNeedsNewNode", Objects: []api.Ref{pdb.Ref()},
			Message: fmt.Sprintf("%s is short of pods that fit on no node at present. The rollout's new nodes have room for them.", pdb.Ref()),
			Remedy:  "Add a node, so that the PodDisruptionBudget allows an eviction.", Command: p.Inside.On("describe", pdb.Ref()),
		})
	}
	findings = append(findings, notSimulated(p, result)...)
	if len(findings) > 0 {
		return findings
	}

	// The simulation goes past the evictions that are refused already, so it does not show that their drains end.
	if refusals := check.Get(p, rehearsal.Refusals); len(refusals) > 0 {
		return check.Skip("ReportedElsewhere", fmt.Sprintf(
			"%s refuses an eviction already, which disruption-budget reports. The simulation found no other problem.", refusals[0].PDBs[0].Ref()))
	}
	return nil
}

func notSimulated(p *check.Pass, result simulate.Result) []check.Finding {
	var findings []check.Finding
	if class := result.UnknownVMClass; class != "" {
		findings = append(findings, check.Finding{
			Status: check.Unknown, Reason: "NotRehearsed", Key: class,
			Message: "VM class " + class + " states no hardware, so it is not known whether the pods fit on its nodes.",
			Remedy:  "Check by hand that they do, and then waive this finding.", Command: p.Kubectl("get", api.VMClasses.FullName(), class),
		})
	}
	if result.Unfinished {
		findings = append(findings, check.Finding{
			Status: check.Unknown, Reason: "NotRehearsed",
			Message: "So many pods wait for a node that the rollout could not be simulated to its end.",
			Remedy:  "Find out why pods are Pending, or add nodes, and run this again.",
			Command: p.Inside.Kubectl("get", "pods", "-A", "--field-selector", "status.phase=Pending"),
		})
	}
	return findings
}

func stallFinding(p *check.Pass, s simulate.Stall) check.Finding {
	f := check.Finding{
		Status: check.Blocker, Reason: "DrainWillStall", Objects: []api.Ref{s.PDB.Ref(), s.Pod.Ref()},
		Remedy:  "Change the PodDisruptionBudget's selector, so that it leaves out the pods that are deleted with their nodes.",
		Command: p.Inside.On("describe", s.PDB.Ref()),
	}
	will := "will"
	if s.Doubt != simulate.NoDoubt {
		f.Status, f.Risk, f.Reason = check.Warning, true, "DrainMayStall"
		will = "may"
	}
	f.Message = fmt.Sprintf("%s %s stop the drain of node %s, at pod %s.", s.PDB.Ref(), will, s.Machine.Node, s.Pod.Name)

	if len(s.Failures) > 0 {
		// Of several, name one that nothing gets around.
		failure := slices.MinFunc(s.Failures, func(a, b simulate.Failure) int { return cmp.Compare(a.Doubt, b.Doubt) })
		e := explain(failure, check.Get(p, change.Planned))
		cause := fmt.Sprintf("%s %s: %s", replacementOf(failure.Pod), outcomeOf(failure), e.why)
		f.Message += " By then it allows no more evictions, because " + cause + "."
		f.Remedy = e.remedy
		f.ManagedBy = failure.Workload.ManagedBy()
		f.Command = p.Inside.On("describe", failure.Workload.Ref())
		f.Objects = append(f.Objects, failure.Workload.Ref())
		f.Follow(s.PDB.Ref(), allowsNoEviction)
		f.Follow(failure.Workload.Ref(), cause)
	}
	if s.Machine.Deleting() {
		f.Objects = append(f.Objects, s.Machine.Ref())
	}
	if s.Machine.Deleting() && s.Doubt != simulate.DrainTimeout && p.HoldsStalledRollout(f) {
		f.Status = check.Blocker
	}
	f.Message += " " + doubts[s.Doubt]
	return f
}

const allowsNoEviction = "allows no eviction"

func lossFinding(p *check.Pass, losses []simulate.Loss) check.Finding {
	first := losses[0]
	e := explain(first.Failure, check.Get(p, change.Planned))
	f := check.Finding{
		Status: check.Warning, Risk: true, Reason: "PodsLeftPending", Remedy: e.remedy, ManagedBy: first.Workload.ManagedBy(),
		Command: p.Inside.On("describe", first.Workload.Ref()),
	}
	if first.Cause.NotCreated() {
		f.Reason = "PodsNotMadeAgain"
	}

	var names []string
	named := map[api.Ref]bool{}
	for _, l := range losses {
		names = append(names, l.Pod.Name)
		if workload := l.Workload.Ref(); !named[workload] {
			named[workload] = true
			f.Objects = append(f.Objects, workload)
		}
	}
	will := "will"
	if !first.Always || first.Doubt != simulate.NoDoubt {
		will = "may"
	}
	pods := plain.Pick(len(names), "pod ", "pods ") + plain.ListOf(names, 3)
	f.Message = fmt.Sprintf("In namespace %s, %s %s be evicted and not come back. %s replacement %s: %s. %s",
		first.Pod.Namespace, pods, will, plain.Pick(len(names), "Its", "Each one's"), outcomeOf(first.Failure), e.why, doubts[first.Doubt])
	return f
}
