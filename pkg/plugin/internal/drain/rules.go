// Package drain predicts what Cluster API's drain does with a pod, and finds
// the Pinniped agents that keep a drain from ending.
package drain

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// The behaviours of a drain towards a pod.
const (
	Evict = clusterv1.MachineDrainRuleDrainBehaviorDrain
	Skip  = clusterv1.MachineDrainRuleDrainBehaviorSkip
	Wait  = clusterv1.MachineDrainRuleDrainBehaviorWaitCompleted
)

// Needs are the inputs of Rules.
var Needs = input.Needs{inventory.Cluster, inventory.DrainRules, inventory.Namespaces}

// Decision is what a drain does with a pod.
type Decision struct {
	Behavior clusterv1.MachineDrainRuleDrainBehavior
	// Rule is the one that decided, if a rule did.
	Rule *api.DrainRule
	// InDoubt is true if Rule goes by Namespace labels that were not read. The pod is then taken to be evicted.
	InDoubt bool
}

// Rules are a namespace's drain rules, as they bear on one cluster.
type Rules struct {
	inventory.DrainRuleSet

	view      *input.View
	byMachine map[*inventory.Machine][]*api.DrainRule
	// served is false for a Cluster API from before the rules, and the label that came with them.
	served bool
}

// RulesOf returns the rules that are in force for a cluster.
func RulesOf(v *input.View) Rules { return rulesIn(v, input.Partial(v, inventory.DrainRules)) }

// NewRules returns rules as they would bear on a cluster.
func NewRules(v *input.View, rules ...*api.DrainRule) Rules {
	return rulesIn(v, inventory.NewDrainRuleSet(rules))
}

func rulesIn(v *input.View, set inventory.DrainRuleSet) Rules {
	return Rules{set, v, map[*inventory.Machine][]*api.DrainRule{}, !v.Absent(inventory.DrainRules)}
}

// Decide returns what the drain of Machine m does with a pod. A nil m stands for
// a control plane Machine that is yet to be made.
func (r Rules) Decide(pod *api.Pod, m *inventory.Machine) Decision {
	label := pod.Labels[clusterv1.PodDrainLabel]
	switch {
	case pod.Controller().Kind == "DaemonSet" && !pod.Finished(), pod.HasAnnotation(corev1.MirrorPodAnnotationKey):
		return Decision{Behavior: Skip}
	case !r.served:
		return Decision{Behavior: Evict}
	case strings.EqualFold(label, string(Skip)):
		return Decision{Behavior: Skip}
	case strings.EqualFold(strings.Replace(label, "-", "", 1), string(Wait)):
		return Decision{Behavior: Wait}
	}
	for _, rule := range r.Selecting(m) {
		if selected, known := r.selectsPod(rule, pod); selected {
			return Decision{Behavior: rule.Spec.Drain.Behavior, Rule: rule}
		} else if !known {
			return Decision{Behavior: Evict, Rule: rule, InDoubt: true}
		}
	}
	return Decision{Behavior: Evict}
}

// Selecting returns the rules that apply to the drain of m, in order.
func (r Rules) Selecting(m *inventory.Machine) []*api.DrainRule {
	rules, known := r.byMachine[m]
	if known || len(r.All) == 0 {
		return rules
	}
	labels := map[string]string{clusterv1.ClusterNameLabel: r.view.Cluster().Name, clusterv1.MachineControlPlaneLabel: ""}
	if m != nil {
		labels = m.Labels
	}
	r.byMachine[m] = r.For(labels, input.Partial(r.view, inventory.Cluster).Labels)
	return r.byMachine[m]
}

func (r Rules) selectsPod(rule *api.DrainRule, pod *api.Pod) (selected, known bool) {
	known = true
	for _, e := range rule.Spec.Pods {
		if !api.Admits(e.Selector, pod.Labels) {
			continue
		}
		labels, ok := map[string]string{corev1.LabelMetadataName: pod.Namespace}, true
		if !goesByName(e.NamespaceSelector) {
			labels, ok = inventory.LabelsOfNamespace(r.view, pod.Namespace)
		}
		if ok && api.Admits(e.NamespaceSelector, labels) {
			return true, true
		}
		known = known && ok
	}
	return len(rule.Spec.Pods) == 0, known
}

// goesByName reports whether a selector needs no more of a Namespace than its name.
func goesByName(selector *metav1.LabelSelector) bool {
	if selector == nil {
		return true
	}
	keys := slices.Collect(maps.Keys(selector.MatchLabels))
	for _, e := range selector.MatchExpressions {
		keys = append(keys, e.Key)
	}
	return !slices.ContainsFunc(keys, func(key string) bool { return key != corev1.LabelMetadataName })
}
