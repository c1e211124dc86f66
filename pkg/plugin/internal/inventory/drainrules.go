package inventory

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
)

// DrainRules are those of the cluster's namespace.
var DrainRules = input.PerNamespace("MachineDrainRules", api.DrainRules, NewDrainRuleSet)

// DrainRuleSet is a namespace's drain rules. It may have one for each of its clusters, so they are indexed.
type DrainRuleSet struct {
	// All are in the order in which Cluster API tries them.
	All     []*api.DrainRule
	Invalid []InvalidDrainRule

	// byLabel has the rules under a label that a Machine or its Cluster must have, or else under anyLabel.
	byLabel map[label][]*api.DrainRule
}

// InvalidDrainRule has a selector that does not parse. One such rule fails
// every drain in its namespace, whichever Machines it selects.
type InvalidDrainRule struct {
	Rule *api.DrainRule
	Err  error
}

type label struct{ key, value string }

var anyLabel label

// NewDrainRuleSet orders and indexes rules.
func NewDrainRuleSet(rules []*api.DrainRule) DrainRuleSet {
	set := DrainRuleSet{All: slices.SortedFunc(slices.Values(rules), byRuleName), byLabel: map[label][]*api.DrainRule{}}
	for _, rule := range set.All {
		if err := parseSelectors(rule); err != nil {
			set.Invalid = append(set.Invalid, InvalidDrainRule{rule, err})
		}
		if len(rule.Spec.Machines) == 0 {
			set.byLabel[anyLabel] = append(set.byLabel[anyLabel], rule)
		}
		for _, e := range rule.Spec.Machines {
			for _, l := range set.rarestLabel(e.Selector, e.ClusterSelector) {
				set.byLabel[l] = append(set.byLabel[l], rule)
			}
		}
	}
	return set
}

func byRuleName(a, b *api.DrainRule) int { return strings.Compare(a.Name, b.Name) }

func parseSelectors(rule *api.DrainRule) error {
	var selectors []*metav1.LabelSelector
	for _, e := range rule.Spec.Machines {
		selectors = append(selectors, e.Selector, e.ClusterSelector)
	}
	for _, e := range rule.Spec.Pods {
		selectors = append(selectors, e.Selector, e.NamespaceSelector)
	}
	for _, s := range selectors {
		if _, err := metav1.LabelSelectorAsSelector(s); err != nil {
			return err
		}
	}
	return nil
}

// For returns the rules that apply to a Machine, in order.
func (set DrainRuleSet) For(machine, cluster map[string]string) []*api.DrainRule {
	rules := slices.Clone(set.byLabel[anyLabel])
	for _, labels := range []map[string]string{machine, cluster} {
		for key, value := range labels {
			rules = append(rules, set.byLabel[label{key, value}]...)
		}
	}
	slices.SortFunc(rules, byRuleName)
	selects := func(e clusterv1.MachineDrainRuleMachineSelector) bool {
		return api.Admits(e.Selector, machine) && api.Admits(e.ClusterSelector, cluster)
	}
	return slices.DeleteFunc(slices.Compact(rules), func(rule *api.DrainRule) bool {
		return len(rule.Spec.Machines) > 0 && !slices.ContainsFunc(rule.Spec.Machines, selects)
	})
}

// rarestLabel returns a key that the selectors require, with each value that they allow. It takes the one with the fewest rules so far.
func (set DrainRuleSet) rarestLabel(selectors ...*metav1.LabelSelector) []label {
	rarest := []label{anyLabel}
	fewest := len(set.All)
	for _, selector := range selectors {
		for key, values := range api.RequiredLabels(api.Selector(selector)) {
			labels := make([]label, len(values))
			rules := 0
			for i, value := range values {
				labels[i] = label{key, value}
				rules += len(set.byLabel[labels[i]])
			}
			if rules < fewest {
				rarest, fewest = labels, rules
			}
		}
	}
	return rarest
}
