// Package drain applies a cluster's drain rules, reads the messages of a
// drain, and finds the Pinniped agents that keep one from ending.
package drain

import (
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/simulate/eviction"
)

// Needs are the inputs of Rules.
var Needs = input.Needs{inventory.Cluster, inventory.DrainRules, inventory.Namespaces, inventory.KnownDaemonSets}

// Rules is a cluster's eviction.Drain. It records the gaps that a decision depends on.
type Rules struct {
	*eviction.Drain
	view *input.View
}

// RulesOf returns the rules that are in force for a cluster.
func RulesOf(v *input.View) Rules { return Rules{New(v, input.Partial(v, inventory.DrainRules)), v} }

// NewRules returns rules as they would apply to a cluster.
func NewRules(v *input.View, rules ...*api.DrainRule) Rules {
	return Rules{New(v, inventory.NewDrainRuleSet(rules)), v}
}

// New returns the drain of a cluster under some rules. It does not record the gaps in the Namespaces, which few decisions need.
func New(v *input.View, rules inventory.DrainRuleSet) *eviction.Drain {
	d := &eviction.Drain{Rules: rules, RulesUnsupported: v.Absent(inventory.DrainRules), ClusterName: v.Cluster().Name}
	d.DaemonSets = input.Optional(v, inventory.KnownDaemonSets)
	if len(rules.All) > 0 {
		d.ClusterLabels = input.Partial(v, inventory.Cluster).Labels
		d.NamespaceLabels = input.Optional(v, inventory.Namespaces)
	}
	return d
}

// Decide returns what the drain of a Machine does with a pod.
func (r Rules) Decide(pod *api.Pod, m *inventory.Machine) eviction.Decision {
	decision := r.Drain.Decide(pod, m)
	if decision.NamespaceUnknown {
		inventory.LabelsOfNamespace(r.view, pod.Namespace)
	}
	return decision
}
