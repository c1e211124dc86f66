package checks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
	"kubectl-vks/pkg/plugin/internal/waiver"
)

// reading changes how a snapshot was read.
type reading func(*snapshot.Snapshot)

func forbidden(kind *api.Kind) reading {
	return func(snap *snapshot.Snapshot) { snapshottest.Unread(snap, false, kind, snapshot.Forbidden) }
}

func notServed(kinds ...*api.Kind) reading {
	return func(snap *snapshot.Snapshot) {
		for _, kind := range kinds {
			snapshottest.Unread(snap, false, kind, snapshot.NotServed)
		}
	}
}

func noWorkload(snap *snapshot.Snapshot) { snap.NoWorkload, snap.Workloads = true, nil }

func preflightOf(snap *snapshot.Snapshot, o Options) *report.Preflight {
	o.Catalogue = Builtin()
	return judged(snap, &o)
}

func waivers(t *testing.T, text string) *waiver.List {
	t.Helper()
	if text == "" {
		return nil
	}
	file := filepath.Join(t.TempDir(), "waivers.yaml")
	if err := os.WriteFile(file, []byte("waivers: ["+text+"]"), 0o600); err != nil {
		t.Fatal(err)
	}
	list, err := waiver.Load(file, Builtin().IDs(), now)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestRunner(t *testing.T) {
	t.Parallel()
	const ready, blocked, incomplete = report.Ready, report.Blocked, report.Incomplete
	agents := func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddAgents() }
	bypass := annotate(shop, api.SkipChecksAnnotation, "")
	noReleases := notServed(api.TanzuReleases, api.KubernetesReleases)
	for _, tc := range []struct {
		name, check, to, waiver string
		edit                    edit
		read                    reading
		failOn                  []string
		want                    string
		verdict                 report.Verdict
	}{
		{name: "required and forbidden", check: "machine-stuck", read: forbidden(api.Machines), want: "unknown Forbidden", verdict: incomplete},
		{name: "required and not served", check: "os-image", read: notServed(api.OSImages), want: "skipped NotServed", verdict: ready},
		{
			name: "not served excuses forbidden", check: "package-downgrade", want: "skipped NotServed", verdict: ready,
			read: func(s *snapshot.Snapshot) { notServed(api.ClusterBootstraps)(s); forbidden(api.TanzuReleases)(s) },
		},
		{name: "required and left out", check: "disruption-budget", edit: heldPod, read: noWorkload, want: "skipped NoWorkload", verdict: ready},
		{name: "optional and forbidden", check: "version-skew", read: forbidden(api.MachineDeployments), want: "unknown Forbidden", verdict: incomplete},
		{name: "optional and not served", check: "version-skew", read: notServed(api.MachineDeployments), want: "pass", verdict: ready},
		{name: "optional and left out", check: "pinniped-drain", read: noWorkload, want: "skipped NoWorkload", verdict: ready},
		{name: "a blocker outranks a gap", check: "version-skew", edit: upgrade("v1.33.1"), read: forbidden(api.MachineDeployments), want: "blocker UpgradeUnderWay transient", verdict: blocked},
		{name: "a warning hides no gap", check: "pinniped-drain", edit: agents, read: forbidden(api.Machines), want: "unknown Forbidden, warning AgentNotCovered", verdict: incomplete},
		{name: "conditional and not needed", check: "upgrade-hold", read: forbidden(api.Machines), want: "pass", verdict: ready},
		{
			name: "an add-on's summary without ClusterBootstraps", check: "addon-health", read: notServed(api.ClusterBootstraps), want: "blocker AddonsNotReconciled", verdict: blocked,
			edit: condition(shop, "1h", "AddonsReconciled", "False", "Failed", ""),
		},
		{name: "no releases to choose from", check: "target-release", read: noReleases, want: "unknown NoReleases", verdict: incomplete},
		{name: "no releases to find --to in", check: "target-release", to: "1.33", read: noReleases, want: "unknown NoReleases", verdict: incomplete},
		{name: "no target without releases", check: "removed-api", read: forbidden(api.TanzuReleases), want: "unknown Forbidden", verdict: incomplete},

		{name: "a damaged Machine", check: "machine-stuck", edit: patch(np1, `status: {phase: [1]}`), want: "unknown MalformedObject", verdict: incomplete},
		{name: "a damaged Cluster", check: "cluster-paused", edit: patch(shop, `spec: {paused: maybe}`), want: "unknown MalformedObject", verdict: incomplete},
		{name: "a damaged budget", check: "disruption-budget", edit: all(heldPod, patchInside("PodDisruptionBudget/*", `status: no`)), want: "unknown MalformedObject", verdict: incomplete},
		{name: "damage spares other kinds", check: "vm-class", edit: patch(np1, `status: {phase: [1]}`), want: "pass", verdict: ready},
		{
			name: "damage spares other clusters", check: "machine-stuck", want: "unknown MalformedObject, pass", verdict: incomplete,
			edit: all(neighbour("team-a", "docs", "v1.32.3"), patch("Machine/docs-np-1", `status: {phase: [1]}`)),
		},

		{name: "a warning alone", check: "system-checks", edit: bypass, want: "warning GateBypassed", verdict: ready},
		{name: "fail on any", check: "system-checks", edit: bypass, failOn: []string{"warning"}, want: "warning GateBypassed", verdict: blocked},
		{name: "fail on this", check: "system-checks", edit: bypass, failOn: []string{"system-checks"}, want: "warning GateBypassed", verdict: blocked},
		{name: "fail on another", check: "system-checks", edit: bypass, failOn: []string{"vm-class"}, want: "warning GateBypassed", verdict: ready},

		{name: "waived, so no failure", check: "system-checks", edit: bypass, failOn: []string{"warning"}, waiver: "{check: system-checks, reason: known}", want: "waived GateBypassed", verdict: ready},
		{name: "a waived unknown", check: "machine-stuck", read: forbidden(api.Machines), waiver: "{check: machine-stuck, reason: known}", want: "waived Forbidden", verdict: ready},
		{name: "an expired waiver", check: "machine-stuck", read: forbidden(api.Machines), waiver: "{check: machine-stuck, reason: known, expires: 2026-01-01}", want: "unknown Forbidden", verdict: incomplete},
		{
			name: "a waived blocker hides no gap", check: "addon-health", edit: condition(bootstrap, "1h", "Antrea-ReconcileFailed", "True", "", ""), read: forbidden(api.PackageInstalls),
			waiver: "{check: addon-health, reason: known, object: ClusterBootstrap/team-a/shop}", want: "unknown Forbidden, waived AddonFailed", verdict: incomplete,
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			snap := scene{edit: tc.edit}.snapshot(madeup.V1beta2)
			if tc.read != nil {
				tc.read(snap)
			}
			r := preflightOf(snap, Options{Only: []string{tc.check}, To: release.VersionOf(tc.to), FailOn: tc.failOn, Waivers: waivers(t, tc.waiver)})
			got := slices.DeleteFunc(r.Results, func(r report.Result) bool { return r.Reason == "LeftOut" })
			if summarize(got) != tc.want || r.Verdict != tc.verdict || !r.Partial {
				t.Errorf("got %q, %s, partial %t; want %q, %s, partial\n%s", summarize(got), r.Verdict, r.Partial, tc.want, tc.verdict, texts(got))
			}
		})
	}
}

