package ownership

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubectl-vks/pkg/plugin/internal/api"
)

const (
	beta1 = "controlplane.cluster.x-k8s.io/v1beta1"
	beta2 = "controlplane.cluster.x-k8s.io/v1beta2"
)

var settings = []string{"cloud-provider", "profiling", "certSANs", "mounts", "partitions", "filesystems", "version", "labels"}

// entry returns an entry such as "manager/Update/status" that claims some of the settings.
func entry(who, apiVersion string, claimed ...string) api.FieldsEntry {
	parts := append(strings.Split(who, "/"), "")
	e := api.FieldsEntry{Manager: parts[0], Operation: parts[1], Subresource: parts[2], APIVersion: apiVersion, Time: "2026-01-01T00:00:00Z", FieldsType: "FieldsV1"}
	set := &fieldpath.Set{}
	for _, name := range claimed {
		for _, path := range map[string][]fieldpath.Path{
			"cloud-provider": argument{api.Arg{Name: name, Value: "external"}, apiServerArgs}.paths(identify(e)),
			"profiling":      argument{api.Arg{Name: name, Value: "false"}, apiServerArgs}.paths(identify(e)),
			"certSANs":       {apiServerPath(name)}, "mounts": {configPath(name)}, "diskSetup": {configPath(name)},
			"partitions": {configPath(DiskSetup, name)}, "filesystems": {configPath(DiskSetup, name)},
			"version": {pathTo("spec", name)}, "labels": {pathTo("metadata", name)},
		}[name] {
			set.Insert(path)
		}
	}
	e.Fields, _ = set.ToJSON()
	return e
}

// controlPlane is a made-up one that has every setting.
func controlPlane(apiVersion string, entries []api.FieldsEntry) []byte {
	args := `{"cloud-provider": "external", "profiling": "false"}`
	if apiVersion == beta2 {
		args = `[{"name": "profiling", "value": "false"}, {"name": "cloud-provider", "value": "external"}]`
	}
	return fmt.Appendf(nil, `{"apiVersion": %q, "kind": "KubeadmControlPlane",
		"metadata": {"name": "shop-cp", "namespace": "team-a", "uid": "1", "resourceVersion": "2", "managedFields": %s},
		"spec": {"version": "v1.32.3", "kubeadmConfigSpec": {
			"clusterConfiguration": {"apiServer": {"certSANs": ["api.example.com"], "extraArgs": %s}},
			"mounts": [["/dev/sdb1", "/data"]], "diskSetup": {"partitions": [{"device": "/dev/sdb"}], "filesystems": [{"label": "data"}]}}}}`,
		apiVersion, api.MustMarshal(entries), args)
}

