package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// troubles are the blockers of madeup.Troubled.
func troubles(generation madeup.Generation) []string {
	all := []string{"host-port RolloutStuck", "reports template-leak TemplatesLeaking", "reports version-skew SkippedMinor"}
	if generation != madeup.V1alpha3 {
		all = append(all, "billing managed-fields FieldsStuck", "shop pinniped-drain DrainStuck", "shop version-skew UpgradeUnderWay",
			"search cluster-paused UpgradePauseStuck", "search package-downgrade PackageDowngrade", "search version-skew UpgradeUnderWay")
	}
	slices.Sort(all)
	return all
}

func TestPreflightOnEachGeneration(t *testing.T) {
	t.Parallel()
	for _, generation := range testbed.Generations {
		t.Run(string(generation), func(t *testing.T) {
			t.Parallel()
			made := madeup.Troubled(madeup.Generation(generation), time.Now())
			sv, wc := loadSupervisor(t, made), loadWorkload(t, made.Cluster("docs"))
			kubeconfig := testbed.Kubeconfig(t, sv.Admin.Context("sv1", "team-a"), wc.Admin.Context("docs", ""))
			everything := []string{"-A", "--supervisor"}

			t.Run("finds every failure and nothing else, and writes nothing", func(t *testing.T) {
				before := readFile(t, kubeconfig)
				r := preflight(t, kubeconfig, 3, everything...)
				if diff := cmp.Diff(troubles(made.Generation), slices.Sorted(slices.Values(r.with("blocker")))); diff != "" {
					t.Error(diff)
				}
				if warnings := r.with("warning"); len(warnings) > 0 {
					t.Errorf("false alarms: %v", warnings)
				}
				for _, c := range r.Clusters {
					// What blocks ledger is inside it, and only docs has a context.
					want, special := map[string]string{"docs": "ready", "ledger": "incomplete", "store": "incomplete"}[c.Name]
					if !special {
						want = "blocked"
					}
					if c.Verdict != want {
						t.Errorf("%s is %s, want %s", c.Name, c.Verdict, want)
					}
				}
				sent := slices.Concat(sv.Admin.Requests(t), wc.Admin.Requests(t))
				if len(sent.Matching(testbed.Reads)) != len(sent) || readFile(t, kubeconfig) != before {
					t.Errorf("preflight wrote something: %v", sent.Matching(testbed.Writes))
				}
			})

			t.Run("an editor of one namespace gets a verdict", func(t *testing.T) {
				editor := sv.AddUser(t, testbed.Edit("team-a"), testbed.Read("", "tanzukubernetesreleases.run.tanzu.vmware.com",
					"kubernetesreleases.kubernetes.vmware.com", "osimages.run.tanzu.vmware.com"))
				kubeconfig := testbed.Kubeconfig(t, editor.Context("team-a", "team-a"), wc.Admin.Context("docs", ""))
				if r := preflight(t, kubeconfig, 0, "docs"); r.Partial || r.Clusters[0].Target == "" {
					t.Errorf("want a whole report with a target, got %+v", r)
				}
				r := decode[preflightReport](t, testbed.Run(t, kubeconfig, "preflight", "-A", "-o", "json").Stdout)
				if !r.Partial || slices.ContainsFunc(r.Results, func(r checkResult) bool { return r.Namespace != "team-a" }) {
					t.Errorf("-A should fall back to team-a, and say so: %+v", r)
				}
				if got := preflight(t, kubeconfig, 4, "--supervisor").of(t, "host-port", ""); got.Reason != "Forbidden" {
					t.Errorf("the Supervisor's own checks: %+v", got)
				}
			})

			t.Run("a snapshot equals the live run", func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "snapshot")
				testbed.Run(t, kubeconfig, append([]string{"snapshot", "--output-dir", dir}, everything...)...).Expect(t, 4)
				for _, args := range [][]string{{"preflight", "-A", "--supervisor"}, {"preflight", "docs"}, {"path", "-A"}} {
					args = append(args, "-o", "yaml")
					live, saved := testbed.Run(t, kubeconfig, args...), testbed.Run(t, "", append(args, "-f", dir)...)
					if diff := cmp.Diff(undated(live.Stdout), undated(saved.Stdout)); diff != "" || live.Code != saved.Code || live.Stdout == "" {
						t.Errorf("%v: exit %d and %d\n%s", args, live.Code, saved.Code, diff)
					}
				}
			})

			t.Run("kubectl's own dump gives the same blockers", func(t *testing.T) {
				kubectl := testbed.Command{Program: testbed.Program(t, "kubectl"), Kubeconfig: kubeconfig}
				kinds := "clusters,machines,kubeadmcontrolplanes,tkc,tkr,nodes,pods,deployments,wcpmachinetemplates"
				if generation != testbed.V1alpha3 {
					kinds = strings.Replace(kinds, "wcpmachinetemplates", "vspheremachinetemplates,clusterbootstraps,pkgi", 1)
				}
				dump := kubectl.Run(t, "get", kinds, "-A", "-o", "yaml", "--show-managed-fields").Expect(t, 0).Stdout
				out := testbed.Command{Stdin: strings.NewReader(dump)}.Run(t, "preflight", "-f", "-", "-o", "json").Expect(t, 3)
				r := decode[preflightReport](t, out.Stdout)
				if diff := cmp.Diff(troubles(made.Generation), slices.Sorted(slices.Values(r.with("blocker")))); diff != "" {
					t.Error(diff)
				}
				// What was not dumped is unknown, and its command supplies it.
				missing := r.of(t, "vm-class", "docs")
				if missing.Status != "unknown" {
					t.Fatalf("vm-class without VM classes: %+v", missing)
				}
				dump += kubectl.Run(t, strings.Fields(missing.Command)[1:]...).Expect(t, 0).Stdout
				out = testbed.Command{Stdin: strings.NewReader(dump)}.Run(t, "preflight", "docs", "--check", "vm-class", "-f", "-")
				out.Expect(t, 0)
			})
		})
	}
}

var ages = regexp.MustCompile(`generatedAt: .*|\b\d+[hm](\d+[ms])?\b`)

// undated drops what depends on the clock, which moves between two runs.
func undated(report string) string {
	return ages.ReplaceAllString(report, "")
}

func readFile(t testing.TB, elem ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
