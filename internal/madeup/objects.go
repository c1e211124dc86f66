// Package madeup builds made-up Supervisors and workload clusters, for the
// tests, the benchmark and the example. None of it was seen on a real Supervisor.
package madeup

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Objects are those of one API server. A mistake in a fixture is a bug in a
// test, so the methods panic.
type Objects struct {
	Items []*unstructured.Unstructured
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Add adds the objects of YAML documents. The text is formatted with args, if any.
func (o *Objects) Add(text string, args ...any) {
	for _, obj := range parse(format(text, args)) {
		o.Items = append(o.Items, obj.DeepCopy())
	}
}

// parsed spares thousands of scenes from parsing the same templates.
var parsed sync.Map

func parse(text string) []*unstructured.Unstructured {
	if objects, ok := parsed.Load(text); ok {
		return objects.([]*unstructured.Unstructured)
	}
	var objects []*unstructured.Unstructured
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var obj *unstructured.Unstructured
		err := decoder.Decode(&obj)
		if errors.Is(err, io.EOF) {
			parsed.Store(text, objects)
			return objects
		}
		if must(obj, err) != nil {
			objects = append(objects, obj)
		}
	}
}

func format(text string, args []any) string {
	if len(args) == 0 {
		return text
	}
	return fmt.Sprintf(text, args...)
}

// matches takes a glob of Kind/name or Kind/namespace/name.
func matches(glob string, obj *unstructured.Unstructured) bool {
	return must(path.Match(glob, obj.GetKind()+"/"+obj.GetName())) ||
		must(path.Match(glob, obj.GetKind()+"/"+obj.GetNamespace()+"/"+obj.GetName()))
}

// Find returns the objects that match a glob of Kind/name or Kind/namespace/name.
// There must be some.
func (o *Objects) Find(glob string) []*unstructured.Unstructured {
	found := slices.DeleteFunc(slices.Clone(o.Items), func(obj *unstructured.Unstructured) bool { return !matches(glob, obj) })
	if len(found) == 0 {
		panic("no made-up object matches " + glob)
	}
	return found
}

// Patch applies a merge patch, written in YAML, to the objects that match. The
// patch is formatted with args, if any.
func (o *Objects) Patch(glob, patch string, args ...any) {
	for _, obj := range o.Find(glob) {
		replace(obj, must(jsonpatch.MergePatch(must(obj.MarshalJSON()), must(yaml.YAMLToJSON([]byte(format(patch, args)))))))
	}
}

// Edit applies a JSON patch, written in YAML, to the objects that match. It
// reaches into lists, which a merge patch can only replace.
func (o *Objects) Edit(glob, operations string, args ...any) {
	patch := must(jsonpatch.DecodePatch(must(yaml.YAMLToJSON([]byte(format(operations, args))))))
	for _, obj := range o.Find(glob) {
		replace(obj, must(patch.Apply(must(obj.MarshalJSON()))))
	}
}

func replace(obj *unstructured.Unstructured, raw []byte) {
	must(obj, obj.UnmarshalJSON(raw))
}

// Remove removes the objects that match.
func (o *Objects) Remove(glob string) {
	gone := o.Find(glob)
	o.Items = slices.DeleteFunc(o.Items, func(obj *unstructured.Unstructured) bool { return slices.Contains(gone, obj) })
}

// Condition is one of an object's conditions.
type Condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	LastTransitionTime string `json:"lastTransitionTime"`
}

// SetCondition adds a condition to the objects that match, in place of any of its type.
func (o *Objects) SetCondition(glob string, c Condition) {
	for _, obj := range o.Find(glob) {
		conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
		conditions = slices.DeleteFunc(conditions, func(old any) bool { return old.(map[string]any)["type"] == c.Type })
		var fields map[string]any
		must(c, yaml.Unmarshal(must(yaml.Marshal(c)), &fields))
		if c.Message == "" && !strings.HasSuffix(obj.GetAPIVersion(), "v1beta2") {
			delete(fields, "message")
		}
		must(c, unstructured.SetNestedSlice(obj.Object, append(conditions, fields), "status", "conditions"))
	}
}

// JSON returns the objects as kubectl get -o json --show-managed-fields prints them.
func (o *Objects) JSON() []byte {
	list := unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, obj := range o.Items {
		list.Items = append(list.Items, *obj)
	}
	return must(list.MarshalJSON())
}

// YAML is JSON for -o yaml.
func (o *Objects) YAML() []byte { return must(yaml.JSONToYAML(o.JSON())) }
