package inventory

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Plan is all that some inputs are made from. It decides both what is read and
// which rights are asked for.
type Plan struct {
	definitions []*Definition
	// released has the definitions that are needed other than through Newer.
	released map[*Definition]bool
}

// PlanOf returns the plan for some inputs.
func PlanOf(needs Needs) Plan {
	p := Plan{released: map[*Definition]bool{}}
	p.add(true, needs...)
	if p.ReadsAt(InsideCluster) {
		p.add(true, Identity)
	}
	if p.ReadsAt(ClusterNamespace) {
		p.add(true, Spec) // to find the clusters
	}
	return p
}

func (p *Plan) add(released bool, needs ...Need) {
	for _, need := range needs {
		d := need.definition()
		was, seen := p.released[d]
		if !seen {
			p.definitions = append(p.definitions, d)
		}
		if !seen || (released && !was) {
			p.released[d] = released
			p.add(released && !d.added, d.From...)
		}
	}
}

// Sources returns everything that a run may list.
func (p Plan) Sources() []Source {
	var sources []Source
	for _, d := range p.definitions {
		for _, source := range d.Sources {
			source.Added = source.Added || !p.released[d]
			sources = append(sources, source)
		}
	}
	return sources
}

// ReadsAt reports whether anything is read at a place.
func (p Plan) ReadsAt(place Place) bool {
	return slices.ContainsFunc(p.Sources(), func(s Source) bool { return s.Place == place })
}

// AlwaysEnters reports whether every workload cluster is read, and not just one that turns out to need it.
func (p Plan) AlwaysEnters() bool {
	return slices.ContainsFunc(p.definitions, func(d *Definition) bool { return d.inside() && d.When == nil })
}

// Enters reports whether a workload cluster is read.
func (p Plan) Enters(inv *Inventory, cluster types.NamespacedName) bool {
	return slices.ContainsFunc(p.definitions,
		func(d *Definition) bool { return d.inside() && (d.When == nil || d.When(inv.View(cluster, d.From))) })
}

func (d *Definition) inside() bool {
	return d != Identity.Definition && slices.ContainsFunc(d.Sources, func(s Source) bool { return s.Place == InsideCluster })
}

// Query asks one server for the objects of one kind.
type Query struct {
	Kind *api.Kind
	// Everywhere lists across namespaces, and uses Namespaces only if that is forbidden.
	Everywhere bool
	Namespaces []string
	// Clusters, if set, narrows the lists of Namespaces to those clusters' objects.
	Clusters      []string
	FieldSelector string
}

// Reach is how much of a Supervisor a run is about.
type Reach struct {
	// Namespaces hold its clusters. With Everywhere, they are all that are known of.
	Namespaces []string
	Everywhere bool
	// Clusters are their names, if those were given.
	Clusters   []string
	Supervisor bool
}

// queries gathers one Query for each kind, however many clusters there are.
type queries map[*api.Kind]*Query

func (qs queries) of(source Source) *Query {
	if qs[source.Kind] == nil {
		qs[source.Kind] = &Query{Kind: source.Kind, FieldSelector: source.FieldSelector}
	}
	return qs[source.Kind]
}

func (qs queries) list() []Query {
	var list []Query
	for _, q := range slices.SortedFunc(maps.Values(qs), func(a, b *Query) int { return cmp.Compare(a.Kind.Name, b.Kind.Name) }) {
		q.Namespaces, q.Clusters = plain.Sorted(q.Namespaces), plain.Sorted(q.Clusters)
		list = append(list, *q)
	}
	return list
}

// eager returns the sources that follow no other input.
func (p Plan) eager() []Source {
	p.definitions = slices.DeleteFunc(slices.Clone(p.definitions), func(d *Definition) bool { return d.When != nil })
	return p.Sources()
}

// Queries returns what to ask the Supervisor first.
func (p Plan) Queries(reach Reach) []Query {
	qs := queries{}
	clusters := reach.Everywhere || len(reach.Namespaces) > 0
	for _, source := range p.eager() {
		switch source.Place {
		case AllNamespaces:
			if reach.Supervisor {
				qs.of(source).Everywhere = true
			}
		case ServicesNamespace, PublicClasses:
			if clusters || source.Place == ServicesNamespace {
				q := qs.of(source)
				q.Namespaces = append(q.Namespaces, fixedNamespaces[source.Place])
			}
		case ClusterNamespace:
			if !clusters && !source.Kind.ClusterScoped {
				continue
			}
			q := qs.of(source)
			q.Everywhere, q.Namespaces = q.Everywhere || reach.Everywhere, append(q.Namespaces, reach.Namespaces...)
			if source.Kind.Labelled {
				q.Clusters = reach.Clusters
			}
		}
	}
	return qs.list()
}

// WorkloadQueries returns what to ask each workload cluster first.
func (p Plan) WorkloadQueries() []Query {
	qs := queries{}
	for _, source := range p.eager() {
		if source.Place == InsideCluster {
			qs.of(source).Everywhere = true
		}
	}
	return qs.list()
}

// manyNamespaces is the number from which one list across them is cheaper.
const manyNamespaces = 8

// FollowUps returns what has turned out to be needed, and has not been asked for yet:
// of the Supervisor, and of each workload cluster.
func (p Plan) FollowUps(inv *Inventory) (supervisor []Query, inside map[types.NamespacedName][]Query) {
	outside := queries{}
	inside = map[types.NamespacedName][]Query{}
	for _, cluster := range inv.InScope() {
		own := queries{}
		for _, d := range p.definitions {
			v := inv.View(cluster, d.From)
			if d.When == nil || !d.When(v) {
				continue
			}
			for _, source := range slices.DeleteFunc(slices.Clone(d.Sources), v.asked) {
				if source.Place == InsideCluster {
					own.of(source).Everywhere = true
				} else {
					v.addTo(outside.of(source), source)
				}
			}
		}
		if len(own) > 0 {
			inside[cluster] = own.list()
		}
	}
	supervisor = outside.list()
	for i, q := range supervisor {
		untried := inv.snap.Supervisor.Reading(q.Kind, "", "").State == snapshot.Missing
		supervisor[i].Everywhere = untried && len(q.Namespaces) >= manyNamespaces
	}
	return supervisor, inside
}

// asked reports whether there is no point in asking for a source, as that was done or cannot be.
func (v *View) asked(source Source) bool {
	namespace, _ := v.scopeOf(source)
	r := v.reading(source)
	if r == nil || (namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0) {
		return true
	}
	// Who may not list across namespaces may still list in one.
	return r.State != snapshot.Missing && (r.State != snapshot.Forbidden || r.Namespace == namespace)
}

func (v *View) addTo(q *Query, source Source) {
	namespace, cluster := v.scopeOf(source)
	q.Namespaces = append(q.Namespaces, namespace)
	if source.Kind.Labelled {
		q.Clusters = append(q.Clusters, cluster)
	}
}
