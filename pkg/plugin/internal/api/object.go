// Package api declares the kinds that the tool reads, and for each a struct of
// just the fields that it uses, in every API version. The structs are also the
// allow-list that makes a snapshot safe to share: a field that is not declared
// here is never kept.
package api

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/plain"
)

// Object is any of this package's object structs.
type Object interface {
	Head() *Header
}

// trimmer is an Object that keeps less than its struct can decode.
type trimmer interface {
	trim()
}

// Header is what every object has. Alone, it is an object read for its metadata.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Meta       `json:"metadata"`
}

// Meta is the part of an object's metadata that is kept.
type Meta struct {
	Name            string            `json:"name"`
	Namespace       string            `json:"namespace,omitempty"`
	UID             types.UID         `json:"uid,omitempty"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Generation      int64             `json:"generation,omitzero"`
	Created         time.Time         `json:"creationTimestamp,omitzero"`
	Deleted         time.Time         `json:"deletionTimestamp,omitzero"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
	Owners          []Owner           `json:"ownerReferences,omitempty"`
}

// Owner is an owner reference.
type Owner struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Controller bool   `json:"controller,omitzero"`
}

// Ref names an object in a report.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Key is namespace/name, or the name of a cluster-scoped object.
func (r Ref) Key() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

func (r Ref) String() string { return r.Kind + " " + r.Key() }

// Head implements Object.
func (h *Header) Head() *Header { return h }

// Ref names the object.
func (h *Header) Ref() Ref { return Ref{h.APIVersion, h.Kind, h.Namespace, h.Name} }

// Key is namespace/name, or the name of a cluster-scoped object.
func (h *Header) Key() string { return h.Ref().Key() }

// Deleting reports whether the object is being deleted.
func (m *Meta) Deleting() bool { return !m.Deleted.IsZero() }

// HasLabel reports whether the label is set, to any value.
func (m *Meta) HasLabel(key string) bool {
	_, ok := m.Labels[key]
	return ok
}

// HasAnnotation reports whether the annotation is set, to any value.
func (m *Meta) HasAnnotation(key string) bool {
	_, ok := m.Annotations[key]
	return ok
}

// AnnotationsUnder returns the keys of the annotations with a prefix, in order.
func (m *Meta) AnnotationsUnder(prefix string) []string {
	var keys []string
	for key := range m.Annotations {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// OwnerName returns the name of the first owner of a kind.
func (m *Meta) OwnerName(kind string) string {
	for _, o := range m.Owners {
		if o.Kind == kind {
			return o.Name
		}
	}
	return ""
}

// Controller returns the owner that controls the object, if any.
func (m *Meta) Controller() Owner {
	for _, o := range m.Owners {
		if o.Controller {
			return o
		}
	}
	return Owner{}
}

// Lenient skips the checks on syntax that a server's output does not need.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decode reads one object of kind k. When a field has the wrong type it returns
// the error together with as much of the Header as can be read.
func (k *Kind) Decode(raw []byte, apiVersion string) (Object, error) {
	obj := k.new()
	err := json.Unmarshal(raw, obj, Lenient)
	if err != nil {
		obj = k.new()
		err = json.Unmarshal(raw, obj, retyped)
	}
	if t, ok := obj.(trimmer); ok && err == nil {
		t.trim()
	}
	if err != nil {
		obj, err = salvage(raw), describe(err)
	}
	h := obj.Head()
	h.APIVersion, h.Kind = apiVersion, k.Name
	h.Annotations = keptAnnotations(h.Annotations)
	// Names go into commands, where this would read as a flag.
	if err == nil && (h.Name == "" || h.Name[0] == '-' || strings.HasPrefix(h.Namespace, "-")) {
		err = errors.New("metadata.name is missing or not a name")
	}
	return obj, err
}

func salvage(raw []byte) *Header {
	var whole Header
	if json.Unmarshal(raw, &whole, Lenient) == nil {
		return &whole
	}
	var least struct {
		Metadata struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(raw, &least, Lenient) // an object with no name is reported as such
	return &Header{Meta: Meta{Name: least.Metadata.Name, Namespace: least.Metadata.Namespace}}
}

// describe names the field and leaves out its value, which may be a secret.
func describe(err error) error {
	var semantic *json.SemanticError
	if !errors.As(err, &semantic) {
		return err
	}
	field := strings.Join(slices.Collect(semantic.JSONPointer.Tokens()), ".")
	if field == "" {
		return errors.New("it is not an object")
	}
	return fmt.Errorf("%s has an unexpected type or form", field)
}

// keptAnnotations drops all but the annotations that the checks read. Others,
// such as kubectl's last-applied one, can hold a whole object with its secrets.
func keptAnnotations(all map[string]string) map[string]string {
	maps.DeleteFunc(all, func(key, _ string) bool {
		return !slices.Contains(annotationsRead, key) && !hasAnyPrefix(key, annotationPrefixesRead)
	})
	if len(all) == 0 {
		return nil
	}
	for key := range all {
		if hasAnyPrefix(key, annotationPrefixesRead) {
			all[key] = "" // only their presence counts
		}
	}
	return all
}

func hasAnyPrefix(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

// Message is free text from a controller, with any credentials in it masked.
type Message string

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Message) UnmarshalText(text []byte) error {
	*m = Message(plain.Mask(string(text)))
	return nil
}

// Quoted returns the message as one line, in quotes.
func (m Message) Quoted() string { return plain.Quote(string(m)) }

// Present records that a field is set and not empty, and forgets its value.
type Present bool

// UnmarshalJSON implements json.Unmarshaler.
func (p *Present) UnmarshalJSON(raw []byte) error {
	*p = Present(string(raw) != "null" && strings.Trim(string(raw[1:max(len(raw)-1, 1)]), " \t\r\n") != "")
	return nil
}

// MarshalJSON implements json.Marshaler.
func (p Present) MarshalJSON() ([]byte, error) {
	if p {
		return []byte(`"omitted"`), nil
	}
	return []byte("null"), nil
}

// Name is a reference by name alone.
type Name struct {
	Name string `json:"name,omitempty"`
}
