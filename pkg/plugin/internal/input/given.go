package input

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Given declares an input whose value the caller supplies with Give, such as the version of --to.
// It is declared and read like any other input. It has no gaps, and is zero until it is given.
func Given[T comparable](name string) Input[T] {
	d := &Definition{Name: name}
	d.givens = []*Definition{d}
	d.build = func(v *View) any { return v.subject.given[d] }
	return Input[T]{d}
}

// Give sets the value of an input for a cluster, or for the Supervisor if the name is zero.
// A different value discards the cached inputs that are derived from it, and no others.
func Give[T comparable](index *Index, cluster types.NamespacedName, in Input[T], value T) {
	if !slices.Contains(in.givens, in.Definition) {
		panic("input " + in.Name + " is derived, and cannot be given")
	}
	s := index.subjectNamed(cluster)
	if old, _ := s.given[in.Definition].(T); old == value {
		return
	}
	if s.given == nil {
		s.given = map[*Definition]any{}
	}
	s.given[in.Definition] = value
	maps.DeleteFunc(s.evaluated, func(d *Definition, _ evaluated) bool { return slices.Contains(d.givens, in.Definition) })
}
