package checks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

var everyCheck = Catalogue(vendordata.Builtin())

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
	// twinsDisagree is for two kinds that mirror each other, so that a dump may do with either.
	twinsDisagree bool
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
	check, err := everyCheck.Find(id)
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
				s := sc.build(generation)
				results := sc.preflight(everyCheck, snapshottest.Of(s)).Results
				if i := slices.IndexFunc(results, func(r report.Result) bool { return r.Reason == input.Undeclared }); i >= 0 {
					t.Fatalf("%s: %s", results[i].Check, results[i].Message)
				}
				got := where(results, func(r report.Result) bool { return r.Check == id })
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
				if (generation == generations[len(generations)-1] && !testing.Short()) || *randomLosses > 1 {
					sc.verifyLosses(t, check, s)
				}
			})
		}
	}
}

func (sc scene) build(generation madeup.Generation) *madeup.Supervisor {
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
	return s
}

func (sc scene) snapshot(generation madeup.Generation) *snapshot.Snapshot {
	return snapshottest.Of(sc.build(generation))
}

var shopName = types.NamespacedName{Namespace: "team-a", Name: "shop"}

// preflight runs some checks on team-a/shop and the Supervisor.
func (sc scene) preflight(catalogue Set, snap *snapshot.Snapshot) *report.Preflight {
	snap.Scope.Clusters = []string{shopName.String()}
	o := &Options{Catalogue: catalogue, Skip: sc.skip, To: release.VersionOf(sc.to), VKSVersion: release.VersionOf(sc.vksVersion)}
	if sc.admission != nil {
		o.ServerCheck, o.Admissions = true, map[types.NamespacedName]inventory.Admission{shopName: *sc.admission}
	}
	return judged(snap, o)
}

func judged(snap *snapshot.Snapshot, o *Options) *report.Preflight {
	r := &report.Preflight{}
	Preflight(r, input.NewIndex(snap, input.Options{}), o)
	r.Notes = append(r.Notes, o.Waivers.Notes()...)
	r.Conclude()
	return r
}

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
