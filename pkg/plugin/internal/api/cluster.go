package api

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Cluster is Cluster API's Cluster.
type Cluster struct {
	Header
	Spec struct {
		Paused   bool `json:"paused,omitzero"`
		Endpoint struct {
			Host string `json:"host,omitempty"`
			Port int    `json:"port,omitzero"`
		} `json:"controlPlaneEndpoint,omitzero"`
		ControlPlaneRef Name      `json:"controlPlaneRef,omitzero"`
		Topology        *Topology `json:"topology,omitzero"`
	} `json:"spec"`
	Status TwoGenerations `json:"status,omitzero"`
}

// Topology is the part of a Cluster that its class turns into objects.
type Topology struct {
	Version        string `json:"version,omitempty"`
	Class          string `json:"class,omitempty"`
	ClassNamespace string `json:"classNamespace,omitempty"`
	ClassRef       struct {
		Name      string `json:"name,omitempty"`
		Namespace string `json:"namespace,omitempty"`
	} `json:"classRef,omitzero"`
	ControlPlane PoolTopology `json:"controlPlane,omitzero"`
	Workers      struct {
		MachineDeployments []PoolTopology `json:"machineDeployments,omitempty"`
	} `json:"workers,omitzero"`
	Variables Variables `json:"variables,omitempty"`
}

// PoolTopology is the control plane, or one pool of workers.
type PoolTopology struct {
	Name     string `json:"name,omitempty"`
	Replicas *int32 `json:"replicas,omitzero"`
	Metadata struct {
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata,omitzero"`
	Variables struct {
		Overrides Variables `json:"overrides,omitempty"`
	} `json:"variables,omitzero"`
}

// The cluster variables that the checks read.
const (
	VMClassVariable             = "vmClass"
	StorageClassVariable        = "storageClass"
	VolumesVariable             = "volumes"
	PoolVolumesVariable         = "nodePoolVolumes"
	ControlPlaneVolumesVariable = "controlPlaneVolumes"
)

// Variable is a cluster variable. One of Text and Volumes is set.
type Variable struct {
	Name    string
	Text    string
	Volumes []Volume
}

// Variables holds only the variables that the checks read. Others carry
// passwords and keys.
type Variables []Variable

type rawVariable struct {
	Name  string         `json:"name"`
	Value jsontext.Value `json:"value"`
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (vs *Variables) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var all []rawVariable
	if err := json.UnmarshalDecode(dec, &all); err != nil {
		return err
	}
	for _, raw := range all {
		v := Variable{Name: raw.Name}
		var err error
		switch raw.Name {
		case VMClassVariable, StorageClassVariable:
			err = json.Unmarshal(raw.Value, &v.Text, Lenient)
		case VolumesVariable, PoolVolumesVariable, ControlPlaneVolumesVariable:
			err = json.Unmarshal(raw.Value, &v.Volumes, Lenient)
		default:
			continue
		}
		if err != nil {
			return fmt.Errorf("variable %s has an unexpected type", raw.Name)
		}
		*vs = append(*vs, v)
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (v Variable) MarshalJSON() ([]byte, error) {
	value, err := json.Marshal(v.Volumes)
	if v.Name == VMClassVariable || v.Name == StorageClassVariable {
		value, err = json.Marshal(v.Text, Lenient)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(rawVariable{v.Name, value}, Lenient)
}

// Volume is an extra disk of every node in a pool.
type Volume struct {
	StorageClass string   `json:"storageClass,omitempty"`
	Capacity     Capacity `json:"capacity"`
}

// Capacity is a size, written alone or as {storage: size}.
type Capacity struct{ Quantity }

// UnmarshalJSON implements json.Unmarshaler.
func (c *Capacity) UnmarshalJSON(raw []byte) error {
	if raw[0] != '{' {
		return c.Quantity.UnmarshalJSON(raw)
	}
	var list struct {
		Storage Quantity `json:"storage"`
	}
	err := json.Unmarshal(raw, &list, Lenient)
	c.Quantity = list.Storage
	return err
}

var clusterConditionsRead = ofType("TopologyReconciled", "Paused", "RollingOut", "SystemChecksSucceeded", "AddonsReconciled")

func (c *Cluster) trim() {
	c.Status.merge(clusterConditionsRead)
	if t := c.Spec.Topology; t != nil {
		t.ControlPlane.trim()
		for i := range t.Workers.MachineDeployments {
			t.Workers.MachineDeployments[i].trim()
		}
	}
}

func (p *PoolTopology) trim() { p.Metadata.Annotations = keptAnnotations(p.Metadata.Annotations) }

// ClusterClass is Cluster API's ClusterClass.
type ClusterClass struct {
	Header
	Status TwoGenerations `json:"status,omitzero"`
}

func (c *ClusterClass) trim() {
	c.Status.merge(ofType("VariablesReconciled", "VariablesReady"))
}

// TKC is a TanzuKubernetesCluster.
type TKC struct {
	Header
	Spec struct {
		Distribution struct {
			FullVersion string `json:"fullVersion,omitempty"`
			Version     string `json:"version,omitempty"`
		} `json:"distribution,omitzero"`
		Topology struct {
			ControlPlane TKCPool   `json:"controlPlane,omitzero"`
			NodePools    []TKCPool `json:"nodePools,omitempty"`
			Workers      *TKCPool  `json:"workers,omitzero"` // v1alpha1
		} `json:"topology,omitzero"`
	} `json:"spec"`
}

// TKCPool is a TanzuKubernetesCluster's control plane, or one of its pools.
type TKCPool struct {
	Name         string   `json:"name,omitempty"`
	Replicas     *int32   `json:"replicas,omitzero"`
	Count        *int32   `json:"count,omitzero"` // v1alpha1
	VMClass      string   `json:"vmClass,omitempty"`
	Class        string   `json:"class,omitempty"` // v1alpha1
	StorageClass string   `json:"storageClass,omitempty"`
	Volumes      []Volume `json:"volumes,omitempty"`
	TKR          struct {
		Reference Name `json:"reference,omitzero"`
	} `json:"tkr,omitzero"`
}
