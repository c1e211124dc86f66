package checks

import (
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

const skippedMinorArticle = "Supervisor cluster's high memory usage due to TKC cluster upgrade skipping K8s versions"

var _ = register(&Check{
	ID:      "version-skew",
	Summary: "An earlier upgrade or rollout has not finished",
	Doc: Doc{
		Cause: "Admission compares a new version with the desired one, not with what the Machines run. " +
			"So an upgrade that starts before the last has finished can leave a cluster two minor versions above its Machines, from where it cannot move.",
		Evidence: "Each Machine's Kubernetes version against the desired one, and any sign of a rollout on the Machines, the control plane and the MachineDeployments. " +
			"Every case is a blocker. It is transient within one minor version, and during an upgrade that Cluster API chains by itself.",
		Remedy: "Wait with kubectl vks wait, and start no other upgrade. From two minor versions apart, the vendor's way out is to delete the cluster.",
		Source: titled(skippedMinorArticle),
	},
	Required:    inputs(inventory.DesiredRelease, inventory.Machines),
	Optional:    inputs(inventory.Rollouts),
	Run:         judgeSkew,
	PassMessage: "Every Machine runs the desired version, and none is being replaced.",
})

// skippedMinor is the state from which a cluster cannot move. An old Machine
// that is only slow to go is no reason to give the cluster up.
func skippedMinor(c *inventory.Cluster) bool {
	return !c.Chained() && slices.ContainsFunc(c.Lagging(), func(m *inventory.Machine) bool {
		behind := c.Desired.MinorsAbove(m.Version)
		return !m.Deleting() && max(behind, -behind) >= 2
	})
}

func judgeSkew(p *Pass) []Finding {
	c := p.Cluster
	var findings []Finding
	for _, m := range c.Machines {
		if m.Version.IsZero() {
			findings = append(findings, Finding{
				Status: unknown, Reason: inventory.Malformed, Objects: []api.Ref{m.Ref()},
				Message: fmt.Sprintf("Machine %s states no Kubernetes version that can be read.", m.Name),
				Remedy:  "Look at its spec.version.", Command: p.On("get", m.Ref(), "-o", "yaml"),
			})
		}
	}
	f := Finding{
		Status: blocker, Transient: true,
		Remedy: "Let it finish, and start no other upgrade.", Command: p.VKS("wait", "--for", c.Desired.String()),
	}
	if lagging := c.Lagging(); len(lagging) > 0 {
		var versions []string
		for _, m := range lagging {
			versions = append(versions, m.Version.String())
		}
		f.Reason, f.Objects = "UpgradeUnderWay", append([]api.Ref{c.Object.Ref()}, refsOf(lagging)...)
		lag := fmt.Sprintf("%d of %s %s on %s", len(lagging), plain.Count(len(c.Machines), "Machine"), plain.Pick(len(lagging), "is", "are"), plain.List(plain.Sorted(versions)))
		f.Message = fmt.Sprintf("The upgrade to %s is under way: %s.", c.Desired.Short(), lag)
		if skippedMinor(c) {
			f.Reason, f.Transient, f.Command = "SkippedMinor", false, p.SnapshotCommand()
			f.Message = fmt.Sprintf("The cluster wants %s, but %s, %d minor versions away. It cannot get there.", c.Desired.Short(), lag, c.Skew())
			f.Remedy = "Back up its workloads and open a support case, with a snapshot. The vendor's way out is to delete the cluster."
		}
		return append(findings, f)
	}
	if signs, objects := c.Rollout(); len(signs) > 0 {
		f.Reason, f.Objects = "RolloutUnderWay", objects
		f.Message = "A rollout is under way: " + strings.Join(signs, "; ") + "."
		return append(findings, f)
	}
	return findings
}
