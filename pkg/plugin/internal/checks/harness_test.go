package checks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

var now = time.Date(2026, 3, 10, 14, 40, 0, 0, time.UTC)

var (
	modern   = []madeup.Generation{madeup.V1beta1, madeup.V1beta2}
	vSphere7 = []madeup.Generation{madeup.V1alpha3}
	every    = slices.Concat(vSphere7, modern)
)

// scene is one case of a check: a healthy, made-up Supervisor with the cluster
// team-a/shop, and what is done to it.
type scene struct {
	name string
	// generations are the modern ones, unless set.
	generations []madeup.Generation
	// release is v1.32.3 unless set, and v1.22.9 on vSphere 7.
	release string
	options []madeup.Option
	edit    edit

	to, vksVersion string
	admission      *inventory.Admission

	// want lists the check's results, worst first, such as "blocker DrainStuck
	// transient, warning AgentNotCovered". A pass is "pass".
	want string
	// says must all appear in the results' messages, remedies or commands.
	says []string
	// omits must not appear there.
	omits []string
	// skip is --skip.
	skip []string
}

// edit is what is done to a scene.
type edit = func(s *madeup.Supervisor, c *madeup.Cluster)

func all(edits ...edit) edit {
	return func(s *madeup.Supervisor, c *madeup.Cluster) {
		for _, e := range edits {
			e(s, c)
		}
	}
}

// verify runs a check over scenes. Beyond what each wants, it holds every check
// to what all must do: give evidence and a next step, read only what it declares,
// and never pass on something unread.
func verify(t *testing.T, id string, scenes []scene) {
	t.Helper()
	t.Parallel()
	check, err := Find(id)
	if err != nil {
		t.Fatal(err)
	}
	for _, sc := range scenes {
		generations := sc.generations
		if generations == nil {
			generations = modern
		}
		for _, generation := range generations {
			t.Run(sc.name+"/"+string(generation), func(t *testing.T) {
				t.Parallel()
				load := sc.dump(t, generation)
				got := sc.judge(check, catalogue.Where(func(c *Check) bool { return !slices.Contains(sc.skip, c.ID) }), load())
				if summary := summarize(got); summary != sc.want {
					t.Fatalf("got %q, want %q\n%s", summary, sc.want, texts(got))
				}
				for _, phrase := range sc.says {
					if !strings.Contains(texts(got), phrase) {
						t.Errorf("no result says %q:\n%s", phrase, texts(got))
					}
				}
				for _, phrase := range sc.omits {
					if strings.Contains(texts(got), phrase) {
						t.Errorf("a result says %q:\n%s", phrase, texts(got))
					}
				}
				for _, r := range got {
					if strings.Contains(r.Command, " delete ") || strings.Contains(texts(got), "%!") {
						t.Errorf("a command deletes, or a text is garbled: %+v", r)
					}
					if (r.Status == blocker || r.Status == warning) && (len(r.Objects) == 0 || r.Remedy == "" || r.Command == "") {
						t.Errorf("a finding lacks objects, a remedy or a command: %+v", r)
					}
				}
				sc.verifyInputs(t, check, load)
			})
		}
	}
}

func (sc scene) dump(t *testing.T, generation madeup.Generation) (load func() *snapshot.Snapshot) {
	s := madeup.New(generation, now)
	s.AddService()
	version := sc.release
	if version == "" {
		version = map[bool]string{true: "v1.22.9", false: "v1.32.3"}[s.Legacy()]
	}
	c := s.AddCluster("team-a", "shop", version, sc.options...)
	if sc.edit != nil {
		sc.edit(s, c)
	}
	dir := t.TempDir()
	if err := s.WriteDump(dir); err != nil {
		t.Fatal(err)
	}
	snap, err := snapshot.Files{Paths: []string{dir}, AssumeComplete: true}.Load(now)
	if err != nil {
		t.Fatal(err)
	}
	// With a scope, it is judged as a live run is.
	snap.Scope = &snapshot.Scope{}
	return func() *snapshot.Snapshot {
		own := &snapshot.Snapshot{Origin: snap.Origin, Supervisor: copyOf(snap.Supervisor), Workloads: map[types.NamespacedName]*snapshot.Workload{}}
		for name, w := range snap.Workloads {
			own.Workloads[name] = &snapshot.Workload{Set: copyOf(w.Set)}
		}
		return own
	}
}

