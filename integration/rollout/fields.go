package rollout

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// values are the fields of an object whose Go type is not public, or the data of a template.
type values = map[string]any

type mergePatch values

func (mergePatch) Type() types.PatchType                { return types.MergePatchType }
func (p mergePatch) Data(client.Object) ([]byte, error) { return json.Marshal(p) }

func statusPatch(status values) mergePatch { return mergePatch{"status": status} }

func text(obj *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(obj.Object, path...)
	return value
}

func listOf(apiVersion, kind string) *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: values{"apiVersion": apiVersion, "kind": kind + "List"}}
}
