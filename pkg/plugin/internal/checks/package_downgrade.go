package checks

import (
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

const backInTimeArticle = "Workload Cluster Upgrade from v1.28.15 to v1.29.4 Stuck and Cluster Manually Unpaused"

var packageDowngrade = &Check{
	ID:      "package-downgrade",
	Summary: "The target ships an older add-on than the cluster runs",
	Doc: Doc{
		Cause: "A late patch of one minor version can be newer than an early patch of the next, and ship newer packages. " +
			"The add-on manager pauses the cluster for the upgrade, refuses the downgrade, and never unpauses it.",
		Evidence: "Each package in the ClusterBootstrap against the target's, in Carvel's order, in which build metadata counts. " +
			"A lower version is a blocker; " +
			"builds that Carvel orders against their numbers (10-tkg, 9-tkg) are a warning. " +
			"A PackageInstall that last tried a higher version than it now wants is a blocker too.",
		Remedy: "Choose a later release of the target's minor version. " +
			"kubectl vks path finds one from which the rest of the route stays open.",
		Source: titled(backInTimeArticle),
	},
	Proposals:    VersionChange,
	Requires:     needs(inventory.Addons, inventory.Releases),
	Reads:        needs(inventory.SyncTool, inventory.PackageInstalls),
	Target:       UsesTarget,
	FirstHopOnly: true,
	Run:          findDowngrades,
	PassMessage:  "The target downgrades no installed package.",
}

func findDowngrades(p *Pass) []Finding {
	findings := refusedInstalls(p)
	var inapplicable []Finding
	chosen, ok := p.Target()
	switch target := chosen.Release; {
	case !ok:
		inapplicable = noTarget()
	case target == nil:
		inapplicable = skip("NoSuchRelease", "The target does not exist, so it has no packages to compare.")
	case target.Version.AtLeast(release.FirstWithoutBootstrap):
		inapplicable = skip(input.AddonFramework, "The target's add-ons are the add-on framework's, and not its own packages.")
	case target.Legacy:
		inapplicable = skip("LegacyRelease", "The target is a legacy release, which has no packages.")
	default:
		findings = append(findings, compareWithTarget(p, target)...)
	}
	if findings == nil {
		return inapplicable
	}
	return findings
}

func compareWithTarget(p *Pass, target *release.Release) []Finding {
	addons := Get(p, inventory.Addons)
	objects := []api.Ref{addons.Ref(), inventory.ReleaseRef(target)}
	certain, doubtful := target.Downgrades(addons.Packages)
	var findings []Finding
	if len(certain) > 0 {
		state, from := Get(p, inventory.RunningRelease), Get(p, inventory.Position)
		from.Version = state.Running
		f := Finding{
			Status: blocker, Reason: "PackageDowngrade", Objects: objects,
			Message: fmt.Sprintf("%s would downgrade %s.", target.Version, changes(certain)),
			Remedy:  alternatives(p, from), Command: p.VKS("path"),
		}
		if state.Upgrading && target.Version.Agrees(state.Desired) {
			f.Remedy = "This upgrade has begun. Do not unpause it: go back to " + state.Running.String() +
				" first, by the vendor's procedure. " + f.Remedy
			f.ManagedBy = p.ManagedBy()
		}
		findings = append(findings, f)
	}
	if len(doubtful) > 0 {
		findings = append(findings, Finding{
			Status: warning, Reason: "PackageOrderInDoubt", Objects: objects,
			Message: fmt.Sprintf("%s changes %s. Carvel orders these builds against their numbers, so it may see a downgrade.",
				target.Version, changes(doubtful)),
			Remedy:  "Look for this pair in the vendor's release notes, and ask the Supervisor's own admission.",
			Command: p.VKS("preflight", "--server-check", "--to", target.Version.String()),
		})
	}
	unparsed := slices.Clone(addons.BadPackages)
	for _, installed := range addons.Packages {
		if ref, bad := target.BadPackages[installed.Name]; bad {
			unparsed = append(unparsed, ref)
		}
	}
	if len(target.Packages) == 0 && len(unparsed) == 0 && len(addons.Packages) > 0 {
		return []Finding{{
			Status: unknown, Reason: "NoPackages", Objects: objects,
			Message: fmt.Sprintf("%s lists no packages, and is not marked as a legacy release.", target.Version),
			Remedy:  "Check that the release is whole. Its older API versions leave the packages out.",
			Command: p.On("get", inventory.ReleaseRef(target), "-o", "yaml"),
		}}
	}
	if len(unparsed) > 0 {
		findings = append(findings, Finding{
			Status: unknown, Reason: input.Malformed, Objects: objects,
			Message: fmt.Sprintf("The version in %s cannot be read.", plain.List(unparsed)),
			Remedy:  "Compare that package with the target's by hand.", Command: p.On("get", addons.Ref(), "-o", "yaml"),
		})
	}
	return findings
}

func changes(all []release.Change) string {
	words := make([]string, len(all))
	for i, c := range all {
		words[i] = c.String()
	}
	return plain.ListOf(words, len(words))
}

// refusedInstalls finds the downgrades that kapp-controller has already met.
func refusedInstalls(p *Pass) []Finding {
	var findings []Finding
	for _, install := range Get(p, inventory.PackageInstalls) {
		wanted, err := release.ParsePackageVersion(install.Status.Version)
		tried, triedErr := release.ParsePackageVersion(install.Status.LastAttemptedVersion)
		if err != nil || triedErr != nil || tried.Compare(wanted) <= 0 {
			continue
		}
		findings = append(findings, Finding{
			Status: blocker, Reason: "DowngradeRefused", Objects: []api.Ref{install.Ref()},
			Message: fmt.Sprintf("PackageInstall %s wants version %s, which kapp-controller refuses after %s.",
				install.Name, wanted, tried),
			Remedy: "Do not force the downgrade. Open a support case, and attach a snapshot.", Command: p.SnapshotCommand(),
		})
	}
	return findings
}

// alternatives names the safe targets from a position.
func alternatives(p *Pass, from release.Position) string {
	safe := Get(p, inventory.Releases).Safe(from)
	if len(safe) == 0 {
		return "No release on this Supervisor is a safe next step: import a later one."
	}
	// The newest of the next minor and the newest patch are the two real choices.
	for _, r := range safe {
		if r.Version.MinorsAbove(safe[0].Version) < 0 {
			return fmt.Sprintf("Safe targets are %s and the patch %s.", safe[0].Version, r.Version)
		}
	}
	return "A safe target is " + safe[0].Version.String() + "."
}