// copyOf shares the objects, but not the lists of them.
func copyOf(original *snapshot.Set) *snapshot.Set {
	own := snapshot.NewSet()
	own.Merge(original)
	own.OwnershipHidden = original.OwnershipHidden
	return own
}

// judge runs some checks, and returns the results of one for team-a/shop or the Supervisor.
func (sc scene) judge(check *Check, run Set, snap *snapshot.Snapshot) []report.Result {
	inv := inventory.New(snap)
	shop := inv.Clusters[slices.IndexFunc(inv.Clusters, func(c *inventory.Cluster) bool { return c.String() == "team-a/shop" })]
	o := &Options{Checks: run, To: release.VersionOf(sc.to), VKSVersion: release.VersionOf(sc.vksVersion)}
	if sc.admission != nil {
		o.ServerCheck, o.Admissions = true, map[types.NamespacedName]inventory.Admission{shop.NamespacedName: *sc.admission}
	}
	r := Preflight(inv, inventory.Scope{Clusters: []*inventory.Cluster{shop}, Supervisor: true}, o, "test")
	return slices.DeleteFunc(r.Results, func(r report.Result) bool { return r.Check != check.ID })
}

func (sc scene) verifyInputs(t *testing.T, check *Check, load func() *snapshot.Snapshot) {
	t.Helper()
	alone := sc.judge(check, Set{check}, load())

	// Every run reads the clusters themselves.
	declared := append(check.Inputs(), inventory.DesiredRelease)
	snap := load()
	for _, inside := range []bool{false, true} {
		for _, kind := range api.Kinds() {
			if !slices.ContainsFunc(declared, func(in *inventory.Input) bool {
				return (in.Source == inventory.InsideCluster) == inside && slices.Contains(in.Kinds, kind)
			}) {
				forbid(snap, inside, kind)
			}
		}
	}
	if diff := cmp.Diff(alone, sc.judge(check, Set{check}, snap)); diff != "" {
		t.Errorf("the check depends on an input that it does not declare:\n%s", diff)
	}

	if verdictOf(alone) != report.Blocked && alone[0].Status != report.Pass {
		return
	}
	for _, in := range declared[:len(declared)-1] {
		always := slices.Contains(check.Required, in) || slices.Contains(check.Optional, in)
		if !always && verdictOf(alone) != report.Blocked || in == inventory.DesiredRelease || in == inventory.ClusterObject || in == inventory.Fleet {
			continue
		}
		snap := load()
		for _, kind := range in.Kinds {
			if !forbid(snap, in.Source == inventory.InsideCluster, kind) {
				snap = nil
				break
			}
		}
		if snap == nil {
			continue
		}
		// A default target can change with what is read, and the finding with it.
		if got := sc.judge(check, Set{check}, snap); verdictOf(got) == report.Ready && (always || check.Target == IgnoresTarget) {
			t.Errorf("with %s unread it is %q", in.Name, summarize(got))
		}
	}
}

// forbid makes a kind unread, and reports whether it was read before.
func forbid(snap *snapshot.Snapshot, inside bool, kind *api.Kind) (wasRead bool) {
	sets := []*snapshot.Set{snap.Supervisor}
	if inside {
		sets = nil
		for _, w := range snap.Workloads {
			sets = append(sets, w.Set)
		}
	}
	for _, set := range sets {
		set.Keep(func(k *api.Kind, _ api.Object) bool { return k != kind })
		for i, r := range set.Readings {
			if r.Kind == kind.Name && r.State == snapshot.Read {
				set.Readings[i].State, wasRead = snapshot.Forbidden, true
			}
		}
	}
	return wasRead
}

func verdictOf(results []report.Result) report.Verdict { return results[0].Verdict() }

func summarize(results []report.Result) string {
	var parts []string
	for _, r := range results {
		switch {
		case r.Status == report.Pass:
			parts = append(parts, "pass")
		case r.Transient:
			parts = append(parts, fmt.Sprintf("%s %s transient", r.Status, r.Reason))
		default:
			parts = append(parts, fmt.Sprintf("%s %s", r.Status, r.Reason))
		}
	}
	return strings.Join(parts, ", ")
}

func texts(results []report.Result) string {
	var b strings.Builder
	for _, r := range results {
		fmt.Fprintf(&b, "%s\n%s\n%s\n", r.Message, r.Remedy, r.Command)
	}
	return b.String()
}
