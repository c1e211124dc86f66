package checks

import (
	"fmt"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

var _ = register(&Check{
	ID:      "service-target",
	Summary: "A VKS version would strand a cluster, or is too far ahead",
	Doc: Doc{
		Cause: "Each VKS version supports a range of Kubernetes versions, and can be reached directly from only a few before it. A cluster outside the range stops the service upgrade, or is left unmanaged.",
		Evidence: "With --vks-version: every cluster against that version's minimum, TanzuKubernetesClusters if it drops them, the jump from the installed version, and cluster upgrades under way. " +
			"Each is a blocker. A Supervisor cannot tell about a version that it does not run, so this check alone uses a built-in table, of VKS 3.3 to 3.7. Any other version is unknown.",
		Remedy: "Upgrade or retire the clusters first, or take the service through a version in between. Confirm the limits in the release notes.",
		Source: "The release notes of VKS, at second hand",
	},
	Supervisor:  true,
	Optional:    inputs(inventory.Fleet, inventory.FleetMachines, inventory.Services),
	OnlyWith:    VKSVersionFlag,
	Run:         judgeServiceTarget,
	PassMessage: "By the built-in table, that VKS version supports every cluster and can be reached.",
})

// limits are one VKS version's. A zero from means that it is not known.
type limits struct {
	oldestCluster, from release.Version
	dropsTKC            bool
}

var serviceLimits = map[release.Version]limits{
	release.Minor(3, 3): {oldestCluster: release.Minor(1, 28)},
	release.Minor(3, 4): {oldestCluster: release.Minor(1, 29)},
	release.Minor(3, 5): {oldestCluster: release.Minor(1, 31), from: release.Minor(3, 2)},
	release.Minor(3, 6): {oldestCluster: release.Minor(1, 32), from: release.Minor(3, 3)},
	release.Minor(3, 7): {oldestCluster: release.Minor(1, 33), from: release.Minor(3, 4), dropsTKC: true},
}

const fromTable = " This comes from a built-in table: confirm it in the release notes."

func judgeServiceTarget(p *Pass) []Finding {
	target := "VKS " + p.VKSVersion.Short()
	lim, known := serviceLimits[p.VKSVersion.ToMinor()]
	var findings []Finding
	if !known {
		findings = append(findings, Finding{
			Status: unknown, Reason: "VersionNotInTable",
			Message: target + " is not in this tool's built-in table, which covers 3.3 to 3.7.",
			Remedy:  "Compare the clusters' versions with its release notes, or upgrade kubectl-vks.",
			Command: p.Destination.Kubectl("get", api.Clusters.FullName(), "-A"),
		})
	}
	// about adds one finding for all the clusters that match.
	about := func(f Finding, match func(*inventory.Cluster) bool) {
		var names []string
		for _, c := range p.Clusters {
			if match(c) {
				names, f.Objects = append(names, c.String()), append(f.Objects, c.Object.Ref())
			}
		}
		if len(names) > 0 {
			f.Message = fmt.Sprintf(f.Message, plain.List(names))
			findings = append(findings, f)
		}
	}
	about(Finding{
		Status: blocker, Reason: "ClusterTooOld",
		Message: target + " needs every cluster on " + lim.oldestCluster.String() + " or later, unlike %s." + fromTable,
		Remedy:  "Upgrade those clusters first.", Command: p.Destination.VKS("path", "-A"),
	}, func(c *inventory.Cluster) bool {
		return known && !c.Running.IsZero() && !c.Running.AtLeast(lim.oldestCluster)
	})
	about(Finding{
		Status: blocker, Reason: "TanzuKubernetesClusterDropped",
		Message: target + " drops TanzuKubernetesCluster, which is in charge of %s." + fromTable,
		Remedy:  "Retire them first, so that their Clusters are managed directly.", Command: p.Destination.Kubectl("get", api.TKCs.FullName(), "-A"),
	}, func(c *inventory.Cluster) bool { return lim.dropsTKC && c.TKC })
	about(Finding{
		Status: blocker, Reason: "ClusterUpgrading", Transient: true, Message: "An upgrade is under way in %s.",
		Remedy: "Let it finish before upgrading the service.", Command: p.Destination.VKS("preflight", "-A", "--check", "version-skew"),
	}, func(c *inventory.Cluster) bool { return c.Upgrading })
	about(Finding{
		Status: unknown, Reason: "NoVersion", Message: "No version can be read for %s.",
		Remedy: "Compare them with the release notes by hand.", Command: p.Destination.Kubectl("get", api.Clusters.FullName(), "-A"),
	}, func(c *inventory.Cluster) bool { return c.Running.IsZero() })
	return append(findings, judgeJump(p, lim, target)...)
}

func judgeJump(p *Pass, lim limits, target string) []Finding {
	if p.Gap(inventory.Services, nil) != nil && !p.Gap(inventory.Services, nil).NotServed() {
		return nil
	}
	service := vksService(p)
	f := Finding{Status: blocker, Command: p.Destination.Kubectl("get", api.PackageInstalls.FullName(), "-n", api.ServicesNamespace)}
	var installed release.Version
	if service != nil {
		// The suffix, as in 3.6.3-embedded+v1.35, takes no part in the order.
		installed, f.Objects = release.VersionOf(release.VersionOf(service.Status.Version).Short()), []api.Ref{service.Ref()}
	}
	wanted := release.VersionOf(p.VKSVersion.Short())
	switch {
	case installed.IsZero():
		f.Status, f.Reason, f.Remedy = unknown, "NoServiceVersion", "Compare the installed version with the release notes by hand."
		f.Message = "The installed version of the VKS service cannot be read, so the jump cannot be judged."
	case !wanted.Covers(installed) && wanted.Compare(installed) < 0:
		f.Reason, f.Message, f.Remedy = "LowerVersion", fmt.Sprintf("%s is lower than the installed %s.", target, installed), "Choose a later version."
	case !lim.from.IsZero() && !installed.AtLeast(lim.from):
		f.Reason, f.Remedy = "JumpTooLong", "Upgrade the service to "+lim.from.String()+" or later first."
		f.Message = fmt.Sprintf("%s can be reached only from %s or later, and %s is installed.%s", target, lim.from, installed, fromTable)
	default:
		return nil
	}
	return []Finding{f}
}
