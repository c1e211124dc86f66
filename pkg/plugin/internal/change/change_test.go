package change

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/manifest"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
)

var shop = types.NamespacedName{Namespace: "team-a", Name: "shop"}

// newShop returns a made-up cluster with one control plane Machine, and three workers in pool np.
func newShop(options ...madeup.Option) *madeup.Cluster {
	return madeup.New(madeup.V1beta2, time.Now()).AddCluster(shop.Namespace, shop.Name, "v1.32.3", append(options, madeup.Sized(1, 3))...)
}

func decode(t *testing.T, text []byte) api.Object {
	t.Helper()
	var header api.Header
	if err := yaml.Unmarshal(text, &header); err != nil {
		t.Fatal(err)
	}
	obj, err := api.KindNamed(header.Kind).Decode(text, header.APIVersion)
	if err != nil {
		t.Fatal(err)
	}
	return obj
}

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return converted
}

// propose compares a manifest with a stored object, which takes the place of the made-up cluster's own.
func propose(t *testing.T, stored api.Object, text []byte) *Change {
	t.Helper()
	return proposeTo(t, snapshottest.Of(newShop().Supervisor), stored, text)
}

func proposeTo(t *testing.T, snap *snapshot.Snapshot, stored api.Object, text []byte) *Change {
	t.Helper()
	snap = snapshottest.Clone(snap)
	kind := api.KindNamed(stored.Head().Kind)
	snap.Supervisor.Keep(func(k *api.Kind, _ api.Object) bool { return k != kind })
	snap.Supervisor.Add(kind, stored, nil)
	m := &manifest.Manifest{Object: decode(t, text), JSON: text}
	return Of(input.NewIndex(snap, input.Options{Manifests: []*manifest.Manifest{m}}), shop)
}

// summary says what happens to each pool that is not left alone.
func summary(c *Change) string {
	var parts []string
	for _, p := range c.Pools {
		var counts []string
		for _, count := range []struct {
			name string
			n    int
		}{{"replace", len(p.Replace)}, {"remove", len(p.Remove)}, {"scale down", p.ScaleDown}, {"add", p.Add}} {
			if count.n > 0 {
				counts = append(counts, fmt.Sprint(count.name, " ", count.n))
			}
		}
		if counts != nil {
			parts = append(parts, p.Title()+": "+strings.Join(counts, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

func TestUpgrade(t *testing.T) {
	started := func(c *madeup.Cluster) {
		c.Desire("v1.33.1")
		c.Supervisor.Patch("Machine/shop-cp-1", `spec: {version: v1.33.1+vmware.1-fips}`)
		c.Supervisor.Patch("Machine/shop-np-1", `spec: {version: v1.33.1+vmware.1-fips}`)
	}
	for _, tc := range []struct {
		name, to string
		edit     func(*madeup.Cluster)
		want     string
		started  bool
	}{
		{name: "to the next release", want: "control-plane: replace 1; np: replace 3"},
		{name: "to a version", to: "1.33", want: "control-plane: replace 1; np: replace 3"},
		{name: "in progress", edit: started, want: "np: replace 2", started: true},
		{name: "in progress, and named", to: "1.33", edit: started, want: "np: replace 2", started: true},
		{name: "the one after that", to: "1.34", edit: started, want: "control-plane: replace 1; np: replace 3"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			cluster := newShop()
			if tc.edit != nil {
				tc.edit(cluster)
			}
			index := input.NewIndex(snapshottest.Of(cluster.Supervisor), input.Options{})
			input.Give(index, shop, inventory.RequestedVersion, release.VersionOf(tc.to))
			if c := Of(index, shop); summary(c) != tc.want || c.Started != tc.started || c.IsEmpty() {
				t.Errorf("got %q, started %t, empty %t; want %q", summary(c), c.Started, c.IsEmpty(), tc.want)
			}
		})
	}
}

func TestStrategy(t *testing.T) {
	for text, want := range map[string]Strategy{
		`{}`:               {MaxSurge: 1},
		`{type: OnDelete}`: {MaxUnavailable: 1, OnDelete: true},
		`{rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}`:     {MaxUnavailable: 2},
		`{rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}`: {MaxSurge: 3, MaxUnavailable: 2},
		`{rollingUpdate: {maxSurge: 0, maxUnavailable: 5%}}`:    {MaxUnavailable: 1},
	} {
		var declared api.Strategy
		if err := yaml.Unmarshal([]byte(text), &declared); err != nil {
			t.Fatal(err)
		}
		if got := StrategyOf(&declared, 10); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestAProposedDrainTimeoutAppliesToExistingMachines(t *testing.T) {
	withTimeout := strings.Replace(shopManifest, "replicas: 3", "replicas: 3\n        deletion: {nodeDrainTimeoutSeconds: 600}", 1)
	upgraded := func(text string) []byte { return toJSON(t, strings.Replace(text, "v1.32.3", "v1.33.1", 1)) }

	c := propose(t, decode(t, toJSON(t, shopManifest)), upgraded(withTimeout))
	if got := c.DrainTimeout(c.Pools[1].Replace[0]); got != 10*time.Minute {
		t.Errorf("with a new timeout: got %s", got)
	}

	cluster := newShop()
	cluster.Supervisor.Patch("Machine/shop-np-*", `spec: {deletion: {nodeDrainTimeoutSeconds: 600}}`)
	c = proposeTo(t, snapshottest.Of(cluster.Supervisor), decode(t, toJSON(t, withTimeout)), upgraded(shopManifest))
	if got := c.DrainTimeout(c.Pools[1].Replace[0]); got != 0 {
		t.Errorf("with the timeout removed: got %s", got)
	}
}
