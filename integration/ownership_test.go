package integration

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubectl-vks/integration/scene"
	"kubectl-vks/integration/testbed"
)

func TestBrokenOwnership(t *testing.T) {
	t.Parallel()
	for _, generation := range []testbed.Generation{testbed.V1beta1, testbed.V1beta2} {
		t.Run(string(generation), func(t *testing.T) {
			t.Parallel()
			topology := scene.StartTopology(t, generation)

			t.Run("healthy", func(t *testing.T) {
				c := topology.NewCluster(t, "healthy")
				expectBlockingFields(t, c, "cloud-provider", "diskSetup", "mounts")
				c.Upgrade(t, scene.NewVersion, scene.NewClass)
				expectBlockingFields(t, c)
			})
			for _, state := range scene.BrokenOwnerships {
				t.Run(string(state), func(t *testing.T) {
					t.Parallel()
					testOwnership(t, topology, state)
				})
			}
			if generation == testbed.V1beta2 {
				t.Run("reordering", func(t *testing.T) { testReordering(t, topology) })
			}
		})
	}
}

func testOwnership(t *testing.T, topology *scene.Topology, state scene.Ownership) {
	control, cured := topology.NewCluster(t, string(state)+"-control"), topology.NewCluster(t, string(state))
	cured.AddArgument(t, "audit-log-maxage", "30")
	control.Break(t, state)
	cured.Break(t, state)

	handOverByHand(t, cured)
	control.Upgrade(t, scene.NewVersion, scene.NewClass)
	cured.Upgrade(t, scene.NewVersion, scene.NewClass)

	cured.WaitUntilUnblocked(t)
	if arguments := cured.Arguments(t); !slices.Contains(arguments, "audit-log-maxage") {
		t.Errorf("the hand-added argument is not among %v", arguments)
	}

	// Cluster API 1.14 mends two of the states itself, one of them only in part.
	switch {
	case topology.Generation == testbed.V1beta2 && state == scene.BeforeFirstApply:
		control.WaitUntilUnblocked(t)
	case topology.Generation == testbed.V1beta2 && state == scene.Empty:
		expectBlockingFields(t, control, "diskSetup", "mounts")
	default:
		expectBlockingFields(t, control, "cloud-provider", "diskSetup", "mounts")
	}
}

// A write at v1beta1 passes through a map, which forgets the order of the arguments.
func testReordering(t *testing.T, topology *scene.Topology) {
	c := topology.NewCluster(t, "reordering")
	c.SetPaused(t, true)
	before := c.Arguments(t)
	old := c.ControlPlane.DeepCopy()
	old.SetAPIVersion("controlplane.cluster.x-k8s.io/v1beta1")
	c.Supervisor.Patch(t, old, `metadata: {labels: {made: up}}`)
	if after := c.Arguments(t); slices.Equal(before, after) {
		t.Errorf("the arguments kept their order: %v", after)
	}
}

func expectBlockingFields(t *testing.T, c *scene.Cluster, want ...string) {
	t.Helper()
	if got := c.BlockingFields(t); !slices.Equal(got, want) {
		t.Errorf("%s has the blocking fields %v, want %v", c.Object.GetName(), got, want)
	}
}

// handOverByHand drops the co-owners, and gives the blocking fields to the topology controller.
func handOverByHand(t *testing.T, c *scene.Cluster) {
	argument := `"f:cloud-provider": {}`
	if c.Generation == testbed.V1beta2 {
		argument = `"k:{\"name\":\"cloud-provider\",\"value\":\"external\"}": {".": {}, "f:name": {}, "f:value": {}}`
	}
	blocking := `{"f:spec": {"f:kubeadmConfigSpec": {"f:mounts": {}, "f:diskSetup": {"f:partitions": {}, "f:filesystems": {}},
		"f:clusterConfiguration": {"f:apiServer": {"f:extraArgs": {` + argument + `}}}}}}`

	c.EditManagedFields(t, func(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
		claims := &fieldpath.Set{}
		check(t, claims.FromJSON(strings.NewReader(blocking)))
		var kept []metav1.ManagedFieldsEntry
		for _, entry := range entries {
			switch entry.Manager {
			case "manager", "before-first-apply":
			case "capi-topology":
				owned := &fieldpath.Set{}
				check(t, owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())))
				claims = claims.Union(owned)
			default:
				kept = append(kept, entry)
			}
		}
		fields, err := claims.ToJSON()
		check(t, err)
		return append(kept, metav1.ManagedFieldsEntry{
			Manager: "capi-topology", Operation: metav1.ManagedFieldsOperationApply, APIVersion: c.ControlPlane.GetAPIVersion(),
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(fields)),
		})
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