func TestWaivedCauseLeavesTheStuckMachine(t *testing.T) {
	t.Parallel()
	snap := scene{edit: all(heldPod, draining("np-1", "1h", "* Pod web/web-1: cannot evict"))}.snapshot(madeup.V1beta1)
	r := preflightOf(snap, Options{Waivers: waivers(t, "{check: disruption-budget, reason: known}")})
	got := slices.DeleteFunc(r.Results, func(r report.Result) bool { return r.Check != "machine-stuck" })
	if summarize(got) != "blocker DrainStuck" {
		t.Errorf("got %q", summarize(got))
	}
}

func TestHealthyIsReadyWithOneResultForEachCheck(t *testing.T) {
	t.Parallel()
	for _, generation := range every {
		r := preflightOf(scene{}.snapshot(generation), Options{})
		var ids []string
		for _, result := range r.Results {
			ids = append(ids, result.Check)
			if result.Status.IsFinding() {
				t.Errorf("%s: %+v", generation, result)
			}
		}
		if slices.Sort(ids); !slices.Equal(ids, Builtin().IDs()) || r.Verdict != report.Ready || r.Partial {
			t.Errorf("%s: %s, partial %t, with results of %q", generation, r.Verdict, r.Partial, ids)
		}
	}
}

func TestDefaultTarget(t *testing.T) {
	t.Parallel()
	deactivated := func(glob string) edit { return label(glob, "deactivated", "") }
	for name, tc := range map[string]struct {
		scene
		target string
	}{
		"the newest of the next minor":     {scene{}, "v1.33.13"},
		"the newest that is safe":          {scene{edit: deactivated(releaseOf("v1.33.13"))}, "v1.33.1"},
		"the newest, if none is safe":      {scene{edit: deactivated("*Release/v1.33.*")}, "v1.33.13"},
		"a patch, with no next minor":      {scene{edit: remove("*Release/v1.33.*")}, "v1.32.7"},
		"the desired one, during a pause":  {scene{edit: pause("v1.33.1", "1m")}, "v1.33.1"},
		"the desired one, during rollouts": {scene{edit: upgrade("v1.32.7")}, "v1.32.7"},
		"none":                             {scene{release: "v1.33.13"}, ""},
	} {
		for _, generation := range modern {
			got := preflightOf(tc.snapshot(generation), Options{}).Clusters[0]
			if short, _, _ := strings.Cut(got.Target, "+"); short != tc.target || got.NoUpgrade != (tc.target == "") {
				t.Errorf("%s, %s: got %+v, want %q", name, generation, got, tc.target)
			}
		}
	}
}

