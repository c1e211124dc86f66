package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// View is one reader's access to one cluster, or to the Supervisor. It gives only
// the inputs that the reader declared, and remembers every gap in what it gave.
type View struct {
	inv     *Inventory
	subject *subject
	needs   Needs
	gaps    Gaps
}

// View returns a View of a cluster, or of the Supervisor for the zero name.
func (inv *Inventory) View(cluster types.NamespacedName, needs Needs) *View {
	return &View{inv: inv, subject: inv.subjectNamed(cluster), needs: needs}
}

// Cluster names the View's cluster.
func (v *View) Cluster() types.NamespacedName { return v.subject.name }

// Read returns an input, and whether it is whole. If it is not, the value is the
// part that could be read, and the View keeps the gap.
func Read[T any](v *View, in Input[T]) (T, bool) {
	e := v.evaluate(in.Definition)
	for _, g := range e.gaps {
		if g.Effect() != Absent {
			v.note(g)
		}
	}
	value, _ := e.value.(T) // there is none if it was not declared, or not needed
	return value, len(e.gaps) == 0
}

// Partial is Read for a reader that makes what it can of any part of the input.
func Partial[T any](v *View, in Input[T]) T {
	value, _ := Read(v, in)
	return value
}

// Gaps returns the gaps in all that was read through the View.
func (v *View) Gaps() Gaps { return v.gaps }

// GapsOf returns the gaps that some inputs have. It gives no data, and so notes none.
func (v *View) GapsOf(needs ...Need) Gaps {
	var gaps Gaps
	for _, need := range needs {
		gaps = append(gaps, v.evaluate(need.definition()).gaps...)
	}
	return gaps
}

// DeclaredGaps is GapsOf all the declared inputs that are not speculative.
func (v *View) DeclaredGaps() Gaps {
	certain := slices.DeleteFunc(slices.Clone(v.needs), func(need Need) bool { return need.definition().Speculative })
	return v.GapsOf(certain...)
}

// Absent reports whether an input is known not to exist.
func (v *View) Absent(need Need) bool { return v.GapsOf(need).First(Absent) != nil }

func (v *View) note(g *Gap) {
	if !slices.Contains(v.gaps, g) {
		v.gaps = append(v.gaps, g)
	}
}

// evaluated is an input's value for one subject.
type evaluated struct {
	value any
	gaps  Gaps
}

func (v *View) undeclared(d *Definition) *Gap {
	if slices.ContainsFunc(v.needs, func(need Need) bool { return need.definition() == d }) {
		return nil
	}
	return &Gap{Reason: Undeclared, Detail: d.Name}
}

func (v *View) evaluate(d *Definition) evaluated {
	if gap := v.undeclared(d); gap != nil {
		return evaluated{gaps: Gaps{gap}}
	}
	s := v.subject
	if d.Shared {
		s = v.inv.supervisor
	}
	e, done := s.evaluated[d]
	if done {
		return e
	}
	own := &View{inv: v.inv, subject: s, needs: d.From}
	if d.When == nil || d.When(own) {
		e.value = d.build(own)
	} else if len(own.gaps) == 0 {
		own.note(&Gap{Reason: NotNeeded})
	}
	e.gaps = own.gaps
	s.evaluated[d] = e
	return e
}
