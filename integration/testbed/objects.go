package testbed

import (
	"encoding/json"
	"fmt"
	"path"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Object names an object for Get, Patch and the like, which accept a loaded object just as well.
func Object(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// Find returns the object as the server has it now, or nil if there is none.
func (s *Server) Find(t testing.TB, obj *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	live := reference(obj)
	err := s.Client.Get(t.Context(), client.ObjectKeyFromObject(live), live)
	if apierrors.IsNotFound(err) {
		return nil
	}
	must(t, err, "reading "+describe(obj))
	return live
}

// Get is Find for an object that must exist.
func (s *Server) Get(t testing.TB, obj *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	live := s.Find(t, obj)
	if live == nil {
		t.Fatalf("there is no %s", describe(obj))
	}
	return live
}

// List returns the objects of a kind in a namespace, or in all of them for "".
func (s *Server) List(t testing.TB, apiVersion, kind, namespace string) []unstructured.Unstructured {
	t.Helper()
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(apiVersion)
	list.SetKind(kind + "List")
	must(t, s.Client.List(t.Context(), list, client.InNamespace(namespace)), "listing "+kind)
	return list.Items
}

// Patch sends a merge patch, written in YAML or JSON, and returns the result.
// The field manager is "testbed", unless a client.FieldOwner is given.
func (s *Server) Patch(t testing.TB, obj *unstructured.Unstructured, patch string, opts ...client.PatchOption) *unstructured.Unstructured {
	t.Helper()
	live := reference(obj)
	opts = append(opts, client.FieldValidation(metav1.FieldValidationStrict))
	must(t, s.Client.Patch(t.Context(), live, parsePatch(t, patch), opts...), "patching "+describe(obj))
	return live
}

// PatchStatus is Patch for the status subresource. The patch starts at the top: `status: {...}`.
func (s *Server) PatchStatus(t testing.TB, obj *unstructured.Unstructured, patch string) *unstructured.Unstructured {
	t.Helper()
	live := reference(obj)
	c := client.WithFieldValidation(s.Client, metav1.FieldValidationStrict)
	must(t, c.Status().Patch(t.Context(), live, parsePatch(t, patch)), "patching the status of "+describe(obj))
	return live
}

// Delete asks for the object's deletion, and does not wait for finalizers.
func (s *Server) Delete(t testing.TB, obj *unstructured.Unstructured) {
	t.Helper()
	must(t, s.Client.Delete(t.Context(), reference(obj)), "deleting "+describe(obj))
}

// Condition returns one of status.conditions. If the object has none of that type, all its fields are empty.
func Condition(obj *unstructured.Unstructured, conditionType string) metav1.Condition {
	conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
	for _, entry := range conditions {
		fields, _ := entry.(map[string]any)
		text := func(key string) string {
			value, _ := fields[key].(string)
			return value
		}
		if text("type") == conditionType {
			generation, _ := fields["observedGeneration"].(int64)
			return metav1.Condition{
				Type: conditionType, Status: metav1.ConditionStatus(text("status")),
				Reason: text("reason"), Message: text("message"), ObservedGeneration: generation,
			}
		}
	}
	return metav1.Condition{}
}

func reference(obj *unstructured.Unstructured) *unstructured.Unstructured {
	return Object(obj.GetAPIVersion(), obj.GetKind(), obj.GetNamespace(), obj.GetName())
}

func describe(obj *unstructured.Unstructured) string {
	return fmt.Sprintf("%s %s", obj.GetKind(), path.Join(obj.GetNamespace(), obj.GetName()))
}

type mergePatch map[string]any

func (mergePatch) Type() types.PatchType                { return types.MergePatchType }
func (p mergePatch) Data(client.Object) ([]byte, error) { return json.Marshal(p) }

func parsePatch(t testing.TB, text string) client.Patch {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	must(t, err, "parsing the patch")
	return client.RawPatch(types.MergePatchType, data)
}