// A check that only runs into trouble on a rare object would fail in production first.
func TestAnyFieldMayBeMissing(t *testing.T) {
	t.Parallel()
	trouble := all(heldPod, velero, stallOnPort, shareFields("manager", madeup.V1beta1), failedInstall(kapp, "x"), pause("v1.33.1", "1h"),
		func(_ *madeup.Supervisor, c *madeup.Cluster) { c.StallOnAgents("v1.33.1"); c.AddTemplates(20) })
	fields := map[[3]string]bool{}
	scene{options: asTKC, edit: all(trouble, func(s *madeup.Supervisor, c *madeup.Cluster) {
		for _, obj := range slices.Concat(s.Items, c.Inside.Items) {
			for _, top := range []string{"metadata", "spec", "status"} {
				section, _ := obj.Object[top].(map[string]any)
				for field := range section {
					if field != "name" && field != "namespace" {
						fields[[3]string{obj.GetKind(), top, field}] = true
					}
				}
			}
		}
	})}.snapshot(madeup.V1beta2)

	for field := range fields {
		t.Run(strings.Join(field[:], "."), func(t *testing.T) {
			t.Parallel()
			snap := scene{options: asTKC, edit: all(trouble, func(s *madeup.Supervisor, c *madeup.Cluster) {
				for _, obj := range slices.Concat(s.Items, c.Inside.Items) {
					if section, ok := obj.Object[field[1]].(map[string]any); ok && obj.GetKind() == field[0] {
						delete(section, field[2])
					}
				}
			})}.snapshot(madeup.V1beta2)
			r := preflightOf(snap, Options{VKSVersion: release.Minor(3, 6)})
			if r.Verdict != report.Blocked || strings.Contains(texts(r.Results), "%!") {
				t.Errorf("%s:\n%s", r.Verdict, texts(r.Results))
			}
		})
	}
}
