package inventory

import (
	"fmt"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
)

// UpgradePatch returns the change to Object that starts an upgrade, or nil if
// that is not known. The tool only ever prints it, or sends it as a dry run.
func (c *Cluster) UpgradePatch(to *release.Release) api.Patch {
	switch {
	case !c.TKC && c.HasTopology():
		return api.Patch{api.Set("/spec/topology/version", to.Kubernetes.String())}
	case c.tkc == nil:
		return nil
	case c.tkc.Spec.Topology.ControlPlane.TKR.Reference.Name == "":
		return api.Patch{api.Set("/spec/distribution", map[string]string{"version": to.Version.String(), "fullVersion": to.Version.String()})}
	}
	patch := api.Patch{api.Set("/spec/topology/controlPlane/tkr/reference/name", to.Name)}
	for i, pool := range c.tkc.Spec.Topology.NodePools {
		if pool.TKR.Reference.Name != "" {
			patch = append(patch, api.Set(fmt.Sprintf("/spec/topology/nodePools/%d/tkr/reference/name", i), to.Name))
		}
	}
	return patch
}

// Admission is the Supervisor's answer to a dry run of an UpgradePatch. At most
// one of its fields is set.
type Admission struct {
	// Refusal is admission's own message.
	Refusal string
	// Class is the one that the cluster would be moved to.
	Class string
	// Gap says why there is no answer.
	Gap *Gap
}
