package release

import (
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/plain"
)

// Release is a TanzuKubernetesRelease or a KubernetesRelease.
type Release struct {
	// APIVersion, Kind and Name identify the object that it was read from.
	APIVersion, Kind, Name string

	Version Version
	// Kubernetes is what admission stores in spec.topology.version.
	Kubernetes Version
	Packages   []Package
	// BadPackages holds the references that could not be parsed, by package name.
	BadPackages map[string]string
	OSImages    []string
	// Legacy releases were built for vSphere 7, and have no packages.
	Legacy bool
	// Unusable says why the Supervisor will not use the release, if it will not.
	Unusable *Obstacle
}

// Obstacle is why a cluster cannot move to a release.
type Obstacle struct {
	Reason string
	// Detail completes a sentence that starts with the release's version.
	Detail string
}

// The reasons of an Obstacle.
const (
	Lower          = "LowerVersion"
	SkipsMinor     = "SkipsMinor"
	NotCompatible  = "NotCompatible"
	NotReady       = "NotReady"
	Deactivated    = "Deactivated"
	NeedsCluster   = "TanzuKubernetesClusterUnsupported"
	LegacyTarget   = "LegacyRelease"
	LowersPackages = "PackageDowngrade"
)

// firstWithoutTKC is the first minor that a TanzuKubernetesCluster cannot run.
var firstWithoutTKC = Minor(1, 33)

// Position is where a cluster stands before a hop.
type Position struct {
	Version  Version
	Packages []Package
	// TKC is true for a TanzuKubernetesCluster.
	TKC bool
	// Packaged is true once the cluster runs a release that is not legacy.
	Packaged bool
}

// Refusal returns why the Supervisor would not accept r as the next release, or nil.
func (p Position) Refusal(r *Release) *Obstacle {
	if o := p.RefusalOfVersion(r.Version); o != nil {
		return o
	}
	return r.Unusable
}

// RefusalOfVersion is the part of Refusal that a version alone decides.
func (p Position) RefusalOfVersion(v Version) *Obstacle {
	switch {
	case !v.Agrees(p.Version) && v.Compare(p.Version) < 0:
		return &Obstacle{Lower, "is lower than " + p.Version.String()}
	case v.MinorsAbove(p.Version) > 1:
		return &Obstacle{SkipsMinor, fmt.Sprintf("skips %s", Minor(p.Version.Major, p.Version.Minor+1))}
	case p.TKC && v.AtLeast(firstWithoutTKC):
		return &Obstacle{NeedsCluster, "cannot run on a TanzuKubernetesCluster"}
	}
	return nil
}

// Obstacle returns why the hop to r is not safe, or nil.
func (p Position) Obstacle(r *Release) *Obstacle {
	if o := p.Refusal(r); o != nil {
		return o
	}
	if r.Legacy && p.Packaged {
		return &Obstacle{LegacyTarget, "is a legacy release, without the packages that the cluster runs"}
	}
	if changes, _ := r.Downgrades(p.Packages); len(changes) > 0 {
		names := make([]string, len(changes))
		for i, c := range changes {
			names[i] = c.From.ShortName()
		}
		return &Obstacle{LowersPackages, "would downgrade " + plain.List(names)}
	}
	return nil
}

// After returns where the cluster stands once it runs r.
func (p Position) After(r *Release) Position {
	next := Position{Version: r.Version, TKC: p.TKC, Packaged: !r.Legacy && len(r.Packages) > 0}
	if !p.Packaged && len(p.Packages) == 0 {
		// Which packages a legacy cluster will get is not known, so assume all.
		next.Packages = r.Packages
		return next
	}
	for _, have := range p.Packages {
		if shipped, ok := r.Package(have.Name); ok {
			next.Packages = append(next.Packages, shipped)
		}
	}
	return next
}

// Catalog is a Supervisor's releases, newest first.
type Catalog []*Release

// NewCatalog sorts releases. Of two objects for one version it keeps the one
// that is unusable, else the first.
func NewCatalog(releases []*Release) Catalog {
	sorted := slices.Clone(releases)
	slices.SortStableFunc(sorted, func(a, b *Release) int { return b.Version.Compare(a.Version) })
	var c Catalog
	for _, r := range sorted {
		last := len(c) - 1
		switch {
		case last < 0 || c[last].Version != r.Version:
			c = append(c, r)
		case c[last].Unusable == nil && r.Unusable != nil:
			c[last] = r
		}
	}
	return c
}

// Exact returns the release of exactly that version, or nil.
func (c Catalog) Exact(v Version) *Release {
	return c.first(func(r *Release) bool { return r.Version == v })
}

// Resolve returns the release that v names: itself, or the newest usable one
// with that prefix, or else the newest, so that its fault shows.
func (c Catalog) Resolve(v Version, from Position) *Release {
	usable := func(r *Release) bool { return v.Covers(r.Version) && r.Unusable == nil }
	for _, match := range []func(*Release) bool{
		func(r *Release) bool { return r.Version == v },
		func(r *Release) bool { return usable(r) && (!r.Legacy || !from.Packaged) },
		usable,
		func(r *Release) bool { return v.Covers(r.Version) },
	} {
		if r := c.first(match); r != nil {
			return r
		}
	}
	return nil
}

// Safe returns the releases that are one safe hop away, newest first.
func (c Catalog) Safe(from Position) Catalog {
	var safe Catalog
	for _, r := range c {
		if d := r.Version.MinorsAbove(from.Version); d < 0 || d > 1 || from.Version.Covers(r.Version) {
			continue
		}
		if from.Obstacle(r) == nil {
			safe = append(safe, r)
		}
	}
	return safe
}

// Next returns the default target: the newest safe release of the next minor,
// else that minor's newest, else the newest safe patch, else nil.
func (c Catalog) Next(from Position) *Release {
	nextMinor := func(r *Release) bool { return r.Version.MinorsAbove(from.Version) == 1 }
	safe := c.Safe(from)
	if r := safe.first(nextMinor); r != nil {
		return r
	}
	if r := c.first(nextMinor); r != nil {
		return r
	}
	return safe.first(func(*Release) bool { return true })
}

func (c Catalog) first(match func(*Release) bool) *Release {
	if i := slices.IndexFunc(c, match); i >= 0 {
		return c[i]
	}
	return nil
}
