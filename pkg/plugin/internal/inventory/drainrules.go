package inventory

import (
	"cmp"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
)

// DrainRules are those of the cluster's namespace.
var DrainRules = input.PerNamespace("MachineDrainRules", api.DrainRules, NewDrainRuleSet)

// DrainRuleSet is a namespace's drain rules. It may have one for each of its clusters or applications, so they are indexed.
type DrainRuleSet struct {
	// All are in the order in which Cluster API tries them.
	All     []*api.DrainRule
	Invalid []InvalidDrainRule

	// byMachine is by the labels of a Machine or its Cluster, and byPod by those of a pod.
	byMachine, byPod ruleIndex
	// selectors has each of the rules' valid selectors, parsed.
	selectors map[*metav1.LabelSelector]labels.Selector
}

// InvalidDrainRule has a selector that does not parse. One such rule fails
// every drain in its namespace, whichever Machines it selects.
type InvalidDrainRule struct {
	Rule *api.DrainRule
	Err  error
}

// NewDrainRuleSet orders and indexes rules.
func NewDrainRuleSet(rules []*api.DrainRule) DrainRuleSet {
	set := DrainRuleSet{
		All: slices.SortedFunc(slices.Values(rules), ByRuleName), byMachine: ruleIndex{}, byPod: ruleIndex{},
		selectors: map[*metav1.LabelSelector]labels.Selector{},
	}
	for _, rule := range set.All {
		if err := set.parseSelectors(rule); err != nil {
			set.Invalid = append(set.Invalid, InvalidDrainRule{rule, err})
		}
		if len(rule.Spec.Machines) == 0 {
			set.byMachine.add(rule)
		}
		for _, e := range rule.Spec.Machines {
			set.byMachine.add(rule, e.Selector, e.ClusterSelector)
		}
		if len(rule.Spec.Pods) == 0 {
			set.byPod.add(rule)
		}
		for _, e := range rule.Spec.Pods {
			set.byPod.add(rule, e.Selector)
		}
	}
	return set
}

// ByRuleName is the order in which Cluster API tries rules.
func ByRuleName(a, b *api.DrainRule) int { return strings.Compare(a.Name, b.Name) }

// parseSelectors returns the first error.
func (set DrainRuleSet) parseSelectors(rule *api.DrainRule) (first error) {
	var selectors []*metav1.LabelSelector
	for _, e := range rule.Spec.Machines {
		selectors = append(selectors, e.Selector, e.ClusterSelector)
	}
	for _, e := range rule.Spec.Pods {
		selectors = append(selectors, e.Selector, e.NamespaceSelector)
	}
	for _, s := range selectors {
		parsed, err := metav1.LabelSelectorAsSelector(s)
		set.selectors[s], first = parsed, cmp.Or(first, err)
	}
	return first
}

// Admits is api.Admits for one of the rules' own selectors.
func (set DrainRuleSet) Admits(selector *metav1.LabelSelector, given map[string]string) bool {
	parsed := set.selectors[selector]
	return selector == nil || (parsed != nil && parsed.Matches(labels.Set(given)))
}

// For returns the rules that apply to a Machine, in order.
func (set DrainRuleSet) For(machine, cluster map[string]string) []*api.DrainRule {
	selects := func(e clusterv1.MachineDrainRuleMachineSelector) bool {
		return set.Admits(e.Selector, machine) && set.Admits(e.ClusterSelector, cluster)
	}
	return slices.DeleteFunc(set.byMachine.candidates(machine, cluster), func(rule *api.DrainRule) bool {
		return len(rule.Spec.Machines) > 0 && !slices.ContainsFunc(rule.Spec.Machines, selects)
	})
}

// MaySelect returns, in order, at least the rules that select a pod.
func (set DrainRuleSet) MaySelect(pod map[string]string) []*api.DrainRule {
	return set.byPod.candidates(pod)
}

// ruleIndex has each rule under a label that it requires, or else under anyLabel.
type ruleIndex map[label][]*api.DrainRule

type label struct{ key, value string }

var anyLabel label

// add files a rule under each value that some selectors allow for one key. It takes the key with the fewest rules so far.
func (x ruleIndex) add(rule *api.DrainRule, selectors ...*metav1.LabelSelector) {
	rarest, fewest := []label{anyLabel}, math.MaxInt
	for _, selector := range selectors {
		for key, values := range api.RequiredLabels(api.Selector(selector)) {
			allowed := make([]label, len(values))
			rules := 0
			for i, value := range values {
				allowed[i] = label{key, value}
				rules += len(x[allowed[i]])
			}
			if rules < fewest {
				rarest, fewest = allowed, rules
			}
		}
	}
	for _, l := range rarest {
		x[l] = append(x[l], rule)
	}
}

func (x ruleIndex) candidates(sets ...map[string]string) []*api.DrainRule {
	if len(x) == 0 {
		return nil
	}
	rules := slices.Clone(x[anyLabel])
	for _, set := range sets {
		for key, value := range set {
			rules = append(rules, x[label{key, value}]...)
		}
	}
	slices.SortFunc(rules, ByRuleName)
	return slices.Compact(rules)
}
