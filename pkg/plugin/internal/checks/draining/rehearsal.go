package draining

import (
	"cmp"
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/rollout/rehearsal"
)

// Rehearsal is the check rehearsal.
var Rehearsal = &check.Check{
	ID:      "rehearsal",
	Summary: "Played in memory, the rollout stalls or leaves pods without a node",
	Doc: check.Doc{
		Cause: "A budget that allows one eviction today allows no second one if the first pod never comes back: " +
			"because admission now refuses it, or because no node that is left fits it.",
		Evidence: "The rollout, played node by node in many orders, with each eviction and the admission and placement of each " +
			"replacement. " +
			"A drain that stops in every order is a blocker. " +
			"It is a warning if the order matters, or if the autoscaler, preemption, a drain timeout or an operator may get round it. " +
			"Pods that are left without a replacement are a warning.",
		Remedy: "Remove what keeps the pod from coming back. The finding names it.",
		Source: "Cluster API's documentation of rollouts, and Kubernetes' of eviction and scheduling",
	},
	Stage:       diagnose.Rescheduling,
	Requires:    rehearsal.Requires,
	Reads:       rehearsal.Reads,
	Target:      check.UsesTarget,
	Run:         rehearse,
	PassMessage: "Played in memory, every drain ends and every evicted pod finds a node.",
}

func rehearse(p *check.Pass) []check.Finding {
	target, _ := p.Target()
	outcome := rehearsal.Rehearse(p.View, target.Version)
	var findings []check.Finding
	for _, stall := range outcome.Stalls {
		findings = append(findings, drainStallFinding(p, stall))
	}
	// Pods of a namespace that are lost for one reason are one finding.
	sameLoss := func(l rehearsal.Loss) string { return l.Pod.Namespace + "/" + l.Why }
	for _, losses := range lists.GroupBy(outcome.Losses, sameLoss) {
		findings = append(findings, lossFinding(p, losses))
	}
	for _, b := range outcome.Relieved {
		findings = append(findings, check.Finding{
			Status: check.Warning, Reason: "BudgetNeedsNewNode", Objects: []api.Ref{b.Ref()},
			Message: fmt.Sprintf("%s is short of pods that fit on no node today. The rollout's new nodes have room for them.", b.Ref()),
			Remedy:  "Add a node, so that the budget has pods to spare.", Command: p.Inside.On("describe", b.Ref()),
		})
	}
	if outcome.Unsized != "" {
		findings = append(findings, check.Finding{
			Status: check.Warning, Reason: "NotRehearsed", Key: outcome.Unsized,
			Message: "VM class " + outcome.Unsized + " states no hardware, so its nodes were played at the present size.",
			Remedy:  "Check that the pods fit it.", Command: p.Kubectl("get", api.VMClasses.FullName(), outcome.Unsized),
		})
	}
	if outcome.TooLarge {
		findings = append(findings, check.Finding{
			Status: check.Warning, Reason: "NotRehearsed",
			Message: "So many pods wait for a node that the rollout could not be played to its end.",
			Remedy:  "Find out why pods are Pending, or add room, and run this again.",
			Command: p.Inside.Kubectl("get", "pods", "-A", "--field-selector", "status.phase=Pending"),
		})
	}
	return findings
}

var doubts = map[rehearsal.Doubt]string{
	rehearsal.Order:          "That depends on the order of the nodes, and on where the scheduler puts pods.",
	rehearsal.Autoscaler:     "The autoscaler may add a node in time.",
	rehearsal.Preemption:     "The pod may preempt others of lower priority.",
	rehearsal.DrainTimeout:   "The drain will wait for its timeout, and then the pods go down with their node.",
	rehearsal.Operator:       "The operator that owns the pod may get round that.",
	rehearsal.OtherScheduler: "The pod has a scheduler of its own, which may decide otherwise.",
	rehearsal.UnknownOrigin:  "Nothing shows whether new nodes get the labels and taints of the present ones.",
	rehearsal.MayPass:        "That may pass.",
}

