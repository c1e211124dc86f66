package checks

import (
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

var runningRelease = &Check{
	ID:      "running-release",
	Summary: "The release that the cluster runs has left the content library",
	Doc: Doc{
		Cause: "A repair makes a node of the running release, from its image in the content library. " +
			"Without it, a node that fails before its turn in the upgrade cannot be replaced.",
		Evidence: "The Supervisor has no release of the running version. " +
			"It is a warning, or a blocker if there is no release to upgrade to either.",
		Remedy: "Check the content library's subscription, and synchronise it.",
	},
	Stage:       Start,
	Requires:    needs(inventory.Releases, inventory.RunningRelease),
	Target:      UsesTarget,
	Run:         findLostRelease,
	PassMessage: "The Supervisor still has the release that the cluster runs.",
}

func findLostRelease(p *Pass) []Finding {
	running := Get(p, inventory.RunningRelease).Running
	if slices.ContainsFunc(Get(p, inventory.Releases), func(r *release.Release) bool { return running.Agrees(r.Version) }) {
		return nil
	}
	f := Finding{
		Status: warning, Reason: "RunningReleaseGone", Objects: []api.Ref{new(Get(p, inventory.Spec).Object).Ref()},
		Message: fmt.Sprintf("The running release, %s, is not in the content library, so a node that fails cannot be replaced.", running),
		Remedy:  "Check the content library's subscription, and synchronise it.",
		Command: p.Supervisor.Kubectl("get", api.TanzuReleases.FullName()),
	}
	if _, ok := p.Target(); !ok {
		f.Status, f.Message = blocker, f.Message+" Nor is there a release to upgrade to."
	}
	return []Finding{f}
}
