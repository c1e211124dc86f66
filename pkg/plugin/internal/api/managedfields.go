package api

import (
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// FieldsEntry is one entry of managedFields.
type FieldsEntry struct {
	Manager     string         `json:"manager,omitempty"`
	Operation   string         `json:"operation,omitempty"`
	APIVersion  string         `json:"apiVersion,omitempty"`
	Time        string         `json:"time,omitempty"`
	FieldsType  string         `json:"fieldsType,omitempty"`
	Fields      jsontext.Value `json:"fieldsV1,omitzero"`
	Subresource string         `json:"subresource,omitempty"`
}

func (e FieldsEntry) String() string {
	text := e.Manager + "/" + e.Operation
	if e.Subresource != "" {
		text += " of " + e.Subresource
	}
	return text
}

// keepClaims reduces each entry's field set to the fields that T declares, less those that
// prune removes. The rest is dropped because a key in a field set can hold a field's value.
func keepClaims[T any](entries []FieldsEntry, prune func(*T)) {
	for i := range entries {
		e := &entries[i]
		var claims T
		_ = json.Unmarshal(e.Fields, &claims, Lenient) // the API server, too, ignores claims that it cannot read
		prune(&claims)
		e.Time, e.FieldsType = "", ""
		e.Fields = MustMarshal(claims)
	}
}

// controlPlaneClaims are the claims on the fields that stall an upgrade.
type controlPlaneClaims struct {
	Spec *struct {
		Config *struct {
			Cluster *struct {
				APIServer *struct {
					ExtraArgs map[string]struct{} `json:"f:extraArgs,omitzero"`
				} `json:"f:apiServer,omitzero"`
			} `json:"f:clusterConfiguration,omitzero"`
			Mounts    *struct{} `json:"f:mounts,omitzero"`
			DiskSetup *struct {
				Self        *struct{} `json:".,omitzero"`
				Partitions  *struct{} `json:"f:partitions,omitzero"`
				Filesystems *struct{} `json:"f:filesystems,omitzero"`
			} `json:"f:diskSetup,omitzero"`
		} `json:"f:kubeadmConfigSpec,omitzero"`
	} `json:"f:spec,omitzero"`
}

func (c *controlPlaneClaims) dropOtherArgs() {
	if s := c.Spec; s != nil && s.Config != nil && s.Config.Cluster != nil && s.Config.Cluster.APIServer != nil {
		maps.DeleteFunc(s.Config.Cluster.APIServer.ExtraArgs, func(key string, _ struct{}) bool {
			return key != "f:"+CloudProviderArg && !strings.Contains(key, `"name":"`+CloudProviderArg+`"`)
		})
	}
}

// WithoutManagedFields returns a copy of an object that lacks them, or the object if its kind never has any.
func WithoutManagedFields(obj Object) Object {
	switch obj := obj.(type) {
	case *ControlPlane:
		bare := *obj
		bare.Metadata.ManagedFields = nil
		return &bare
	case *Node:
		bare := *obj
		bare.Metadata.ManagedFields = nil
		return &bare
	}
	return obj
}