func parse(t *testing.T, apiVersion string, entries []api.FieldsEntry) *Object {
	t.Helper()
	o, err := Parse(controlPlane(apiVersion, entries))
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func repair(t *testing.T, o *Object, s Situation, handOver bool) Repair {
	t.Helper()
	r, err := o.Repair(s, handOver)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRepair(t *testing.T) {
	const all = "cloud-provider, diskSetup and mounts are "
	for _, version := range []string{beta1, beta2} {
		whole, bare := entry("capi-topology/Apply", version, settings...), entry("capi-topology/Apply", version, "version", "profiling")
		for _, c := range []struct {
			name      string
			entries   []api.FieldsEntry
			situation Situation
			handOver  bool
			// steps are the first words of each; stuck is what is left.
			steps, stuck string
		}{
			{name: "sound", entries: []api.FieldsEntry{whole, entry("manager/Update/status", beta1, "version")}, handOver: true},
			{name: "legacy", entries: []api.FieldsEntry{whole, entry("manager/Update", beta1, settings...)}, steps: "strip"},
			{name: "before-first-apply", entries: []api.FieldsEntry{whole, entry("before-first-apply/Update", version, settings...)}, steps: "drop"},
			{name: "today's manager", entries: []api.FieldsEntry{whole, entry("manager/Update", beta2, "mounts")}, handOver: true, stuck: `mounts is co-owned by field manager "manager"`},
			{name: "empty", steps: "add", stuck: all + "owned by nobody"},
			{name: "empty, handed over", handOver: true, steps: "add hand hand hand hand"},
			{name: "empty and paused, handed over", situation: Situation{Paused: true}, handOver: true, steps: "add hand hand hand hand hand"},
			{name: "orphaned", entries: []api.FieldsEntry{bare}, stuck: all + "owned by nobody"},
			{name: "orphaned, handed over", entries: []api.FieldsEntry{bare}, handOver: true, steps: "hand hand hand hand"},
			{name: "last argument", entries: []api.FieldsEntry{entry("capi-topology/Apply", version, "version")}, handOver: true, steps: "hand hand hand hand give"},
			{name: "edited", entries: []api.FieldsEntry{bare, entry("kubectl-edit/Update", version, "cloud-provider")}, handOver: true, steps: "hand hand hand", stuck: `cloud-provider is owned by kubectl-edit`},
			{name: "diskSetup node", entries: []api.FieldsEntry{bare, entry("other/Update", version, "diskSetup")}, handOver: true, steps: "hand hand", stuck: `diskSetup is owned by other`},
		} {
			r := repair(t, parse(t, version, c.entries), c.situation, c.handOver)
			var verbs []string
			for _, step := range r.Steps {
				verbs = append(verbs, strings.Fields(step)[0])
			}
			if stuck := Describe(Diagnose(parse(t, version, r.Entries).ControlPlane).Stuck); strings.Join(verbs, " ") != c.steps || stuck != c.stuck {
				t.Errorf("%s at %s: got the steps %q, leaving %q; want %q, leaving %q", c.name, version, r.Steps, stuck, c.steps, c.stuck)
			}
		}
	}
}

func TestHandOverOfEveryComponentsArguments(t *testing.T) {
	const controlPlane = `{"apiVersion": %q, "kind": "KubeadmControlPlane", "metadata": {"name": "shop-cp", "resourceVersion": "2"},
		"spec": {"kubeadmConfigSpec": {
			"clusterConfiguration": {"controllerManager": {"extraArgs": %[2]s}, "scheduler": {"extraArgs": %[2]s}, "etcd": {"local": {"extraArgs": %[2]s}}},
			"initConfiguration": {"nodeRegistration": {"kubeletExtraArgs": %[2]s}}, "joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": %[2]s}}}}}`
	every := []string{
		"controller manager argument cloud-provider", "etcd argument cloud-provider", "kubelet (init) argument cloud-provider",
		"kubelet (join) argument cloud-provider", "scheduler argument cloud-provider",
	}
	for version, args := range map[string]string{beta1: `{"cloud-provider": "external"}`, beta2: `[{"name": "cloud-provider", "value": "external"}]`} {
		o, err := Parse(fmt.Appendf(nil, controlPlane, version, args))
		if err != nil {
			t.Fatal(err)
		}
		// A controller that is running applies at the present version first, and so claims what it wants.
		for situation, want := range map[Situation][]string{{}: nil, {Paused: true}: every, {VersionDiffers: true}: every, {Failing: true}: every} {
			if got := slices.Sorted(maps.Keys(repair(t, o, situation, true).Values)); !slices.Equal(got, want) {
				t.Errorf("at %s, with %+v: handed over %q, want %q", version, situation, got, want)
			}
		}
	}
}

// The claims are written in the version of the controller's entry, not the object's.
func TestHandOverToOlderEntry(t *testing.T) {
	r := repair(t, parse(t, beta2, []api.FieldsEntry{entry("capi-topology/Apply", beta1, "profiling")}), Situation{}, true)
	if fields := string(r.Entries[0].Fields); !strings.Contains(fields, `"f:cloud-provider"`) || strings.Contains(fields, "k:") {
		t.Errorf("got %s", fields)
	}
}

// claimed lists every claim but the one on metadata.name, as "entry: path".
func claimed(t *testing.T, entries []api.FieldsEntry) []string {
	l, err := parseEntries(entries)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range l {
		for path := range c.set.All() {
			if path.String() != ".metadata.name" {
				lines = append(lines, fmt.Sprintf("%s %s: %s", c.FieldsEntry, c.APIVersion, path))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func TestRepairProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	coin := func() bool { return random.IntN(2) == 0 }
	version := func() string { return []string{beta1, beta2}[random.IntN(2)] }
	for range 200 {
		var entries []api.FieldsEntry
		for _, who := range []string{"capi-topology/Apply", "manager/Update", "manager/Update/status", "before-first-apply/Update", "kubectl-edit/Update"} {
			if some := slices.DeleteFunc(slices.Clone(settings), func(string) bool { return coin() }); coin() && len(some) > 0 {
				entries = append(entries, entry(who, version(), some...))
			}
		}
		v, s, handOver := version(), Situation{Paused: coin()}, coin()
		o := parse(t, v, entries)
		r := repair(t, o, s, handOver)
		fail := func(format string, args ...any) {
			t.Helper()
			t.Fatalf("%s\nbefore: %s\nafter: %s", fmt.Sprintf(format, args...), api.MustMarshal(entries), api.MustMarshal(r.Entries))
		}

		before, after := claimed(t, entries), claimed(t, r.Entries)
		for _, line := range before {
			mayGo := strings.HasPrefix(line, "before-first-apply") || strings.HasPrefix(line, "manager/Update "+beta1+": .spec")
			if slices.Contains(after, line) == mayGo {
				fail("wrongly kept or lost: %s", line)
			}
		}
		for _, line := range after {
			if !slices.Contains(before, line) && !strings.HasPrefix(line, ownManager) && (!r.HandsOver || !strings.HasPrefix(line, Topology)) {
				fail("wrongly gained: %s", line)
			}
		}
		repaired := parse(t, v, r.Entries)
		d := Diagnose(repaired.ControlPlane)
		if predicted := o.With(r.Entries); !reflect.DeepEqual(predicted, d) || len(d.Faults) > 0 || (r.HandsOver && !handOver) {
			fail("predicted %+v, got %+v", predicted, d)
		}
		if handOver && slices.ContainsFunc(d.Stuck, func(f Field) bool { return len(f.Retained) == 0 }) {
			fail("stuck without another manager: %+v", d.Stuck)
		}
		if again := repair(t, repaired, s, handOver); len(again.Steps) > 0 {
			fail("a second repair would %q", again.Steps)
		}

		back, err := repaired.Restore(entries, r.Entries)
		if err != nil || !slices.Equal(claimed(t, back.Entries), before) || len(back.Entries) == 0 {
			fail("restored to %s, %v", api.MustMarshal(back.Entries), err)
		}
		if again, err := parse(t, v, back.Entries).Restore(entries, r.Entries); err != nil || len(again.Steps) > 0 {
			fail("a second restore would %q, %v", again.Steps, err)
		}
	}
}

func TestRestoreLeavesWhatTheControllerHasAppliedSince(t *testing.T) {
	before := []api.FieldsEntry{entry("capi-topology/Apply", beta2, "profiling")}
	after := repair(t, parse(t, beta2, before), Situation{}, true).Entries
	since := slices.Clone(after)
	since[0].Time = "2026-02-02T00:00:00Z"
	if r, err := parse(t, beta2, since).Restore(before, after); err != nil || len(r.Steps) > 0 {
		t.Errorf("got %q, %v", r.Steps, err)
	}
}

// Whatever an entry holds, it is refused or fixed, and another manager's claims are left as they are.
func FuzzManagedFields(f *testing.F) {
	for _, version := range []string{beta1, beta2} {
		f.Add(string(entry("manager/Update", version, settings...).Fields), version == beta2)
	}
	for _, fields := range []string{`{}`, `null`, `[]`, `{"f:spec": 1}`, `{"k:{": {}}`, `{"f:spec": {".": {}, "i:1": {}, "v:2": {}, "z:": {}}}`} {
		f.Add(fields, true)
	}
	f.Fuzz(func(t *testing.T, fields string, newer bool) {
		version := beta1
		if newer {
			version = beta2
		}
		entries := []api.FieldsEntry{entry("other/Update", version), entry("manager/Update", beta1), entry("capi-topology/Apply", version)}
		for i := range entries {
			entries[i].Fields = []byte(fields)
			if !entries[i].Fields.IsValid() {
				return
			}
		}
		o, err := Parse(controlPlane(version, entries))
		if err != nil {
			return
		}
		r, err := o.Repair(Situation{Paused: true}, true)
		if err != nil {
			return
		}
		if !reflect.DeepEqual(r.Entries[0], o.Entries[0]) {
			t.Errorf("another manager's entry became %s", r.Entries[0].Fields)
		}
		if repaired, err := Parse(controlPlane(version, r.Entries)); err == nil {
			_, _ = repaired.Restore(o.Entries, r.Entries) // it may refuse, and must not panic
		}
	})
}
