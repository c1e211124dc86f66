package plugin

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kubectl-vks/internal/madeup"
)

type pathReport struct {
	Clusters []struct {
		Hops []struct {
			Release, Version string
			Findings         []struct{ Check, Status string }
		}
		Stop *struct{ Reason, Remedy string }
	}
}

func parse[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return v
}

func TestPath(t *testing.T) {
	incompatible := func(s *madeup.Supervisor) {
		s.Patch("*Release/v1.32*", `status: {conditions: [{type: Ready, status: "True"}, {type: Compatible, status: "False"}]}`)
	}
	for _, tc := range []struct {
		name, to string
		option   madeup.Option
		edit     func(*madeup.Supervisor)
		code     int
		want     string
	}{
		{name: "as far as it goes", want: "v1.29.5 v1.30.14 v1.31.14 v1.32.7 v1.33.13"},
		{name: "to a patch", to: "v1.31.7", want: "v1.29.5 v1.30.14 v1.31.7"},
		{name: "already there", to: "1.28"},
		{name: "round a dead end", to: "1.33", edit: func(s *madeup.Supervisor) { s.Remove("*Release/v1.32.7*") }, want: "v1.29.5 v1.30.14 v1.31.7 v1.32.3 v1.33.13"},
		{name: "only a downgrade", to: "1.30", edit: func(s *madeup.Supervisor) { s.Remove("*Release/v1.29.5*") }, code: 3, want: "PackageDowngrade"},
		{name: "a missing minor", to: "1.33", edit: func(s *madeup.Supervisor) { s.Remove("*Release/v1.30*") }, code: 3, want: "v1.29.5 NoRelease"},
		{name: "VKS too old", to: "1.33", edit: incompatible, code: 3, want: "v1.29.5 v1.30.14 v1.31.14 NotCompatible"},
		{name: "short, with no goal", edit: incompatible, want: "v1.29.5 v1.30.14 v1.31.14 NotCompatible"},
		{name: "a TanzuKubernetesCluster", to: "1.33", option: madeup.AsTKC, code: 3, want: "v1.29.5 v1.30.14 v1.31.14 v1.32.7 TanzuKubernetesClusterUnsupported"},
		{name: "already past it", to: "1.27"},
		{name: "add-ons unread", edit: func(s *madeup.Supervisor) { s.Remove("ClusterBootstrap/*") }, code: 4, want: "NotInFiles"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := madeup.New(madeup.V1beta2, exampleTime)
			s.AddCluster("team-a", "shop", "v1.28.15", slices.DeleteFunc([]madeup.Option{tc.option}, func(o madeup.Option) bool { return o == nil })...)
			if tc.edit != nil {
				tc.edit(s)
			}
			args := []string{"path", "-f", writeDump(t, s), "-o", "json"}
			if tc.to != "" {
				args = append(args, "--to", tc.to)
			}
			route := parse[pathReport](t, run(t, tc.code, args...).stdout).Clusters[0]
			var got []string
			for _, hop := range route.Hops {
				got = append(got, strings.Split(hop.Release, "+")[0])
			}
			if route.Stop != nil {
				got = append(got, route.Stop.Reason)
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestPathMarksWhereFindingsBite(t *testing.T) {
	s := madeup.New(madeup.V1beta1, exampleTime)
	s.Remove("*Release/v1.32.7*")
	for _, name := range []string{"shop", "search"} {
		c := s.AddCluster("team-a", name, "v1.28.15")
		c.AddAgents()
		c.ShareFields("manager", madeup.V1beta1)
	}
	s.AddCluster("team-b", "reports", "v1.31.14", madeup.AsTKC)
	dir := t.TempDir()
	writeSnapshot(t, s, dir)
	golden(t, "testdata/path.txt", run(t, 3, "path", "-f", dir, "--to", "1.33").stdout)

	var got []string
	for i, hop := range parse[pathReport](t, run(t, 0, "path", "shop", "-f", dir, "-o", "json").stdout).Clusters[0].Hops {
		for _, f := range hop.Findings {
			got = append(got, fmt.Sprint(i+1, " ", f.Check, " ", f.Status))
		}
	}
	// The mounts apply at the rebase that comes with 1.32.
	if want := []string{"1 pinniped-drain warning", "4 managed-fields blocker"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// randomRelease is a release in terms that owe nothing to the product's parsers.
type randomRelease struct {
	minor, patch int
	usable       bool
	// packages are versions by name. Zero means that the release lacks one.
	packages [3]int
}

func (r randomRelease) version() string {
	return fmt.Sprintf("v1.%d.%d+vmware.1-vkr.1", r.minor, r.patch)
}

func (r randomRelease) refs(key string) string {
	var refs []string
	for name, version := range r.packages {
		if version > 0 {
			refs = append(refs, fmt.Sprintf(`{%s: p%d.example.com.1.0.0+vmware.%d}`, key, name, version))
		}
	}
	return strings.Join(refs, ", ")
}

// hop returns the cluster after a move to next, and whether that move is allowed.
func (r randomRelease) hop(next randomRelease) (randomRelease, bool) {
	ok := next.usable && (next.minor == r.minor+1 || next.minor == r.minor && next.patch > r.patch)
	for name, installed := range r.packages {
		ok = ok && (next.packages[name] == 0 || next.packages[name] >= installed)
		if installed == 0 {
			next.packages[name] = 0
		}
	}
	return next, ok
}

func (r randomRelease) reaches(minor int, releases []randomRelease) bool {
	return r.minor == minor || slices.ContainsFunc(releases, func(next randomRelease) bool {
		after, ok := r.hop(next)
		return ok && after.reaches(minor, releases)
	})
}

func randomDump(at randomRelease, releases []randomRelease) string {
	var b strings.Builder
	for _, r := range releases {
		fmt.Fprintf(&b, `
---
{apiVersion: run.tanzu.vmware.com/v1alpha3, kind: TanzuKubernetesRelease, metadata: {name: %s}, spec: {bootstrapPackages: [%s]},
 status: {conditions: [{type: Ready, status: True}, {type: Compatible, status: %t}]}}`, strings.Replace(r.version(), "+", "---", 1), r.refs("name"), r.usable)
	}
	fmt.Fprintf(&b, `
---
{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: c, namespace: n}, spec: {topology: {class: x, version: %s}}}
---
{apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, metadata: {name: m, namespace: n}, spec: {clusterName: c, version: %[1]s}, status: {phase: Running}}
---
{apiVersion: run.tanzu.vmware.com/v1alpha3, kind: ClusterBootstrap, metadata: {name: c, namespace: n}, spec: {additionalPackages: [%s]}}`, at.version(), at.refs("refName"))
	return b.String()
}

func TestPathAgreesWithBruteForce(t *testing.T) {
	const first, last = 28, 32
	found := 0
	for seed := range uint64(150) {
		rnd := rand.New(rand.NewPCG(seed, 1))
		var releases []randomRelease
		for minor := first; minor <= last; minor++ {
			for patch := range 1 + rnd.IntN(4) {
				r := randomRelease{minor: minor, patch: patch, usable: rnd.IntN(10) > 0}
				for name := range r.packages {
					if name == 0 || rnd.IntN(8) > 0 {
						r.packages[name] = 2*(minor-first) + patch + 1 + rnd.IntN(4)
					}
				}
				releases = append(releases, r)
			}
		}
		at, code := releases[0], 3
		if at.reaches(last, releases) {
			found, code = found+1, 0
		}
		files := []string{"-f", "-", "--assume-complete"}
		out := runWithInput(t, randomDump(at, releases), code, append([]string{"path", "--to", fmt.Sprint("1.", last), "-o", "json"}, files...)...)
		for _, hop := range parse[pathReport](t, out.stdout).Clusters[0].Hops {
			runWithInput(t, randomDump(at, releases), 0, append([]string{"preflight", "--to", hop.Release, "--check", "target-release,package-downgrade,version-skew"}, files...)...)
			var allowed bool
			if at, allowed = at.hop(releases[slices.IndexFunc(releases, func(r randomRelease) bool { return r.version() == hop.Release })]); !allowed {
				t.Fatalf("seed %d: the hop to %s is not allowed", seed, hop.Release)
			}
		}
		if (at.minor == last) != (code == 0) {
			t.Fatalf("seed %d: the route ends at %s with exit %d", seed, at.version(), code)
		}
	}
	if found < 30 || found > 120 {
		t.Errorf("%d of 150 catalogues have a route: the test needs plenty of both kinds", found)
	}
}
