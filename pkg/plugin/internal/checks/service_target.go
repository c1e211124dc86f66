package checks

import (
	"fmt"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

var serviceTarget = &Check{
	ID:      "service-target",
	Summary: "A VKS version would strand a cluster, or is too far ahead",
	Doc: Doc{
		Cause: "Each VKS version supports a range of Kubernetes versions, and can be reached directly from only a few before it. " +
			"A cluster outside the range stops the service upgrade, or is left unmanaged.",
		Evidence: "With --vks-version: every cluster against that version's minimum, TanzuKubernetesClusters if it drops them, the " +
			"jump from the installed version, and cluster upgrades under way. " +
			"Each is a blocker. A Supervisor cannot tell about a version that it does not run, so this check alone uses a built-in " +
			"table, of VKS 3.3 to 3.7. Any other version is unknown.",
		Remedy: "Upgrade or retire the clusters first, or take the service through a version in between. " +
			"Confirm the limits in the release notes.",
		Source: "The release notes of VKS, at second hand",
	},
	Supervisor:  true,
	Reads:       needs(inventory.Fleet, inventory.Service),
	OnlyWith:    VKSVersionFlag,
	Run:         findServiceObstacles,
	PassMessage: "By the built-in table, that VKS version supports every cluster and can be reached.",
}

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

func findServiceObstacles(p *Pass) []Finding {
	target := "VKS " + p.VKSVersion.Short()
	lim, known := serviceLimits[p.VKSVersion.ToMinor()]
	var findings []Finding
	if !known {
		findings = append(findings, Finding{
			Status: unknown, Reason: "VersionNotInTable",
			Message: target + " is not in this tool's built-in table, which covers 3.3 to 3.7.",
			Remedy:  "Compare the clusters' versions with its release notes, or upgrade kubectl-vks.",
			Command: p.Supervisor.Kubectl("get", api.Clusters.FullName(), "-A"),
		})
	}
	for _, c := range Get(p, inventory.Fleet) {
		for _, f := range inTheWay(p, c, lim, target) {
			f.Cluster, f.Objects = c.NamespacedName, []api.Ref{c.Spec.Object.Ref()}
			findings = append(findings, f)
		}
	}
	return append(findings, findJumpFault(p, lim, target)...)
}

// inTheWay says how one cluster stands in the way of the service upgrade.
func inTheWay(p *Pass, c inventory.FleetCluster, lim limits, target string) []Finding {
	var findings []Finding
	switch {
	case c.Running.IsZero():
		findings = append(findings, Finding{
			Status: unknown, Reason: inventory.NoVersion, Message: "No version can be read for the cluster.",
			Remedy: "Compare it with the release notes by hand.", Command: p.On("get", c.Spec.Object.Ref(), "-o", "yaml"),
		})
	case !c.Running.AtLeast(lim.oldestCluster):
		findings = append(findings, Finding{
			Status: blocker, Reason: "ClusterTooOld",
			Message: fmt.Sprintf("%s needs every cluster on %s or later, and this one is on %s.%s",
				target, lim.oldestCluster, c.Running.ToMinor(), fromTable),
			Remedy: "Upgrade the cluster before the service.", Command: p.Supervisor.VKS("path", c.Name, "-n", c.Namespace),
		})
	}
	if lim.dropsTKC && c.Spec.TKC {
		findings = append(findings, Finding{
			Status: blocker, Reason: "TanzuKubernetesClusterDropped",
			Message: target + " drops TanzuKubernetesCluster, which is in charge of this cluster." + fromTable,
			Remedy:  "Retire it first, so that its Cluster is managed directly.", Command: p.On("get", c.Spec.Object.Ref()),
		})
	}
	if c.Upgrading {
		findings = append(findings, Finding{
			Status: blocker, Reason: "ClusterUpgrading", Transient: true, Message: "The cluster is being upgraded.",
			Remedy:  "Upgrade the service only once that has ended.",
			Command: p.Supervisor.VKS("wait", c.Name, "--for", c.Desired.String(), "-n", c.Namespace),
		})
	}
	return findings
}

func findJumpFault(p *Pass, lim limits, target string) []Finding {
	service, ok := Read(p, inventory.Service)
	if !ok && !p.View.Absent(inventory.Service) {
		return nil
	}
	f := Finding{Status: blocker, Command: p.Supervisor.Kubectl("get", api.PackageInstalls.FullName(), "-n", api.ServicesNamespace)}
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
		f.Reason, f.Message, f.Remedy = "LowerVersion",
			fmt.Sprintf("%s is lower than the installed %s.", target, installed), "Choose a later version."
	case !lim.from.IsZero() && !installed.AtLeast(lim.from):
		f.Reason, f.Remedy = "JumpTooLong", "Upgrade the service to "+lim.from.String()+" or later first."
		f.Message = fmt.Sprintf("%s can be reached only from %s or later, and %s is installed.%s", target, lim.from, installed, fromTable)
	default:
		return nil
	}
	return []Finding{f}
}
