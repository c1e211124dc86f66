// Package snapshot reads API servers or files into one form: trimmed objects,
// and a record of what was and was not read. Everything after it is the same
// for live and file input.
package snapshot

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/command"
)

// Snapshot is a Supervisor and some of its workload clusters at one time.
type Snapshot struct {
	Origin
	Supervisor *Set
	Workloads  map[types.NamespacedName]*Workload
}

// Origin is when and how a Snapshot was read.
type Origin struct {
	Time time.Time `json:"time"`
	// Server is the Supervisor's address. A hand-made dump has none.
	Server      string              `json:"server,omitempty"`
	Destination command.Destination `json:"destination,omitzero"`
	// Scope is nil for a hand-made dump.
	Scope *Scope `json:"scope,omitzero"`
	// NoWorkload is true if workload clusters were left out on purpose.
	NoWorkload bool `json:"noWorkload,omitzero"`
	// FromFiles is true unless the Snapshot was read from servers just now.
	FromFiles bool `json:"-"`
}

// Scope is what a live run was asked to judge.
type Scope struct {
	// Clusters are namespace/name.
	Clusters   []string `json:"clusters"`
	Supervisor bool     `json:"supervisor,omitzero"`
	// Fallback lists the namespaces that stood in for all of them.
	Fallback []string `json:"fallback,omitempty"`
	// Unlisted are the failed lists that may hide further clusters.
	Unlisted []Reading `json:"unlisted,omitempty"`
}

// Workload is one workload cluster.
type Workload struct {
	// Context is empty when the cluster was not reached through the kubeconfig.
	Context string `json:"context,omitempty"`
	// Unreached says why there is no Set.
	Unreached *Unreached `json:"unreached,omitzero"`
	Set       *Set       `json:"-"`
}

// Unreached is why a workload cluster could not be read, and how to get in.
type Unreached struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Command string `json:"command,omitempty"`
}

// State is how the reading of one kind ended.
type State string

// The states. The names of those that are not Read are reasons in a report.
const (
	Read      State = "Read"
	NotServed State = "NotServed"
	Forbidden State = "Forbidden"
	Expired   State = "LoginExpired"
	Failed    State = "ReadFailed"
	// Missing kinds were not asked for, or are not in a dump.
	Missing State = "NotInFiles"
)

// Known reports whether the state tells what exists.
func (s State) Known() bool { return s == Read || s == NotServed }

// Reading records one attempt to list a kind.
type Reading struct {
	Kind string `json:"kind"`
	// Namespace is empty for a list across namespaces.
	Namespace string `json:"namespace,omitempty"`
	State     State  `json:"state"`
	Message   string `json:"message,omitempty"`
}

// Damage is an object that could not be decoded.
type Damage struct {
	Object  *api.Header `json:"object"`
	Problem string      `json:"problem"`
}

// Set holds what was read from one API server.
type Set struct {
	Readings []Reading
	Damaged  []Damage
	// OwnershipHidden is true for a dump made without --show-managed-fields.
	OwnershipHidden bool

	objects map[*api.Kind][]api.Object
}

// NewSet returns a Set in which nothing has been read.
func NewSet() *Set { return &Set{objects: map[*api.Kind][]api.Object{}} }

// Of returns a Set of one object.
func Of(kind *api.Kind, apiVersion string, raw []byte) (*Set, error) {
	s := NewSet()
	obj, err := kind.Decode(raw, apiVersion)
	s.add(kind, obj, err)
	return s, err
}

// Reading returns how a kind was read in a namespace, or across all of them.
func (s *Set) Reading(kind *api.Kind, namespace string) Reading {
	found := Reading{Kind: kind.Name, Namespace: namespace, State: Missing}
	for _, r := range s.Readings {
		switch {
		case r.Kind != kind.Name:
		case r.Namespace == namespace:
			return r
		case r.Namespace == "":
			found = r
		}
	}
	return found
}

// Objects returns the objects of a kind, ordered by namespace and name.
func Objects[T api.Object](s *Set, kinds ...*api.Kind) []T {
	var all []T
	for _, kind := range kinds {
		all = slices.Grow(all, len(s.objects[kind]))
		for _, obj := range s.objects[kind] {
			all = append(all, obj.(T))
		}
	}
	return all
}

// Keep drops the objects that keep rejects.
func (s *Set) Keep(keep func(*api.Kind, api.Object) bool) {
	for kind, objects := range s.objects {
		s.objects[kind] = slices.DeleteFunc(objects, func(o api.Object) bool { return !keep(kind, o) })
	}
	s.Damaged = slices.DeleteFunc(s.Damaged, func(d Damage) bool { return !keep(api.KindNamed(d.Object.Kind), d.Object) })
}

// Merge moves what was read into other over to s.
func (s *Set) Merge(other *Set) {
	s.Readings = append(s.Readings, other.Readings...)
	s.Damaged = append(s.Damaged, other.Damaged...)
	for kind, objects := range other.objects {
		s.objects[kind] = append(s.objects[kind], objects...)
	}
	s.sort()
}

func (s *Set) add(kind *api.Kind, obj api.Object, problem error) {
	if problem != nil {
		s.Damaged = append(s.Damaged, Damage{obj.Head(), problem.Error()})
		return
	}
	s.objects[kind] = append(s.objects[kind], obj)
}

func (s *Set) sort() {
	byName := func(a, b *api.Header) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	}
	for _, objects := range s.objects {
		slices.SortFunc(objects, func(a, b api.Object) int { return byName(a.Head(), b.Head()) })
	}
	slices.SortFunc(s.Damaged, func(a, b Damage) int { return byName(a.Object, b.Object) })
	slices.SortStableFunc(s.Readings, func(a, b Reading) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace))
	})
}
