package report

// The states of a Proposal.
const (
	Created  = "new"
	Modified = "changed"
	Same     = "unchanged"
	// NotComparable is a manifest in which no change was found, but of which some fields could not be compared.
	NotComparable = "unknown"
)

// Proposal is what a cluster's manifest would do.
type Proposal struct {
	File    string        `json:"file"`
	Line    int           `json:"line"`
	State   string        `json:"state"`
	Changes []FieldChange `json:"changes"`
	// Replaces names the pools each of whose Machines is replaced.
	Replaces []string `json:"replaces"`
	// Removes names those that lose every Machine, and ScalesDown those that lose some.
	Removes    []string `json:"removes,omitempty"`
	ScalesDown []string `json:"scalesDown,omitempty"`
	// NotCompared names the fields that may or may not differ.
	NotCompared []string `json:"notCompared,omitempty"`
}

// ControlPlanePool stands for the control plane among the names of pools.
const ControlPlanePool = "control-plane"

// FieldChange is one difference between a manifest and its cluster. From and To are empty where the values are not kept.
type FieldChange struct {
	// Pool is empty for the cluster as a whole.
	Pool  string `json:"pool,omitempty"`
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
	// Unclassified is true if the field's effect is not known, and it was assumed to replace Machines.
	Unclassified bool `json:"unclassified,omitzero"`
}
