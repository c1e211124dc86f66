package inventory

import (
	"cmp"
	"slices"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
)

// ReleaseState is which release a cluster is on, and which it is going to.
type ReleaseState struct {
	// Desired is the release that the cluster is meant to run. Running is the one
	// that it comes from, which is the same unless it is Upgrading.
	Desired, Running release.Version
	Upgrading        bool
	// Legacy is true if the cluster runs a release that has no packages.
	Legacy bool
}

var bootstrapSource = Source{Kind: api.ClusterBootstraps}

// RunningRelease is where the cluster stands.
var RunningRelease = Define(Definition{
	Name: "the running release", Sources: []Source{bootstrapSource}, From: Needs{Spec, Machines, Releases},
}, func(v *View) ReleaseState {
	spec, machines, releases := Partial(v, Spec), Partial(v, Machines), Partial(v, Releases)
	own := v.inv.View(v.Cluster(), nil)
	bootstrap := readBootstrap(own)
	s := locate(spec, machines, bootstrap, releases)

	running := releases.Exact(s.Running)
	unread := own.gaps.First(Unknown)
	if bootstrap == nil && running != nil {
		// At an old API version no release lists packages, so that counts only if there is surely no ClusterBootstrap.
		s.Legacy = running.Legacy || (len(running.Packages) == 0 && unread == nil && !leftBootstrap(own))
	}
	if unread != nil && !s.Legacy {
		v.note(unread)
	}
	return s
})

func locate(spec ClusterSpec, machines MachineList, bootstrap *api.ClusterBootstrap, releases release.Catalog) ReleaseState {
	addons := addonRelease(bootstrap)
	// A Kubernetes version alone fits several releases: prefer one that the
	// cluster's own objects name.
	complete := func(v release.Version) release.Version {
		for _, named := range []release.Version{spec.Cluster.LabelledRelease(), addons} {
			if v.Covers(named) {
				return named
			}
		}
		if r := releases.Resolve(v, release.Position{Packaged: bootstrap != nil}); r != nil {
			return r.Version
		}
		return v
	}
	s := ReleaseState{Desired: complete(spec.Version)}
	s.Running = s.Desired
	if !addons.IsZero() && !addons.Agrees(s.Desired) {
		s.Running, s.Upgrading = addons, true
	}
	for _, m := range machines.Lagging(s.Desired) {
		s.Upgrading = true
		if !m.Version.Agrees(s.Running) && m.Version.Compare(s.Running) < 0 {
			s.Running = complete(m.Version)
		}
	}
	s.Upgrading = !s.Desired.IsZero() && (s.Upgrading || spec.Cluster.PausedByUpgrade())
	return s
}

// readBootstrap returns nil, with the gap AddonFramework, for a cluster that has no use for one. One may linger there.
func readBootstrap(v *View) *api.ClusterBootstrap {
	own := v.inv.View(v.Cluster(), nil)
	bootstrap := first(list[*api.ClusterBootstrap](own, bootstrapSource))
	spec := readSpec(v.inv.View(v.Cluster(), nil))
	left := spec.Version.AtLeast(release.FirstWithoutBootstrap) && !addonRelease(bootstrap).AtLeast(release.FirstWithoutBootstrap)
	// It is not certain with which version the last add-on leaves.
	wentEarly := bootstrap == nil && own.gaps.First(Unknown) == nil &&
		spec.Version.AtLeast(firstWithAddonCNI) && usesFramework(spec.Cluster)
	if left || wentEarly {
		v.note(&Gap{Reason: AddonFramework})
		return nil
	}
	for _, g := range own.gaps {
		v.note(g)
	}
	return bootstrap
}

func leftBootstrap(v *View) bool {
	return slices.ContainsFunc(v.gaps, func(g *Gap) bool { return g.Reason == AddonFramework })
}

func addonRelease(bootstrap *api.ClusterBootstrap) release.Version {
	if bootstrap == nil {
		return release.Version{}
	}
	return release.VersionOf(bootstrap.Status.ResolvedTKR)
}

// Position is where the cluster stands for its next hop. Like admission, it starts from the desired release.
var Position = Define(Definition{Name: "the installed packages", From: Needs{Spec, RunningRelease, Addons, ReleaseNeeds}},
	func(v *View) release.Position {
		packages, desired := Partial(v, Addons).Packages, Partial(v, RunningRelease).Desired
		return release.Position{
			Version: desired, Packages: packages, TKC: Partial(v, Spec).TKC, Needs: Partial(v, ReleaseNeeds),
			Packaged: len(packages) > 0 || desired.AtLeast(release.FirstWithoutBootstrap),
		}
	})

// Target is the release that a cluster is judged against.
type Target struct {
	// Version is zero if there is no upgrade to make.
	Version release.Version
	// Release is nil if the Supervisor has none of that version.
	Release *release.Release
}

// TargetNeeds are the inputs of ChooseTarget.
var TargetNeeds = Needs{Spec, Releases, RunningRelease, Position, ReleaseNeeds}

// ChooseTarget resolves --to for a cluster, or chooses the default if to is zero.
// It returns false if too little was read even for a guess.
func ChooseTarget(v *View, to release.Version) (Target, bool) {
	for _, need := range TargetNeeds {
		if gap := v.undeclared(need.definition()); gap != nil {
			v.note(gap)
			return Target{}, false
		}
	}
	chosen, done := v.subject.targets[to]
	if !done {
		own := v.inv.View(v.Cluster(), TargetNeeds)
		chosen.Target, chosen.known = chooseTarget(own, to)
		chosen.gaps = own.gaps
		v.subject.targets[to] = chosen
	}
	for _, g := range chosen.gaps {
		// What a cluster is known to lack does not make the choice uncertain.
		if g.Reason != NotFound {
			v.note(g)
		}
	}
	return chosen.Target, chosen.known
}

type chosenTarget struct {
	Target
	known bool
	gaps  Gaps
}

func chooseTarget(v *View, to release.Version) (Target, bool) {
	spec, ok := Read(v, Spec)
	if !ok {
		return Target{}, false
	}
	releases, haveReleases := Read(v, Releases)
	if p := spec.Proposal; p != nil {
		to = cmp.Or(p.Version, spec.Version)
	}
	// The usual --to needs nothing more, so a dump may lack the rest.
	if !to.IsZero() && !to.Agrees(spec.Version) {
		needs := Partial(v, ReleaseNeeds)
		r := releases.Resolve(to, release.Position{Needs: needs})
		if r == releases.Resolve(to, release.Position{Needs: needs, Packaged: true}) {
			return targetOr(r, to), true
		}
	}
	switch state := Partial(v, RunningRelease); {
	case state.Upgrading && (to.IsZero() || to.Covers(state.Desired)):
		return Target{state.Desired, releases.Exact(state.Desired)}, true
	case !to.IsZero():
		return targetOr(releases.Resolve(to, Partial(v, Position)), to), true
	}
	return targetOr(releases.Next(Partial(v, Position)), to), haveReleases
}

func targetOr(r *release.Release, version release.Version) Target {
	if r == nil {
		return Target{Version: version}
	}
	return Target{r.Version, r}
}
