package inventory

import "kubectl-vks/pkg/plugin/internal/api"

// Place is where a kind is read.
type Place int

// The places.
const (
	// ClusterNamespace is the cluster's vSphere Namespace, or the Supervisor's cluster-scoped objects.
	ClusterNamespace Place = iota
	// PublicClasses is the namespace in which VKS publishes its classes.
	PublicClasses
	// ClassNamespace is whichever the cluster takes its class from.
	ClassNamespace
	// ServicesNamespace is that of the Supervisor Services.
	ServicesNamespace
	// AllNamespaces is the whole Supervisor.
	AllNamespaces
	// InsideCluster is the workload cluster's own API server.
	InsideCluster
)

// Source is one kind, at one place.
type Source struct {
	Kind  *api.Kind
	Place Place
	// Revision is the least revision of the kind's fields that will do.
	Revision int
	// Added is true if the first release did not read the kind there, so that older
	// dumps and roles lack it through nobody's fault.
	Added bool
	// FieldSelector narrows the list. Every Source of a kind at a place has the same.
	FieldSelector string
}

func at(place Place, kinds ...*api.Kind) []Source {
	sources := make([]Source, len(kinds))
	for i, kind := range kinds {
		sources[i] = Source{Kind: kind, Place: place}
	}
	return sources
}

// Definition says what an input is made from.
type Definition struct {
	Name    string
	Sources []Source
	// From are the inputs that it is derived from. Their gaps become its own.
	From Needs
	// When, if set, tells from those whether a cluster needs the Sources. They are listed only then.
	When func(*View) bool
	// Shared inputs are the same for every cluster.
	Shared bool
	// Speculative inputs are often out of a login's reach, and matter only to a check that comes to read them.
	Speculative bool

	// added marks all that the input is made from as Added.
	added bool
	build func(*View) any
}

// Need is an Input of any type.
type Need interface{ definition() *Definition }

func (d *Definition) definition() *Definition { return d }

// Needs are inputs that something declares.
type Needs []Need

// Names returns the inputs' names, each once.
func (needs Needs) Names() []string {
	var names []string
	seen := map[*Definition]bool{}
	for _, need := range needs {
		if d := need.definition(); !seen[d] {
			seen[d], names = true, append(names, d.Name)
		}
	}
	return names
}

// Input is a part of the model. Read is the only way to its value.
type Input[T any] struct{ *Definition }

// defined holds every input.
var defined []*Definition

// Define declares an input. What build reads is limited to d's Sources and From.
func Define[T any](d Definition, build func(*View) T) Input[T] {
	d.build = func(v *View) any { return build(v) }
	defined = append(defined, &d)
	return Input[T]{&d}
}

// Newer is an input for a released check that did not use to read it. The check's
// released role lacks it, and must go on working.
func Newer[T any](in Input[T]) Input[T] {
	return Define(Definition{Name: in.Name, From: Needs{in}, added: true}, func(v *View) T {
		value := Partial(v, in)
		for i, g := range v.gaps {
			own := *g
			own.Added, v.gaps[i] = true, &own
		}
		return value
	})
}

// Revised is an input whose kinds must have the fields of a revision.
func Revised[T any](in Input[T], revision int, kinds ...*api.Kind) Input[T] {
	sources := at(ClusterNamespace, kinds...)
	return Define(Definition{Name: in.Name, From: Needs{in}}, func(v *View) T {
		for _, source := range sources {
			if v.inv.snap.Supervisor.Revision(source.Kind) < revision {
				v.note(v.gapIn(source, OlderRevision))
			}
		}
		return Partial(v, in)
	})
}

// objectsOf declares an input that is just the objects of its Sources.
func objectsOf[T api.Object](d Definition) Input[[]T] {
	return Define(d, func(v *View) []T { return list[T](v, d.Sources...) })
}
