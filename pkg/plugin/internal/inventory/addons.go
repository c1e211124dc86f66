package inventory

import (
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
)

// AddonSet is a cluster's ClusterBootstrap, and what it installs.
type AddonSet struct {
	api.ClusterBootstrap
	// Release is the one whose add-ons are installed, if that is known.
	Release release.Version
	// Packages are the installed add-ons. BadPackages could not be parsed.
	Packages    []release.Package
	BadPackages []string
}

// Addons are absent from a cluster on a legacy release, and from one that has only ClusterAddons.
var Addons = Define(Definition{
	Name: "the ClusterBootstrap", Sources: []Source{bootstrapSource}, From: Needs{RunningRelease, Releases},
}, func(v *View) AddonSet {
	bootstrap := readBootstrap(v)
	if bootstrap == nil {
		// It takes evidence to be legacy, so the gaps in that do not matter here.
		if Partial(v.inv.View(v.Cluster(), v.needs), RunningRelease).Legacy {
			v.gaps = Gaps{{Reason: LegacyRelease}}
		}
		v.expect(false, api.ClusterBootstraps)
		return AddonSet{}
	}
	a := AddonSet{ClusterBootstrap: *bootstrap, Release: addonRelease(bootstrap)}
	for _, ref := range bootstrap.RefNames() {
		if prefix, _, wildcard := strings.Cut(ref, "*"); wildcard {
			a.addWildcard(v, ref, prefix)
		} else if p, err := release.ParsePackage(ref); err == nil {
			a.Packages = append(a.Packages, p)
		} else {
			a.BadPackages = append(a.BadPackages, ref)
		}
	}
	return a
})

// AddonRelease is the one whose add-ons are installed. It is zero if that is not known, which Addons tell of.
var AddonRelease = Define(Definition{Name: "the ClusterBootstrap", Sources: []Source{bootstrapSource}}, func(v *View) release.Version {
	return addonRelease(readBootstrap(v.inv.View(v.Cluster(), nil)))
})

// AddonDetails is Addons, with the ClusterBootstrap's pause.
var AddonDetails = Revised(Addons, 2, api.ClusterBootstraps)

// addWildcard adds whichever version the cluster's release ships.
func (a *AddonSet) addWildcard(v *View, ref, prefix string) {
	version := a.Release
	if version.IsZero() {
		version = Partial(v, RunningRelease).Running
	}
	running := Partial(v, Releases).Exact(version)
	if running == nil {
		a.BadPackages = append(a.BadPackages, ref)
		return
	}
	for _, p := range running.Packages {
		if strings.HasPrefix(p.Name+"."+p.Version.String(), prefix) {
			a.Packages = append(a.Packages, p)
			return
		}
	}
}

// PackageInstalls are those that the Supervisor has for the cluster.
var PackageInstalls = objectsOf[*api.PackageInstall](Definition{
	Name: "PackageInstalls", Sources: at(ClusterNamespace, api.PackageInstalls),
})

// firstWithAddonCNI is the first minor that needs the add-on framework.
var firstWithAddonCNI = release.Minor(1, 35)

func usesFramework(c ClusterObject) bool { return c.AddonsReconciled().Status != "" }

// AddonsReconciled is the add-on framework's summary. It is absent before VKS 3.5.
func (c *ClusterObject) AddonsReconciled() api.Condition { return c.Conditions.Get("AddonsReconciled") }

var clusterAddonSource = Source{Kind: api.ClusterAddons, Added: true}

// ClusterAddons are the cluster's add-ons in the add-on framework.
var ClusterAddons = Define(Definition{Name: "ClusterAddons", Sources: []Source{clusterAddonSource}, From: Needs{Cluster}},
	func(v *View) []*api.ClusterAddon {
		// A cluster that shows no sign of the framework does not miss them.
		if c := Partial(v, Cluster); !usesFramework(c) && !c.Version.AtLeast(firstWithAddonCNI) {
			v = v.inv.View(v.Cluster(), nil)
		}
		return list[*api.ClusterAddon](v, clusterAddonSource)
	})
