package files

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/collect"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// guesser infers what was read from what a dump holds: nobody can tell an empty
// list from one that was never dumped. Each guess is a reading, and a later one
// replaces an earlier one of the same scope.
type guesser struct {
	*dump
	set *snapshot.Set
	// namespaces holds, for each kind in the dump, those in which it has objects.
	namespaces map[*api.Kind]map[string]bool
}

func newGuesser(d *dump, set *snapshot.Set) *guesser {
	g := &guesser{d, set, map[*api.Kind]map[string]bool{}}
	for key := range d.entries {
		if g.namespaces[key.kind] == nil {
			g.namespaces[key.kind] = map[string]bool{}
		}
		g.namespaces[key.kind][key.namespace] = true
	}
	return g
}

func (g *guesser) has(kind *api.Kind) bool {
	return len(g.namespaces[kind]) > 0 || (kind == api.DeprecatedAPIs && g.hasMetrics)
}

func (g *guesser) record(kind *api.Kind, namespace string, state snapshot.State, why string) {
	g.set.Record(snapshot.Reading{Kind: kind.Name, Namespace: namespace, State: state, Message: why})
}

// assumeComplete takes every kind to be whole. It cannot be so for one that always has objects.
func (g *guesser) assumeComplete() {
	for _, kind := range api.Kinds() {
		switch {
		case g.has(kind) || !kind.Essential:
			g.record(kind, "", snapshot.Read, "")
		case g.has(kind.Alternative()):
			g.record(kind, "", snapshot.NotServed, "")
		default:
			g.record(kind, "", snapshot.AssumedEmpty, "")
		}
	}
}

// failures outrank every other guess: a kind that kubectl was refused, and one of an unknown version.
func (g *guesser) failures() {
	for _, kind := range api.Kinds() {
		refused := func(line string) bool { return strings.Contains(line, `cannot list resource "`+kind.Resource+`"`) }
		if !g.has(kind) && slices.ContainsFunc(g.errors, refused) {
			g.record(kind, "", snapshot.Forbidden, "")
		}
	}
	for key, e := range g.entries {
		if version := e.object.Head().APIVersion; !key.kind.Decodes(version) {
			why := fmt.Sprintf("the files have it as %s, which this version of kubectl-vks does not know", version)
			g.record(key.kind, "", snapshot.Failed, why)
			g.record(key.kind, key.namespace, snapshot.Failed, why)
		}
	}
}

// notEverywhere says why a kind cannot have been dumped with -A, or returns "".
// Every cluster runs pods in kube-system, and has something outside it.
func (g *guesser) notEverywhere(kind *api.Kind) string {
	all := map[string]bool{}
	for other, namespaces := range g.namespaces {
		if !other.ClusterScoped {
			maps.Copy(all, namespaces)
		}
	}
	switch {
	case g.has(api.Pods) && !g.namespaces[api.Pods][systemNamespace]:
		return fmt.Sprintf("The files have no pod in %s, so the %ss were not dumped with -A.", systemNamespace, kind.Name)
	case len(all) == 1:
		return fmt.Sprintf("The files have only %s, so the %ss were not dumped with -A.",
			plain.Named("namespace", slices.Collect(maps.Keys(all))), kind.Name)
	}
	for _, namespace := range slices.Sorted(maps.Keys(g.expectedIn(kind))) {
		if !g.namespaces[kind][namespace] {
			return fmt.Sprintf("The files show that namespace %s has %ss, and hold none, so those were not dumped with -A.",
				namespace, kind.Name)
		}
	}
	return ""
}

const systemNamespace = "kube-system"

// expectedIn returns the namespaces in which other objects show that a kind has some.
func (g *guesser) expectedIn(kind *api.Kind) map[string]bool {
	expected := map[string]bool{}
	for key, e := range g.entries {
		var shows bool
		switch obj := e.object.(type) {
		case *api.Workload:
			shows = (kind == api.Pods && obj.Status.AvailableReplicas > 0) || obj.Controller().Kind == kind.Name
		case *api.PodDisruptionBudget:
			shows = kind == api.Pods && obj.Status.CurrentHealthy > 0
		case *api.Pod:
			// A Deployment's ReplicaSet puts this label on its pods.
			shows = obj.Controller().Kind == kind.Name || (kind == api.Deployments && obj.HasLabel("pod-template-hash"))
		}
		if shows {
			expected[key.namespace] = true
		}
	}
	return expected
}

// guessWorkload takes a kind that is there at all to be whole, unless something shows that -A was left out.
func guessWorkload(d *dump, expected collect.Identity, assumeComplete bool) *snapshot.Workload {
	g := newGuesser(d, d.set())
	if _, other := expected.Matches(g.set); other != "" {
		return &snapshot.Workload{Unreached: &snapshot.Unreached{
			Reason:  collect.WrongCluster,
			Message: "The cluster's directory holds " + other + ".",
		}}
	}
	for _, kind := range api.Kinds() {
		if !g.has(kind) {
			continue
		}
		g.record(kind, "", snapshot.Read, "")
		if why := g.notEverywhere(kind); why != "" && !kind.ClusterScoped {
			g.record(kind, "", snapshot.Missing, why)
		}
	}
	if assumeComplete {
		g.assumeComplete()
	}
	g.failures()
	return &snapshot.Workload{Set: g.set}
}
