package replay

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubectl-vks/integration/rollout"
)

// Reason names how a replay ended. It is empty if the driver stopped and cannot say why.
type Reason string

const (
	// Finished has every pod running.
	Finished Reason = "Finished"
	// PodsLeftPending has replaced every node, and some pod fits on none of them.
	PodsLeftPending Reason = "PodsLeftPending"
	// BudgetAllowsNone stalls on a budget that refuses although all its pods run.
	BudgetAllowsNone Reason = "BudgetAllowsNone"
	// PodUnschedulable stalls on a budget that waits for a pod that fits nowhere.
	PodUnschedulable Reason = "PodUnschedulable"
)

// Outcome is how a replay ended.
type Outcome struct {
	Stalled bool
	Reason  Reason
	// Budget refuses to let Node drain, if the replay stalled.
	Budget, Node string
	// Pod is one that is Pending, if one matters, and Message is the scheduler's about it.
	Pod, Message string
	// Steps is what the driver did, in order.
	Steps []string
}

func (o Outcome) String() string {
	text := string(o.Reason)
	if o.Stalled {
		text = fmt.Sprintf("stalled, %s: %s holds %s", o.Reason, o.Budget, o.Node)
	}
	if o.Pod != "" {
		text += fmt.Sprintf("; %s: %s", o.Pod, o.Message)
	}
	return text
}

func finished(c *rollout.Contents, steps []string) Outcome {
	if pods := pending(c); len(pods) > 0 {
		return Outcome{Reason: PodsLeftPending, Pod: pods[0].Name, Message: rollout.Unschedulable(pods[0]), Steps: steps}
	}
	return Outcome{Reason: Finished, Steps: steps}
}

func stalled(c *rollout.Contents, draining, steps []string) Outcome {
	o := Outcome{Stalled: true, Steps: steps}
	for _, budget := range c.Budgets.Items {
		pods := c.Selected(budget.Namespace, budget.Spec.Selector)
		held := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return slices.Contains(draining, pod.Spec.NodeName) })
		if held < 0 || budget.Status.DisruptionsAllowed > 0 {
			continue
		}
		o.Budget, o.Node = budget.Name, pods[held].Spec.NodeName
		if budget.Status.DesiredHealthy >= budget.Status.ExpectedPods {
			o.Reason = BudgetAllowsNone
		} else if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return rollout.Unschedulable(pod) != "" }); i >= 0 {
			o.Reason, o.Pod, o.Message = PodUnschedulable, pods[i].Name, rollout.Unschedulable(pods[i])
		}
		break
	}
	return o
}
