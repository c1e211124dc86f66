package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
)

const (
	indexKind = "SnapshotIndex"
	indexFile = "index.json"
)

// index is the file that makes a directory a snapshot. Its apiVersion is the
// version of the directory's format.
type index struct {
	APIVersion  string `json:"apiVersion"`
	Kind        string `json:"kind"`
	ToolVersion string `json:"toolVersion"`
	Origin
	Supervisor contents `json:"supervisor"`
	// Workloads are keyed by namespace/name.
	Workloads map[string]workloadIndex `json:"workloads,omitempty"`
}

type workloadIndex struct {
	Workload
	Contents *contents `json:"contents,omitzero"`
}

// contents describes a Set.
type contents struct {
	Readings []Reading `json:"readings"`
	// Counts are by kind, so that a lost file is not taken for an empty list.
	Counts  map[string]int `json:"counts"`
	Damaged []Damage       `json:"damaged,omitempty"`
}

func (s *Set) contents() *contents {
	c := &contents{Readings: s.Readings, Damaged: s.Damaged, Counts: map[string]int{}}
	for _, r := range s.Readings {
		if r.State == Read {
			c.Counts[r.Kind] = len(s.objects[api.KindNamed(r.Kind)])
		}
	}
	return c
}

func (l *loader) setIndex(raw []byte, apiVersion string) error {
	if apiVersion != api.Own {
		return fmt.Errorf("the snapshot's apiVersion is %q, and this version reads only %q. Upgrade kubectl-vks", apiVersion, api.Own)
	}
	if l.index != nil {
		return errors.New("this is the index of a second snapshot. Give -f one snapshot at a time")
	}
	l.index = &index{}
	if err := json.Unmarshal(raw, l.index, api.Lenient); err != nil || !l.index.whole() {
		return errors.New("the snapshot's index is damaged. Copy the directory again, or take a new snapshot")
	}
	return nil
}

// whole is false for an index that this program cannot have written.
func (x *index) whole() bool {
	all := []*contents{&x.Supervisor}
	for _, w := range x.Workloads {
		if w.Contents != nil {
			all = append(all, w.Contents)
		}
	}
	return x.Scope != nil && !x.Time.IsZero() &&
		!slices.ContainsFunc(x.Scope.Unlisted, func(r Reading) bool { return api.KindNamed(r.Kind) == nil }) &&
		!slices.ContainsFunc(all, func(c *contents) bool {
			return slices.ContainsFunc(c.Damaged, func(d Damage) bool { return d.Object == nil || api.KindNamed(d.Object.Kind) == nil })
		})
}

func (x *index) restore(l *loader) (*Snapshot, error) {
	s := &Snapshot{Origin: x.Origin, Workloads: map[types.NamespacedName]*Workload{}}
	s.FromFiles = true
	var err error
	if s.Supervisor, err = x.Supervisor.restore(l.supervisor, "the Supervisor"); err != nil {
		return nil, err
	}
	for key, w := range x.Workloads {
		namespace, name, _ := strings.Cut(key, "/")
		cluster := types.NamespacedName{Namespace: namespace, Name: name}
		if w.Contents != nil {
			d := l.workloads[cluster]
			if d == nil {
				d = newDump()
			}
			if w.Set, err = w.Contents.restore(d, key); err != nil {
				return nil, err
			}
		}
		s.Workloads[cluster] = &w.Workload
	}
	// A cluster that the snapshot could not reach may be dumped into it by hand.
	for cluster, d := range l.workloads {
		if w := s.Workloads[cluster]; w == nil || w.Set == nil {
			s.Workloads[cluster] = &Workload{Set: d.handMade(false, false)}
		}
	}
	return s, nil
}

func (c *contents) restore(d *dump, whose string) (*Set, error) {
	s := d.set()
	found := map[string]int{}
	for key := range d.entries {
		found[key.kind.Name]++
	}
	for _, r := range c.Readings {
		if want, listed := c.Counts[r.Kind]; r.State == Read && (!listed || found[r.Kind] < want) {
			return nil, fmt.Errorf("the snapshot is incomplete: its index lists %d %s objects for %s, and its files hold %d. Copy the whole directory, and give that to -f",
				want, r.Kind, whose, found[r.Kind])
		}
	}
	s.Merge(&Set{Readings: c.Readings, Damaged: c.Damaged})
	return s, nil
}
