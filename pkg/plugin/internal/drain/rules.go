// Package drain predicts what Cluster API's drain does with a pod, and finds
// the Pinniped agents that keep a drain from ending.
package drain

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// The behaviours of a drain towards a pod.
const (
	Evict = clusterv1.MachineDrainRuleDrainBehaviorDrain
	Skip  = clusterv1.MachineDrainRuleDrainBehaviorSkip
	Wait  = clusterv1.MachineDrainRuleDrainBehaviorWaitCompleted
)

// Verdict is what a drain does with a pod.
type Verdict struct {
	Behavior clusterv1.MachineDrainRuleDrainBehavior
	// Rule is the one that decided, if a rule did.
	Rule *api.DrainRule
}

// Rules are a namespace's drain rules, as they bear on one cluster.
type Rules struct {
	cluster *inventory.Cluster
	rules   []*api.DrainRule
}

// RulesOf returns the rules that are in force for a cluster.
func RulesOf(c *inventory.Cluster) Rules { return NewRules(c, c.Shared.DrainRules) }

// NewRules puts rules in the order in which Cluster API tries them.
func NewRules(c *inventory.Cluster, rules []*api.DrainRule) Rules {
	return Rules{c, slices.SortedFunc(slices.Values(rules), func(a, b *api.DrainRule) int { return strings.Compare(a.Name, b.Name) })}
}

// Judge returns what the drain of Machine m does with a pod. A nil m stands for
// a control plane Machine that is yet to be made.
func (r Rules) Judge(pod *api.Pod, m *inventory.Machine) Verdict {
	label := pod.Labels[clusterv1.PodDrainLabel]
	switch {
	case pod.Controller().Kind == "DaemonSet" && !pod.Finished(),
		pod.HasAnnotation(corev1.MirrorPodAnnotationKey),
		strings.EqualFold(label, string(Skip)):
		return Verdict{Behavior: Skip}
	case strings.EqualFold(strings.Replace(label, "-", "", 1), string(Wait)):
		return Verdict{Behavior: Wait}
	}
	for _, rule := range r.rules {
		if r.SelectsMachine(rule, m) && r.selectsPod(rule, pod) {
			return Verdict{rule.Spec.Drain.Behavior, rule}
		}
	}
	return Verdict{Behavior: Evict}
}

// SelectsMachine reports whether a rule applies to the drain of m.
func (r Rules) SelectsMachine(rule *api.DrainRule, m *inventory.Machine) bool {
	var labels map[string]string
	if m != nil {
		labels = m.Labels
	} else {
		labels = map[string]string{clusterv1.ClusterNameLabel: r.cluster.Name, clusterv1.MachineControlPlaneLabel: ""}
	}
	return len(rule.Spec.Machines) == 0 || slices.ContainsFunc(rule.Spec.Machines, func(e clusterv1.MachineDrainRuleMachineSelector) bool {
		return api.Admits(e.Selector, labels) && api.Admits(e.ClusterSelector, r.cluster.Header.Labels)
	})
}

func (r Rules) selectsPod(rule *api.DrainRule, pod *api.Pod) bool {
	return len(rule.Spec.Pods) == 0 || slices.ContainsFunc(rule.Spec.Pods, func(e clusterv1.MachineDrainRulePodSelector) bool {
		return api.Admits(e.Selector, pod.Labels) && api.Admits(e.NamespaceSelector, r.cluster.Workload.NamespaceLabels(pod.Namespace))
	})
}

// Invalid is a rule with a selector that does not parse. One such rule fails
// every drain in its namespace, whichever Machines it selects.
type Invalid struct {
	Rule *api.DrainRule
	Err  error
}

// Invalid returns the rules that Cluster API cannot parse.
func (r Rules) Invalid() []Invalid {
	var invalid []Invalid
	for _, rule := range r.rules {
		var selectors []*metav1.LabelSelector
		for _, e := range rule.Spec.Machines {
			selectors = append(selectors, e.Selector, e.ClusterSelector)
		}
		for _, e := range rule.Spec.Pods {
			selectors = append(selectors, e.Selector, e.NamespaceSelector)
		}
		for _, s := range selectors {
			if _, err := metav1.LabelSelectorAsSelector(s); err != nil {
				invalid = append(invalid, Invalid{rule, err})
				break
			}
		}
	}
	return invalid
}

// ReadNamespaceLabels reports whether a verdict can depend on more of a
// Namespace than its name.
func (r Rules) ReadNamespaceLabels() bool {
	for _, rule := range r.rules {
		for _, e := range rule.Spec.Pods {
			s, err := metav1.LabelSelectorAsSelector(e.NamespaceSelector)
			if err != nil {
				continue
			}
			requirements, _ := s.Requirements()
			for _, req := range requirements {
				if req.Key() != corev1.LabelMetadataName {
					return true
				}
			}
		}
	}
	return false
}
