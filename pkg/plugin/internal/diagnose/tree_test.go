package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
)

func TestTree(t *testing.T) {
	begun := func(age string) func(*madeup.Cluster) { return func(c *madeup.Cluster) { c.Begin("v1.33.1", age) } }
	draining := func(age string) func(*madeup.Cluster) {
		return func(c *madeup.Cluster) {
			c.Begin("v1.33.1", "28m")
			c.Drain("np-1", age, "* Pod web/a: cannot evict pod")
		}
	}
	pod := api.Ref{Kind: "Pod", Namespace: "web", Name: "a"}
	pool := api.Ref{Kind: "MachineDeployment", Namespace: "team-a", Name: "shop-np"}
	for name, tc := range map[string]struct {
		edit func(*madeup.Cluster)
		// waits has each node that has a Wait, with the kinds of its chain. A stuck one ends in an exclamation mark.
		waits                       string
		stalledOnPod, stalledOnPool bool
	}{
		"idle":         {edit: func(*madeup.Cluster) {}},
		"just begun":   {edit: begun("20m")},
		"no progress":  {edit: begun("1h"), waits: "NoProgress MachineDeployment Cluster!", stalledOnPool: true},
		"a new drain":  {edit: draining("1m"), waits: "DrainStuck Machine Pod"},
		"a long drain": {edit: draining("16m"), waits: "DrainStuck Machine Pod!", stalledOnPod: true},
		"a paused pool": {waits: "NoProgress MachineDeployment Cluster!", edit: func(c *madeup.Cluster) {
			c.Begin("v1.33.1", "1h")
			c.Supervisor.Patch("MachineDeployment/*", `spec: {paused: true}`)
		}},
		"a VM without power": {
			edit:  func(c *madeup.Cluster) { c.StallOnPowerOn("v1.33.1") },
			waits: "WaitingForVM Machine VSphereMachine VirtualMachine!, NoProgress MachineDeployment Cluster!",
		},
	} {
		for _, generation := range []madeup.Generation{madeup.V1beta1, madeup.V1beta2} {
			s := madeup.New(generation, time.Date(2026, 3, 10, 14, 40, 0, 0, time.UTC))
			tc.edit(s.AddCluster("team-a", "shop", "v1.32.3"))
			shop := types.NamespacedName{Namespace: "team-a", Name: "shop"}
			tree, complete := input.Read(input.NewIndex(snapshottest.Of(s), input.Options{}).View(shop, input.Needs{CurrentTree}), CurrentTree)
			if !complete || (tree.Root == nil) != (name == "idle") {
				t.Errorf("%s, %s: complete is %t, and the root is %v", name, generation, complete, tree.Root)
			}
			if got := waitsOf(tree); got != tc.waits {
				t.Errorf("%s, %s: got %q, want %q", name, generation, got, tc.waits)
			}
			onPod, onPool := tree.StalledOn(Drain, []api.Ref{pod}), tree.StalledOn(AnyStage, []api.Ref{pool})
			if onPod != tc.stalledOnPod || onPool != tc.stalledOnPool {
				t.Errorf("%s, %s: stalled on the pod: %t, on the pool: %t", name, generation, onPod, onPool)
			}
		}
	}
}

func waitsOf(tree Tree) string {
	var waits []string
	tree.walk(func(path []*Node) {
		n := path[len(path)-1]
		if n.Wait == nil {
			return
		}
		words := []string{n.Wait.Reason}
		for _, step := range n.Chain() {
			words = append(words, step.Object.Kind)
		}
		text := strings.Join(slices.Compact(words), " ")
		if n.Wait.Stuck {
			text += "!"
		}
		waits = append(waits, text)
	})
	return strings.Join(waits, ", ")
}
