package inventory

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestDrainRuleSetAgreesWithTryingEveryRule(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return string(rune('a' + random.IntN(3))) }
	labels := func() map[string]string { return map[string]string{word(): word(), word(): word()} }
	selector := func() *metav1.LabelSelector {
		expression := func(op metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
			return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: word(), Operator: op, Values: values}}}
		}
		all := []*metav1.LabelSelector{
			nil,
			{},
			{MatchLabels: labels()},
			expression("In", word(), word()), expression("NotIn", word()), expression("Exists"), expression("In"),
		}
		return all[random.IntN(len(all))]
	}
	for range 500 {
		var rules []*api.DrainRule
		for _, i := range random.Perm(8) {
			rule := &api.DrainRule{}
			rule.Name = fmt.Sprint("rule-", i)
			for range random.IntN(3) {
				entry := clusterv1.MachineDrainRuleMachineSelector{Selector: selector(), ClusterSelector: selector()}
				rule.Spec.Machines = append(rule.Spec.Machines, entry)
			}
			rules = append(rules, rule)
		}
		set, machine, cluster := NewDrainRuleSet(rules), labels(), labels()
		want := slices.DeleteFunc(slices.Clone(set.All), func(rule *api.DrainRule) bool {
			for _, e := range rule.Spec.Machines {
				if api.Admits(e.Selector, machine) && api.Admits(e.ClusterSelector, cluster) {
					return false
				}
			}
			return len(rule.Spec.Machines) > 0
		})
		if got := set.For(machine, cluster); !slices.Equal(got, want) || !slices.IsSortedFunc(got, ByRuleName) {
			t.Fatalf("for Machine %v of Cluster %v: got %v, want %v", machine, cluster, got, want)
		}
	}
}
