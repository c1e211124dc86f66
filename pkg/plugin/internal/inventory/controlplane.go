package inventory

import (
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
)

var controlPlaneSource = Source{Kind: api.ControlPlanes}

// readControlPlane returns the cluster's KubeadmControlPlane, or nil.
func readControlPlane(v *View, source Source) *api.ControlPlane {
	var name string
	for _, obj := range v.subject.objects[api.Clusters] {
		name = obj.(*api.Cluster).Spec.ControlPlaneRef.Name
	}
	all := list[*api.ControlPlane](v, source)
	return first(slices.DeleteFunc(all, func(cp *api.ControlPlane) bool { return name != "" && cp.Name != name }))
}

// Ownership is the KubeadmControlPlane, with its managedFields.
var Ownership = Define(Definition{Name: "field ownership", Sources: []Source{controlPlaneSource}}, func(v *View) *api.ControlPlane {
	cp := readControlPlane(v, controlPlaneSource)
	v.expect(cp != nil, api.ControlPlanes)
	if len(v.gaps) == 0 && v.reading(controlPlaneSource).NoManagedFields {
		v.note(v.gapIn(controlPlaneSource, NoManagedFields))
	}
	return cp
})
