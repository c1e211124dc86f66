package checktest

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
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/collect/query"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/lists"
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
func (sc Scene) verifyLosses(t *testing.T, subject *check.Check, s *madeup.Supervisor) {
	t.Helper()
	s.Furnish()
	whole := snapshottest.Of(s)
	if sc.Preflight(check.Set{subject}, snapshottest.Clone(whole)).Verdict != report.Blocked {
		return
	}
	losses, dumper := lossesOf(subject, s), s.Dumper()
	seed := fnv.New64()
	_, _ = seed.Write([]byte(t.Name()))
	random := rand.New(rand.NewPCG(seed.Sum64(), 1))
	trials := slices.Collect(slices.Chunk(losses, 1))
	for range *randomLosses {
		trials = append(trials, lists.Filter(losses, func(loss) bool { return random.IntN(4) == 0 }))
	}
	for _, trial := range trials {
		onlyNewer := !slices.ContainsFunc(trial, func(l loss) bool { return !l.Added })
		for medium, snap := range map[string]*snapshot.Snapshot{"login": withoutRights(whole, trial), "dump": DumpWithout(t, dumper, trial)} {
			if snap == nil || (sc.TwinsDisagree && medium == "dump") {
				continue
			}
			someNewer := slices.ContainsFunc(trial, func(l loss) bool { return l.Added })
			r := sc.Preflight(check.Set{subject}, snap)
			if r.Verdict == report.Ready && (!r.Partial || !someNewer) {
				t.Errorf("a %s without %v is ready: %s", medium, trial, Summarize(r.Results))
			}
			if r.Verdict == report.Incomplete && onlyNewer && len(trial) > 0 && medium == "login" {
				t.Errorf("a login with the first release's roles, without %v, is incomplete: %s", trial, Texts(r.Results))
			}
		}
	}
}

func lossesOf(subject *check.Check, s *madeup.Supervisor) []loss {
	var losses []loss
	add := func(l loss) {
		if !slices.ContainsFunc(losses, func(other loss) bool { return other.String() == l.String() }) {
			losses = append(losses, l)
		}
	}
	sources := query.NewPlan(subject.Needs()).Resources()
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
		if place = input.WorkloadCluster; !subject.ReadsWorkload() {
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

// DumpWithout returns nil for a dump that is refused.
func DumpWithout(t *testing.T, dumper func(madeup.Filter) fstest.MapFS, losses []loss) *snapshot.Snapshot {
	files := dumper(func(inside bool, obj *unstructured.Unstructured) bool {
		return !slices.ContainsFunc(losses, func(l loss) bool { return l.inside() == inside && l.takes(obj) })
	})
	if slices.ContainsFunc(losses, func(l loss) bool { return l.Kind == api.DeprecatedAPIs }) {
		delete(files, "workload/team-a/shop/metrics.txt")
	}
	r := source.Request{Supervisor: true, AllNamespaces: true}
	snap, _ := source.Files{FS: files, Paths: []string{"."}, AsOf: Now}.Read(t.Context(), r)
	if snap == nil || len(snap.Scope.Clusters) == 0 {
		return nil
	}
	return snap
}
