package ownership

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kubectl-vks/pkg/plugin/internal/api"
)

// Object is a whole KubeadmControlPlane, as a repair needs it.
type Object struct {
	*api.ControlPlane
	Entries []api.FieldsEntry

	spec      jsontext.Value
	apiServer map[string]jsontext.Value
	args      []argument
	values    map[part]jsontext.Value
}

var errNotWhole = fmt.Errorf("the answer is not a whole %s", api.ControlPlanes.Name)

// Parse reads a KubeadmControlPlane as the server sent it.
func Parse(raw []byte) (*Object, error) {
	var whole struct {
		APIVersion string `json:"apiVersion"`
		Metadata   struct {
			ManagedFields []api.FieldsEntry `json:"managedFields"`
		} `json:"metadata"`
		Spec jsontext.Value `json:"spec"`
	}
	var spec struct {
		Config struct {
			Cluster struct {
				APIServer map[string]jsontext.Value `json:"apiServer"`
			} `json:"clusterConfiguration"`
			Mounts    jsontext.Value          `json:"mounts"`
			DiskSetup map[part]jsontext.Value `json:"diskSetup"`
		} `json:"kubeadmConfigSpec"`
	}
	if err := json.Unmarshal(raw, &whole, api.Lenient); err != nil {
		return nil, errNotWhole
	}
	// Decode first: its errors do not quote values, which may be secret.
	trimmed, err := api.ControlPlanes.Decode(raw, whole.APIVersion)
	if err != nil {
		return nil, err
	}
	if trimmed.Head().ResourceVersion == "" {
		return nil, errNotWhole
	}
	if err := json.Unmarshal(whole.Spec, &spec, api.Lenient); err != nil {
		return nil, fmt.Errorf("its spec cannot be read: %w", err)
	}
	o := &Object{
		ControlPlane: trimmed.(*api.ControlPlane),
		Entries:      whole.Metadata.ManagedFields, spec: whole.Spec, apiServer: spec.Config.Cluster.APIServer,
		values: map[part]jsontext.Value{
			Mounts: spec.Config.Mounts, partitions: spec.Config.DiskSetup[partitions],
			filesystems: spec.Config.DiskSetup[filesystems],
		},
	}
	o.args, err = readArguments(whole.Spec)
	if err != nil {
		return nil, fmt.Errorf("its extraArgs cannot be read: %w", err)
	}
	return o, nil
}

// SameSpec reports whether two objects have the same spec, lists in the same order.
func (o *Object) SameSpec(other *Object) bool {
	a, b := slices.Clone(o.spec), slices.Clone(other.spec)
	return a.Canonicalize() == nil && b.Canonicalize() == nil && bytes.Equal(a, b)
}

// With returns the diagnosis that the object would have with other entries.
func (o *Object) With(entries []api.FieldsEntry) Diagnosis {
	cp := *o.ControlPlane
	cp.Metadata.ManagedFields = entries
	return Diagnose(&cp)
}

// Size counts the fields that an entry claims.
func Size(e api.FieldsEntry) int {
	l, err := parseEntries([]api.FieldsEntry{e})
	if err != nil {
		return 0
	}
	return l[0].set.Size()
}

// AppliedAt returns the time of the topology controller's last change, if any.
func AppliedAt(entries []api.FieldsEntry) string {
	for _, e := range entries {
		if identify(e).isTopology() {
			return e.Time
		}
	}
	return ""
}