// cures are for the cause. Loosening the budget would only let the last pods go as well.
var cures = map[rehearsal.Cause]string{
	rehearsal.NoController:  "Run the pods from a Deployment or a StatefulSet, or make each again by hand as it is evicted.",
	rehearsal.MissingObject: "Create that object again, or take its name out of the workload.",
	rehearsal.PodSecurity: "Make the pod meet that level, or label its namespace with pod-security.kubernetes.io/enforce and a " +
		"level that it meets.",
	rehearsal.CreationFails:  "Fix what that error names.",
	rehearsal.NodeName:       "Take the nodeName out of the workload.",
	rehearsal.LostLabel:      "Select nodes by a label that the pool declares, in the Cluster's node variable, or by none.",
	rehearsal.NoNode:         "Let the pool surge, with a maxSurge of 1, or add a worker.",
	rehearsal.NodeSelector:   "Change the selector, or give a pool the labels that it asks for.",
	rehearsal.Taint:          "Let the pod tolerate the taint, or let a pool without it surge.",
	rehearsal.VolumeAffinity: "Move the data to a volume that other nodes can use, or keep a node where the volume is.",
	rehearsal.NodeTooSmall:   "Lower the pod's requests, or give a pool a larger VM class.",
	rehearsal.Resources:      "Let the pool surge, add a worker, or lower the requests.",
	rehearsal.HostPort:       "Let the pool surge, or add a worker.",
	rehearsal.PodAffinity:    "Make the affinity a preferred one, or add room beside those pods.",
	rehearsal.AntiAffinity:   "Let the pool surge, add a worker in another domain, or make the anti-affinity a preferred one.",
	rehearsal.Spread:         "Set nodeTaintsPolicy: Honor on the constraint, so that a drained node does not count, or raise its maxSkew.",
}

func drainStallFinding(p *check.Pass, s rehearsal.Stall) check.Finding {
	f := check.Finding{
		Status: check.Blocker, Reason: "DrainWillStall", Objects: []api.Ref{s.Budget.Ref(), s.Held.Ref()},
		Remedy: "Take the pods that go with their nodes out of the budget's selector.", Command: p.Inside.On("describe", s.Budget.Ref()),
	}
	will := "will"
	if s.Doubt != rehearsal.NoDoubt {
		f.Status, f.Reason, will = check.Warning, "DrainMayStall", "may"
	}
	f.Message = fmt.Sprintf("%s %s stop the drain of node %s, at pod %s.", s.Budget.Ref(), will, s.Machine.Node, s.Held.Name)
	if len(s.Absent) > 0 {
		// Of several, tell of one that nothing brings back.
		first := slices.MinFunc(s.Absent, func(a, b rehearsal.Absence) int { return cmp.Compare(a.Doubt, b.Doubt) })
		f.Message += fmt.Sprintf(" By then it has no pod to spare, as %s cannot come back: %s.", podNamed(first.Pod), first.Why)
		f.Remedy, f.ManagedBy = cures[first.Cause], first.Workload.ManagedBy()
		f.Objects, f.Command = append(f.Objects, first.Workload.Ref()), p.Inside.On("describe", first.Workload.Ref())
		f.Follow(s.Budget.Ref(), "has no pod to spare")
		f.Follow(first.Workload.Ref(), podNamed(first.Pod)+" cannot come back: "+first.Why)
	}
	if s.Machine.Deleting() {
		f.Objects = append(f.Objects, s.Machine.Ref())
	}
	if s.Machine.Deleting() && s.Doubt != rehearsal.DrainTimeout && p.HoldsStalledRollout(f) {
		f.Status = check.Blocker
	}
	f.Message += " " + doubts[s.Doubt]
	return f
}

func podNamed(pod *api.Pod) string {
	if pod.Name == "" {
		return "a replica that is missing today"
	}
	return "pod " + pod.Name
}

func lossFinding(p *check.Pass, losses []rehearsal.Loss) check.Finding {
	first := losses[0]
	f := check.Finding{
		Status: check.Warning, Reason: "PodsLeftPending", Remedy: cures[first.Cause], ManagedBy: first.Workload.ManagedBy(),
		Command: p.Inside.On("describe", first.Workload.Ref()),
	}
	if first.Cause.Refused() {
		f.Reason = "PodsNotMadeAgain"
	}
	var names []string
	for _, l := range losses {
		if names = append(names, l.Pod.Name); !slices.Contains(f.Objects, l.Workload.Ref()) {
			f.Objects = append(f.Objects, l.Workload.Ref())
		}
	}
	will := "will"
	if !first.Always || first.Doubt != rehearsal.NoDoubt {
		will = "may"
	}
	f.Message = fmt.Sprintf("In namespace %s, %s %s be evicted and not come back: %s%s. %s", first.Pod.Namespace,
		plain.Pick(len(names), "pod ", "pods ")+plain.ListOf(names, 3), will,
		plain.Pick(len(names), "", "for each, "), first.Why, doubts[first.Doubt])
	return f
}
