package report

// The states of a Proposal.
const (
	Created  = "new"
	Modified = "changed"
	Same     = "unchanged"
)

// Proposal is what a cluster's manifest would do.
type Proposal struct {
	File    string        `json:"file"`
	Line    int           `json:"line"`
	State   string        `json:"state"`
	Changes []FieldChange `json:"changes"`
	// Replaces names the pools each of whose Machines is replaced.
	Replaces []string `json:"replaces"`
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
}
