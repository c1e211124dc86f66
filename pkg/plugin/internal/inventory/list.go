package inventory

import (
	"cmp"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// list returns the objects of some sources, and notes whatever of them was not read.
func list[T api.Object](v *View, sources ...Source) []T {
	var objects []T
	for _, part := range v.open(sources...) {
		objects = append(objects, snapshot.As[T](part)...)
	}
	return objects
}

// perNamespace declares an input that is made of a kind's objects in the cluster's namespace.
// Its clusters share one value, and each has its own gaps.
func perNamespace[T api.Object, V any](name string, kind *api.Kind, build func([]T) V) Input[V] {
	return Define(Definition{Name: name, Sources: at(ClusterNamespace, kind)}, func(v *View) V {
		parts, key := v.open(Source{Kind: kind}), namespaceKey{name, v.Cluster().Namespace}
		value, built := v.inv.perNamespace[key].(V)
		if !built {
			value = build(snapshot.As[T](slices.Concat(parts...)))
			v.inv.perNamespace[key] = value
		}
		return value
	})
}

// open is the one place where objects leave a snapshot.
func (v *View) open(sources ...Source) [][]api.Object {
	var objects [][]api.Object
	var gaps Gaps
	for _, source := range sources {
		set, gap := v.setOf(source)
		if gap != nil {
			v.note(gap)
			return nil
		}
		objects = append(objects, v.objects(set, source))
		if gap := cmp.Or(v.readingGap(set, source), v.damageGap(set, source)); gap != nil {
			gaps = append(gaps, gap)
		}
	}
	// An input is absent only if all of its kinds are.
	unread := slices.DeleteFunc(slices.Clone(gaps), func(g *Gap) bool { return g.Effect() == Absent })
	if len(unread) == 0 && len(gaps) == len(sources) {
		v.note(gaps[0])
	}
	for _, gap := range joinMissing(unread) {
		v.note(gap)
	}
	return objects
}

// joinMissing makes one gap of the kinds that one command would supply.
func joinMissing(gaps Gaps) Gaps {
	var joined Gaps
	for _, g := range gaps {
		i := slices.IndexFunc(joined, func(o *Gap) bool {
			return o.Reason == g.Reason && o.Namespace == g.Namespace && o.Added == g.Added && o.Detail == g.Detail
		})
		if i < 0 || (g.Reason != string(snapshot.Missing) && g.Reason != string(snapshot.AssumedEmpty)) {
			joined = append(joined, g)
			continue
		}
		joined[i].Kinds = append(joined[i].Kinds, g.Kinds...)
	}
	return joined
}

func (v *View) setOf(source Source) (*snapshot.Set, *Gap) {
	if source.Place != InsideCluster {
		return v.inv.snap.Supervisor, nil
	}
	gap := &Gap{Reason: string(snapshot.Missing), Cluster: v.Cluster(), Inside: true}
	switch w := v.inv.snap.Workloads[v.Cluster()]; {
	case v.inv.NoWorkload:
		gap.Reason = NoWorkload
	case w != nil && w.Unreached != nil:
		gap.Reason, gap.Detail, gap.Login = w.Unreached.Reason, w.Unreached.Message, w.Unreached.Command
	case w != nil && w.Set != nil:
		return w.Set, nil
	}
	return nil, gap
}

// scopeOf returns the namespace of a source's objects, and the cluster if they are one's own.
func (v *View) scopeOf(source Source) (namespace, cluster string) {
	switch {
	case source.Kind.ClusterScoped:
		return "", ""
	case source.Place == ClusterNamespace && source.Kind.PerCluster:
		return v.Cluster().Namespace, v.Cluster().Name
	case source.Place == ClusterNamespace:
		return v.Cluster().Namespace, ""
	case source.Place == ClassNamespace:
		return v.subject.classNamespace(), ""
	}
	return fixedNamespaces[source.Place], ""
}

var fixedNamespaces = map[Place]string{PublicClasses: api.PublicClassNamespace, ServicesNamespace: api.ServicesNamespace}

func (v *View) objects(set *snapshot.Set, source Source) []api.Object {
	namespace, cluster := v.scopeOf(source)
	if cluster != "" {
		return v.subject.objects[source.Kind]
	}
	all := set.Objects(source.Kind)
	if namespace == "" {
		return all
	}
	return api.InNamespace(all, namespace)
}

// reading returns how a source was read, or nil if its server was not.
func (v *View) reading(source Source) *snapshot.Reading {
	set, gap := v.setOf(source)
	if gap != nil {
		return nil
	}
	namespace, cluster := v.scopeOf(source)
	return new(set.Reading(source.Kind, namespace, cluster))
}

// served reports whether the Supervisor is known to serve a source's kind.
func (v *View) served(source Source) bool { return v.reading(source).State == snapshot.Read }

func (v *View) gapIn(source Source, reason string) *Gap {
	namespace, _ := v.scopeOf(source)
	return &Gap{
		Reason: reason, Kinds: []*api.Kind{source.Kind}, Namespace: namespace,
		Cluster: v.Cluster(), Inside: source.Place == InsideCluster, Added: source.Added,
	}
}

func (v *View) readingGap(set *snapshot.Set, source Source) *Gap {
	if r := v.reading(source); r.State != snapshot.Read {
		gap := v.gapIn(source, string(r.State))
		gap.Detail = r.Message
		return gap
	}
	if set.Revision(source.Kind) < source.Revision {
		return v.gapIn(source, OlderRevision)
	}
	return nil
}

func (v *View) damageGap(set *snapshot.Set, source Source) *Gap {
	var damage *snapshot.Damage
	if namespace, cluster := v.scopeOf(source); namespace != "" {
		// An object that has lost its tie to a cluster may be any one's.
		kind := source.Kind.Name
		damage = cmp.Or(v.inv.damage[damageKey{kind, namespace, cluster}], v.inv.damage[damageKey{kind, namespace, ""}])
	} else if i := slices.IndexFunc(set.Damaged, func(d snapshot.Damage) bool { return d.Object.Kind == source.Kind.Name }); i >= 0 {
		damage = &set.Damaged[i]
	}
	if damage == nil {
		return nil
	}
	gap := v.gapIn(source, Malformed)
	gap.Detail, gap.Objects = damage.Problem, []api.Ref{damage.Object.Ref()}
	return gap
}

// expect notes that a cluster lacks a kind that every cluster has, unless a gap explains it.
func (v *View) expect(found bool, kind *api.Kind) {
	if isNew := v.subject.proposal != nil && v.subject.proposal.New; !found && !isNew && len(v.gaps) == 0 {
		v.note(&Gap{Reason: NotFound, Kinds: []*api.Kind{kind}, Cluster: v.Cluster(), Objects: []api.Ref{v.subject.head.Ref()}})
	}
}
