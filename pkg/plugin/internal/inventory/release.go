package inventory

import (
	"cmp"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

func catalog(set *snapshot.Set) release.Catalog {
	var releases []*release.Release
	for _, obj := range snapshot.Objects[*api.Release](set, api.KubernetesReleases, api.TanzuReleases) {
		// A release with no version cannot be a target, so it is no loss.
		if r := newRelease(obj); !r.Version.IsZero() {
			releases = append(releases, r)
		}
	}
	return release.NewCatalog(releases)
}

func newRelease(obj *api.Release) *release.Release {
	r := &release.Release{
		APIVersion: obj.APIVersion, Kind: obj.Kind, Name: obj.Name,
		Version:    cmp.Or(release.VersionOf(obj.Spec.Version), release.VersionOf(obj.Name)),
		Kubernetes: release.VersionOf(cmp.Or(obj.Spec.Kubernetes.Version, obj.Spec.KubernetesVersion)),
		Legacy:     obj.HasLabel(api.LegacyLabel),
		Unusable:   unusable(obj),
	}
	r.Kubernetes = cmp.Or(r.Kubernetes, r.Version)
	for _, ref := range obj.Spec.BootstrapPackages {
		p, err := release.ParsePackage(ref.Name)
		if err == nil {
			r.Packages = append(r.Packages, p)
			continue
		}
		if r.BadPackages == nil {
			r.BadPackages = map[string]string{}
		}
		r.BadPackages[p.Name] = ref.Name
	}
	for _, image := range obj.Spec.OSImages {
		r.OSImages = append(r.OSImages, image.Name)
	}
	return r
}

func unusable(obj *api.Release) *release.Obstacle {
	flagged := func(flag string) bool { return obj.HasLabel(flag) || obj.HasLabel("run.tanzu.vmware.com/"+flag) }
	because := func(c api.Condition) string {
		if c.Status == api.False && c.Message != "" {
			return " (" + c.Message.Quoted() + ")"
		}
		return ""
	}
	compatible, ready := obj.Status.Conditions.Get("Compatible"), obj.Status.Conditions.Get("Ready")
	switch {
	case flagged("deactivated"):
		return &release.Obstacle{Reason: release.Deactivated, Detail: "is deactivated"}
	case compatible.Status != api.True || flagged("incompatible"):
		return &release.Obstacle{Reason: release.NotCompatible, Detail: "is not compatible with this Supervisor" + because(compatible)}
	case ready.Status != api.True || flagged("invalid"):
		return &release.Obstacle{Reason: release.NotReady, Detail: "is not ready" + because(ready)}
	}
	return nil
}

// ReleaseRef names a release's object.
func ReleaseRef(r *release.Release) api.Ref {
	return api.Ref{APIVersion: r.APIVersion, Kind: r.Kind, Name: r.Name}
}

// LabelledRelease is the release that the Cluster's label names.
func (c *Cluster) LabelledRelease() release.Version {
	return release.VersionOf(c.Header.Labels[api.ReleaseLabel])
}

// AddonRelease is the release whose add-ons are installed, if that is known.
func (c *Cluster) AddonRelease() release.Version {
	if c.Bootstrap == nil {
		return release.Version{}
	}
	return release.VersionOf(c.Bootstrap.Status.ResolvedTKR)
}

// locate works out which release the cluster is on, and which it is going to.
func (c *Cluster) locate(releases release.Catalog) {
	// A Kubernetes version alone fits several releases: prefer one that the
	// cluster's own objects name.
	complete := func(v release.Version) release.Version {
		for _, named := range []release.Version{c.LabelledRelease(), c.AddonRelease()} {
			if v.Covers(named) {
				return named
			}
		}
		if r := releases.Resolve(v, release.Position{Packaged: c.Bootstrap != nil}); r != nil {
			return r.Version
		}
		return v
	}
	c.Desired = complete(cmp.Or(c.tkcVersion, c.topologyVersion, c.LabelledRelease()))
	c.Running = c.Desired
	if addons := c.AddonRelease(); !addons.IsZero() && !addons.Agrees(c.Desired) {
		c.Running, c.Upgrading = addons, true
	}
	for _, m := range c.Lagging() {
		c.Upgrading = true
		if !m.Version.Agrees(c.Running) && m.Version.Compare(c.Running) < 0 {
			c.Running = complete(m.Version)
		}
	}
	c.Upgrading = !c.Desired.IsZero() && (c.Upgrading || c.Paused && c.Header.HasAnnotation(api.UpgradePauseAnnotation))

	running := releases.Exact(cmp.Or(c.AddonRelease(), c.Running))
	c.Legacy = c.Bootstrap == nil && running != nil && (running.Legacy || len(running.Packages) == 0)
	if c.Bootstrap != nil {
		for _, ref := range c.Bootstrap.RefNames() {
			c.addPackage(ref, running)
		}
	}
}

func (c *Cluster) addPackage(ref string, running *release.Release) {
	prefix, _, wildcard := strings.Cut(ref, "*")
	if !wildcard {
		if p, err := release.ParsePackage(ref); err == nil {
			c.Packages = append(c.Packages, p)
		} else {
			c.BadPackages = append(c.BadPackages, ref)
		}
		return
	}
	// A wildcard means whichever version the cluster's release ships.
	if running == nil {
		c.BadPackages = append(c.BadPackages, ref)
		return
	}
	for _, p := range running.Packages {
		if strings.HasPrefix(p.Name+"."+p.Version.String(), prefix) {
			c.Packages = append(c.Packages, p)
			return
		}
	}
}

// Position is where the cluster stands for its next hop. Like admission, it
// starts from the desired release.
func (c *Cluster) Position() release.Position {
	return release.Position{Version: c.Desired, Packages: c.Packages, TKC: c.TKC, Packaged: len(c.Packages) > 0}
}

// RunningPosition is where the cluster stood before the upgrade under way.
func (c *Cluster) RunningPosition() release.Position {
	p := c.Position()
	p.Version = c.Running
	return p
}

// Target is the release that a cluster is judged against.
type Target struct {
	// Version is zero if there is no upgrade to make.
	Version release.Version
	// Release is nil if the Supervisor has none of that version.
	Release *release.Release
}

// TargetOf returns a release as a Target.
func TargetOf(r *release.Release) Target {
	if r == nil {
		return Target{}
	}
	return Target{r.Version, r}
}

// Target resolves --to for a cluster, or chooses the default if to is zero.
func (inv *Inventory) Target(c *Cluster, to release.Version) Target {
	switch {
	case c.Upgrading && (to.IsZero() || to.Covers(c.Desired)):
		return Target{c.Desired, inv.Releases.Exact(c.Desired)}
	case !to.IsZero():
		if r := inv.Releases.Resolve(to, c.Position()); r != nil {
			return TargetOf(r)
		}
		return Target{Version: to}
	case c.Desired.IsZero():
		return Target{}
	}
	return TargetOf(inv.Releases.Next(c.Position()))
}
