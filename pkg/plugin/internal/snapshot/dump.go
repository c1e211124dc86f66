package snapshot

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kubectl-vks/pkg/plugin/internal/api"
)

// dump collects one server's objects from any number of files.
type dump struct {
	entries       map[dumpKey]dumpEntry
	managedFields bool
	hasMetrics    bool
	extra         *Set
}

type dumpKey struct {
	kind            *api.Kind
	namespace, name string
}

type dumpEntry struct {
	object          api.Object
	problem         error
	resourceVersion uint64
}

func newDump() *dump { return &dump{entries: map[dumpKey]dumpEntry{}, extra: NewSet()} }

// envelope is enough of a value to tell what it is.
type envelope struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		ResourceVersion jsontext.Value `json:"resourceVersion"`
		Continue        string         `json:"continue"`
		ManagedFields   api.Present    `json:"managedFields"`
	} `json:"metadata"`
	Items hasValue `json:"items"`
}

// hasValue notes that a key is there, without the cost of copying its value.
type hasValue bool

func (h *hasValue) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*h = true
	return dec.SkipValue()
}

var errNotKubernetes = errors.New("this is not a Kubernetes object, or it is cut off: it has no apiVersion and kind. Dump it with kubectl get ... -o yaml")

// value adds an object, or a list of them, to a dump.
func (l *loader) value(raw []byte, into *dump, list envelope, depth int) error {
	if depth > 3 {
		return errors.New("lists are nested too deeply. Dump the objects with kubectl get ... -o yaml")
	}
	if jsontext.Value(raw).Kind() == '[' {
		return l.items(into, envelope{}, depth, func(s *itemStream) error { return json.Unmarshal(raw, s, api.Lenient) })
	}
	var e envelope
	if err := json.Unmarshal(raw, &e, api.Lenient); err != nil && e.Kind == "" {
		return errNotKubernetes
	}
	// The items of a list that came straight from a server have no kind.
	if e.Kind == "" && !e.Items && list.Kind != "List" {
		e.APIVersion, e.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
	}
	isList := strings.HasSuffix(e.Kind, "List")
	switch {
	case bool(e.Items) && !isList && len(e.Kind) < len("List"):
		return errors.New(`the list is cut off: it does not end with "kind: List". Copy or dump it again`)
	case e.APIVersion == "" || e.Kind == "":
		return errNotKubernetes
	case e.Kind == indexKind:
		return l.setIndex(raw, e.APIVersion)
	case isList && e.Metadata.Continue != "":
		return errors.New("this is only one page of a list. Dump it with kubectl get ... -o yaml")
	case isList:
		return l.items(into, e, depth, func(s *itemStream) error {
			return json.Unmarshal(raw, &struct {
				Items *itemStream `json:"items"`
			}{s}, api.Lenient)
		})
	}
	return into.add(raw, e)
}

func (l *loader) items(into *dump, list envelope, depth int, decode func(*itemStream) error) error {
	var first error
	n := 0
	err := decode(&itemStream{func(raw []byte) {
		if n++; first != nil {
			return
		}
		if err := l.value(raw, into, list, depth+1); err != nil {
			first = fmt.Errorf("item %d: %w", n, err)
		}
	}})
	if err != nil {
		return errors.New("the list's items are not a list. Dump it again")
	}
	return first
}

func (d *dump) add(raw []byte, e envelope) error {
	d.managedFields = d.managedFields || bool(e.Metadata.ManagedFields)
	kind := api.KindOf(e.APIVersion, e.Kind)
	if kind == nil {
		return nil
	}
	obj, problem := kind.Decode(raw, e.APIVersion)
	h := obj.Head()
	switch {
	case h.Name == "":
		return fmt.Errorf("a %s has no name, or is cut off. Copy or dump it again", kind.Name)
	case h.Namespace == "" && kind == api.VMClasses:
		return nil // of the time when bindings granted them
	case h.Namespace == "" && !kind.ClusterScoped:
		return fmt.Errorf("%s %s has no namespace, or is cut off. Dump it from the server with kubectl get", kind.Name, h.Name)
	}
	// Of two dumps of one object, the later one counts.
	key := dumpKey{kind, h.Namespace, h.Name}
	version, _ := strconv.ParseUint(strings.Trim(string(e.Metadata.ResourceVersion), `"`), 10, 64)
	if version >= d.entries[key].resourceVersion {
		d.entries[key] = dumpEntry{obj, problem, version}
	}
	return nil
}

func (d *dump) set() *Set {
	s := NewSet()
	for key, e := range d.entries {
		s.add(key.kind, e.object, e.problem)
	}
	s.Merge(d.extra)
	return s
}

// handMade infers what was read from what is there: nobody can tell an empty
// list from one that was never dumped.
func (d *dump) handMade(assumeComplete, byNamespace bool) *Set {
	s := d.set()
	s.OwnershipHidden = !d.managedFields
	seen := map[Reading]bool{}
	note := func(r Reading) {
		if !seen[r] {
			seen[r] = true
			s.Readings = append(s.Readings, r)
		}
	}
	present := map[*api.Kind]bool{api.DeprecatedAPIs: d.hasMetrics}
	vSphere7 := false
	for key, e := range d.entries {
		present[key.kind] = true
		vSphere7 = vSphere7 || e.object.Head().APIVersion == api.Clusters.APIVersion("v1alpha3")
		if byNamespace && !assumeComplete {
			note(Reading{Kind: key.kind.Name, Namespace: key.namespace, State: Read})
		}
	}
	for _, kind := range api.Kinds() {
		switch {
		case !present[kind] && (assumeComplete && kind.Essential || vSphere7 && kind.SinceVSphere8):
			note(Reading{Kind: kind.Name, State: NotServed})
		case assumeComplete, present[kind] && !byNamespace:
			note(Reading{Kind: kind.Name, State: Read})
		}
	}
	s.sort()
	return s
}
