package ownership

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

// Situation is what the Cluster is doing, which decides what a repair sets off.
type Situation struct {
	Paused bool
	// VersionDiffers is true if the Cluster's version is not yet the control plane's.
	VersionDiffers bool
	// Failing is true while the topology controller's applies fail.
	Failing bool
}

// SituationOf reads a cluster and its control plane.
func SituationOf(c inventory.ClusterObject, cp *api.ControlPlane) Situation {
	return Situation{
		Paused:         c.IsPaused(),
		VersionDiffers: c.Version != release.VersionOf(cp.Spec.Version),
		Failing:        c.Conditions.Get(clusterv1.ClusterTopologyReconciledCondition).ReconcileFailed(),
	}
}

// NextApplyUpgrades is true when the topology controller owns nothing, and will
// get no apply at the present version in which to claim its fields.
func (d Diagnosis) NextApplyUpgrades(s Situation) bool {
	return !d.Applied && (s.Paused || s.VersionDiffers)
}

// needsEveryArgument is true when the topology controller owns nothing, and its next apply may change the spec.
// Cluster API would then give it every component's arguments, so that this apply can remove old ones. It does so only
// if the controller has no entry, so a repair that adds the entry must do the same.
func (d Diagnosis) needsEveryArgument(s Situation) bool {
	return d.NextApplyUpgrades(s) || (!d.Applied && s.Failing)
}

// Hazard says why any write could set off a rollout, or returns "".
func (d Diagnosis) Hazard(s Situation) string {
	switch {
	case s.Failing:
		return "the topology controller is failing on this cluster, and fixing the ownership can release a waiting upgrade at once"
	case d.NextApplyUpgrades(s):
		return "the topology controller owns nothing here and its next apply may be the upgrade, so it must be handed the old " +
			"settings first"
	}
	return ""
}

// NeedsRollout reports whether fixing the ownership takes --allow-rollout.
func (d Diagnosis) NeedsRollout(s Situation) bool {
	// Until it has applied, the controller may yet claim a field by itself.
	orphaned := slices.ContainsFunc(d.Stuck, func(f Field) bool { return !f.Shared && len(f.Retained) == 0 })
	return d.Hazard(s) != "" || (d.Applied && orphaned)
}
