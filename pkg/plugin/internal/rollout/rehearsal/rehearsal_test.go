package rehearsal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
)

const seeds = 25

// randomCluster has apps that fit where they are, each under a budget with one pod to spare.
func randomCluster(seed uint64) (*madeup.Cluster, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 0))
	workers := 2 + random.IntN(5)
	c := madeup.New(madeup.V1beta2, time.Now()).AddCluster("team-a", "shop", "v1.32.3", madeup.Sized(1, workers))
	for i := range 1 + random.IntN(4) {
		app := madeup.App{Name: fmt.Sprint("app-", i), Container: fmt.Sprintf("resources: {requests: {cpu: %dm}}", 100+random.IntN(400))}
		for _, worker := range random.Perm(workers)[:2+random.IntN(workers-1)] {
			app.On = append(app.On, fmt.Sprint("np-", worker+1))
		}
		if app.MinAvailable = len(app.On) - 1; random.IntN(2) == 0 {
			app.Spec = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
				"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: " + app.Name + "}}}]}}"
		}
		c.AddApp(app)
	}
	return c, random
}

func rehearse(t *testing.T, c *madeup.Cluster) Outcome {
	v := input.NewIndex(snapshottest.Of(c.Supervisor), input.Options{}).View(types.NamespacedName{Namespace: "team-a", Name: "shop"}, slices.Concat(Requires, Reads))
	outcome := Rehearse(v, release.VersionOf("1.33"))
	if len(v.Gaps()) > 0 {
		t.Fatalf("gap: %+v", v.Gaps()[0])
	}
	return outcome
}

// A surge node that is like the drained one can take all of its pods.
func TestLikeForLikeNeverStalls(t *testing.T) {
	for seed := range uint64(seeds) {
		c, _ := randomCluster(seed)
		if got := rehearse(t, c); len(got.Stalls)+len(got.Losses) > 0 {
			t.Errorf("seed %d: %+v", seed, got)
		}
	}
}

// A budget with one pod to spare survives the loss of one, if that goes last, and never of two.
func TestLostPodsAgainstTheBudget(t *testing.T) {
	for seed := range uint64(seeds) {
		c, random := randomCluster(seed)
		lost := 1 + random.IntN(2)
		c.LabelNodes("shop-np-*", "kubectl-label", "disk", "ssd")
		c.Inside.Patch(fmt.Sprintf("Pod/app-0-[1-%d]", lost), `spec: {nodeSelector: {disk: ssd}}`)
		got, want := rehearse(t, c), map[int]Doubt{1: Order, 2: NoDoubt}[lost]
		if len(got.Stalls) != 1 || got.Stalls[0].Budget.Name != "app-0" || got.Stalls[0].Doubt != want || got.Stalls[0].Absent[0].Cause != LostLabel {
			t.Fatalf("seed %d, %d lost: %+v", seed, lost, got)
		}
		if again := rehearse(t, c); again.Stalls[0].Held.Name != got.Stalls[0].Held.Name {
			t.Errorf("seed %d: a second run tells another story", seed)
		}
	}
}
