package checks

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/collect/query"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
	"kubectl-vks/pkg/plugin/internal/source"
)

var randomLosses = flag.Int("losses", 1, "how many random sets of losses each blocked scene gets")

// loss is something that a run may go without: a kind, or all namespaces but one.
type loss struct {
	input.Resource
	onlyNamespace string
}

func (l loss) String() string {
	if l.Kind == nil {
		return fmt.Sprintf("all but namespace %s (inside: %t)", l.onlyNamespace, l.inside())
	}
	return fmt.Sprintf("%s (inside: %t)", l.Kind.Name, l.inside())
}

func (l loss) inside() bool { return l.Location == input.WorkloadCluster }

func (l loss) takes(obj *unstructured.Unstructured) bool {
	if l.Kind == nil {
		return obj.GetNamespace() != "" && obj.GetNamespace() != l.onlyNamespace
	}
	return obj.GetKind() == l.Kind.Name
}

// verifyLosses takes each of a check's kinds and each namespace away from a scene that
// it blocks, and then some at random. It must never become ready, as a login or as a dump.
func (sc scene) verifyLosses(t *testing.T, check *Check, s *madeup.Supervisor) {
	t.Helper()
	s.Furnish()
	whole := snapshottest.Of(s)
	if sc.preflight(Set{check}, snapshottest.Clone(whole)).Verdict != report.Blocked {
		return
	}
	losses, dumper := lossesOf(check, s), s.Dumper()
	seed := fnv.New64()
	_, _ = seed.Write([]byte(t.Name()))
	random := rand.New(rand.NewPCG(seed.Sum64(), 1))
	trials := slices.Collect(slices.Chunk(losses, 1))
	for range *randomLosses {
		trials = append(trials, where(losses, func(loss) bool { return random.IntN(4) == 0 }))
	}
	for _, trial := range trials {
		onlyNewer := !slices.ContainsFunc(trial, func(l loss) bool { return !l.Added })
		for medium, snap := range map[string]*snapshot.Snapshot{"login": withoutRights(whole, trial), "dump": dumpWithout(t, dumper, trial)} {
			if snap == nil || (sc.twinsDisagree && medium == "dump") {
				continue
			}
			someNewer := slices.ContainsFunc(trial, func(l loss) bool { return l.Added })
			r := sc.preflight(Set{check}, snap)
			if r.Verdict == report.Ready && (!r.Partial || !someNewer) {
				t.Errorf("a %s without %v is ready: %s", medium, trial, summarize(r.Results))
			}
			if r.Verdict == report.Incomplete && onlyNewer && len(trial) > 0 && medium == "login" {
				t.Errorf("a login with the first release's roles, without %v, is incomplete: %s", trial, texts(r.Results))
			}
		}
	}
}

func lossesOf(check *Check, s *madeup.Supervisor) []loss {
	var losses []loss
	add := func(l loss) {
		if !slices.ContainsFunc(losses, func(other loss) bool { return other.String() == l.String() }) {
			losses = append(losses, l)
		}
	}
	sources := query.NewPlan(check.Needs()).Resources()
	for _, source := range sources {
		add(loss{Resource: source})
	}
	place := input.ClusterNamespace
	for _, objects := range []*madeup.Objects{&s.Objects, s.Cluster("shop").Inside} {
		for i := 0; objects != nil && i < len(objects.Items); i++ {
			if namespace := objects.Items[i].GetNamespace(); namespace != "" {
				l := loss{input.Resource{Location: place}, namespace}
				l.Added = l.takesOnlyAdded(objects, sources)
				add(l)
			}
		}
		if place = input.WorkloadCluster; !check.ReadsWorkload() {
			break
		}
	}
	return losses
}

// takesOnlyAdded reports whether all that the check loses is newer than the first release.
func (l loss) takesOnlyAdded(objects *madeup.Objects, sources []input.Resource) bool {
	return !slices.ContainsFunc(sources, func(source input.Resource) bool {
		isTaken := func(obj *unstructured.Unstructured) bool { return obj.GetKind() == source.Kind.Name && l.takes(obj) }
		return !source.Added && slices.ContainsFunc(objects.Items, isTaken)
	})
}

// withoutRights returns nil for a login that would not find the cluster at all.
func withoutRights(whole *snapshot.Snapshot, losses []loss) *snapshot.Snapshot {
	snap := snapshottest.Clone(whole)
	for _, l := range losses {
		if slices.Contains(input.ClusterKinds, l.Kind) {
			return nil
		}
		if l.Kind != nil {
			snapshottest.Unread(snap, l.inside(), l.Kind, snapshot.Forbidden)
		}
	}
	return snap
}

// dumpWithout returns nil for a dump that is refused.
func dumpWithout(t *testing.T, dumper func(madeup.Filter) fstest.MapFS, losses []loss) *snapshot.Snapshot {
	files := dumper(func(inside bool, obj *unstructured.Unstructured) bool {
		return !slices.ContainsFunc(losses, func(l loss) bool { return l.inside() == inside && l.takes(obj) })
	})
	if slices.ContainsFunc(losses, func(l loss) bool { return l.Kind == api.DeprecatedAPIs }) {
		delete(files, "workload/team-a/shop/metrics.txt")
	}
	r := source.Request{Supervisor: true, AllNamespaces: true}
	snap, _ := source.Files{FS: files, Paths: []string{"."}, AsOf: now}.Read(t.Context(), r)
	if snap == nil || len(snap.Scope.Clusters) == 0 {
		return nil
	}
	return snap
}

// The control for verifyLosses: with nothing taken away, such a dump is ready.
func TestAFurnishedDumpIsReady(t *testing.T) {
	for _, generation := range every {
		s := scene{}.build(generation)
		s.Furnish()
		if r := (scene{}).preflight(Builtin(), dumpWithout(t, s.Dumper(), nil)); r.Verdict != report.Ready {
			t.Errorf("%s: %s", generation, texts(where(r.Results, func(r report.Result) bool { return r.Status.IsFinding() })))
		}
	}
}

func TestAnUndeclaredInputGivesNoData(t *testing.T) {
	sneaky := &Check{ID: "sneaky", Run: func(p *Pass) []Finding {
		if machines, ok := Read(p, inventory.Machines); ok || len(machines) > 0 {
			t.Error("it got the Machines")
		}
		return nil
	}}
	r := scene{}.preflight(Set{sneaky}, snapshottest.Of(scene{}.build(madeup.V1beta2)))
	if got := summarize(r.Results); got != "unknown UndeclaredInput" {
		t.Errorf("got %q", got)
	}
}

func TestAnIgnoredGapStillCounts(t *testing.T) {
	derived := input.Define(input.Definition{Name: "a count", From: needs(inventory.Machines)}, func(v *input.View) int {
		return len(input.Partial(v, inventory.Machines))
	})
	careless := &Check{ID: "careless", Reads: needs(derived), Run: func(p *Pass) []Finding {
		Get(p, derived)
		return skip("NoMachines", "There seem to be none.")
	}}
	snap := snapshottest.Of(scene{}.build(madeup.V1beta2))
	forbidden(api.Machines)(snap)
	if got := summarize(scene{}.preflight(Set{careless}, snap).Results); got != "unknown Forbidden" {
		t.Errorf("got %q", got)
	}
}
