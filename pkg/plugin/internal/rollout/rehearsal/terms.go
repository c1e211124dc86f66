package rehearsal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// term is some pods, counted in each domain of a topology.
type term struct {
	id         int
	namespaces []string
	selector   labels.Selector
	topology   *topology
}

type termKey struct {
	namespaces, selector string
	topology             *topology
}

// topology divides some nodes into domains, by a label's value.
type topology struct {
	topologyKey
	id int
}

type topologyKey struct {
	label               string
	selected, tolerated *nodeSet
	// siblings are the labels of the pod's other spread constraints, joined. A node must have them too.
	siblings string
}

func (t *topology) domainOf(n *node) (string, bool) {
	domain, ok := n.Labels[t.label]
	for label := range strings.FieldsSeq(t.siblings) {
		_, has := n.Labels[label]
		ok = ok && has
	}
	return domain, ok && t.selected.has(n) && t.tolerated.has(n)
}

// spread is a topology spread constraint that must hold.
type spread struct {
	*term
	maxSkew, minDomains int
}

func (c *constraints) termOf(namespaces []string, selector labels.Selector, where topologyKey) *term {
	c.labelsUsed[where.label] = true
	t := intern(c.topologies, where, func() *topology { return &topology{where, len(c.topologies)} })
	// An empty selector and one of nothing print alike.
	key := termKey{strings.Join(namespaces, ","), fmt.Sprint(selector, selector.Empty()), t}
	return intern(c.terms, key, func() *term { return &term{len(c.terms), namespaces, selector, t} })
}

func (c *cluster) affinityTerms(all []corev1.PodAffinityTerm, p *api.Pod) []*term {
	var terms []*term
	for _, t := range all {
		namespaces := slices.Concat(t.Namespaces, c.namespacesSelectedBy(t.NamespaceSelector))
		if len(t.Namespaces) == 0 && t.NamespaceSelector == nil {
			namespaces = []string{p.Namespace}
		}
		slices.Sort(namespaces)
		// The API server has merged matchLabelKeys into the selector.
		terms = append(terms, c.termOf(slices.Compact(namespaces), api.Selector(t.LabelSelector), topologyKey{label: t.TopologyKey}))
	}
	return terms
}

func (c *cluster) namespacesSelectedBy(selector *metav1.LabelSelector) []string {
	if selector == nil {
		return nil
	}
	all, parsed := input.Partial(c.view, inventory.Namespaces), api.Selector(selector)
	return slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(name string) bool { return !parsed.Matches(labels.Set(all[name])) })
}

func (c *cluster) spreadOf(constraint corev1.TopologySpreadConstraint, p *api.Pod, t *template) spread {
	where := topologyKey{label: constraint.TopologyKey}
	if ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor {
		where.selected = t.selected
	}
	if ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor {
		where.tolerated = t.tolerated
	}
	for _, other := range p.Spec.Spread {
		if other.TopologyKey != constraint.TopologyKey {
			where.siblings += other.TopologyKey + " "
		}
	}
	selector := spreadSelector(constraint, p)
	if selector.Empty() {
		selector = labels.Nothing() // the scheduler counts no pod for it
	}
	return spread{c.termOf([]string{p.Namespace}, selector, where), int(constraint.MaxSkew), int(ptr.Deref(constraint.MinDomains, 1))}
}

func spreadSelector(constraint corev1.TopologySpreadConstraint, p *api.Pod) labels.Selector {
	own := labels.Set{}
	for _, key := range constraint.MatchLabelKeys {
		if p.HasLabel(key) {
			own[key] = p.Labels[key]
		}
	}
	requirements, _ := labels.SelectorFromValidatedSet(own).Requirements()
	return api.Selector(constraint.LabelSelector).Add(requirements...)
}

func (c *cluster) matchTerms(index *api.Index[*pod]) {
	terms := slices.SortedFunc(maps.Values(c.terms), func(a, b *term) int { return a.id - b.id })
	for _, t := range terms {
		for _, namespace := range t.namespaces {
			for _, p := range index.Select(namespace, t.selector) {
				p.matches = append(p.matches, t)
			}
		}
	}
}
