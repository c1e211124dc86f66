package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// PodVolume is a volume's name and type, and its claim if it has one. Its other fields may name secrets and paths.
type PodVolume struct {
	Name string
	// Type is the field that holds the volume's source, such as hostPath.
	Type string
	// ClaimName is set for a ClaimVolume.
	ClaimName string
}

// The types of volume that have a claim.
const (
	ClaimVolume     = "persistentVolumeClaim"
	EphemeralVolume = "ephemeral"
)

// unrestrictedVolumes are not kept: every Pod Security level allows them, and they can be mounted on any node.
// A volume without a type is an emptyDir.
var unrestrictedVolumes = []string{"", "configMap", "downwardAPI", "emptyDir", "image", "projected", "secret"}

// volumeJSON is a PodVolume as Kubernetes writes it. Sources takes any type, including those of future versions.
type volumeJSON struct {
	Name    string                   `json:"name,omitempty"`
	Sources map[string]*volumeSource `json:",embed"`
}

type volumeSource struct {
	ClaimName string `json:"claimName,omitempty"`
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (v *PodVolume) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var fields volumeJSON
	if err := json.UnmarshalDecode(dec, &fields); err != nil {
		return err
	}
	*v = PodVolume{Name: fields.Name}
	for volumeType, source := range fields.Sources {
		// Some clients write every unused type as null.
		if source != nil {
			v.Type, v.ClaimName = volumeType, source.ClaimName
		}
	}
	return nil
}

// MarshalJSONTo implements json.MarshalerTo.
func (v PodVolume) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, volumeJSON{Name: v.Name, Sources: map[string]*volumeSource{v.Type: {ClaimName: v.ClaimName}}})
}
