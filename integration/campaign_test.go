package integration

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

type campaignReport struct {
	Clusters []struct{ Supervisor, Name, Verdict string }
	Results  []struct{ Supervisor, Status, Reason, Command string }
	Steps    []struct{ Supervisor, Kind, To string }
}

func TestCampaign(t *testing.T) {
	t.Parallel()
	start := func(version string, plant func(*madeup.Cluster)) *testbed.Server {
		made := madeup.New(madeup.V1beta1, time.Now())
		made.AddService()
		plant(made.AddCluster("team-a", "shop", version))
		return loadSupervisor(t, made)
	}
	east := start("v1.31.7", func(*madeup.Cluster) {})
	west := start("v1.32.3", func(c *madeup.Cluster) { c.ShareFields("before-first-apply", madeup.V1alpha3) })
	flaky := testbed.StartProxy(t, west.Admin)
	kubeconfig := testbed.Kubeconfig(t, east.Admin.Context("east", ""), east.Admin.Context("team-a", "team-a"), west.Admin.Context("west", ""),
		testbed.Context{Name: "dead", Config: &rest.Config{Host: closedPort(t), BearerToken: "made-up"}},
		west.UserWithToken("stale").Context("expired", ""), flaky.Context("flaky", ""))
	// No other test has so much running side by side.
	racing := testbed.Command{Kubeconfig: kubeconfig, Program: testbed.Build(t, "cmd/kubectl-vks", "-race")}
	vks := func(t *testing.T, code int, args string) testbed.Result {
		t.Helper()
		return racing.Run(t, strings.Fields(args)...).Expect(t, code)
	}
	judge := func(t *testing.T, code int, args string, want ...string) campaignReport {
		t.Helper()
		r := decode[campaignReport](t, vks(t, code, args+" -o json").Stdout)
		var got []string
		for _, c := range r.Clusters {
			got = append(got, c.Supervisor+" "+c.Verdict)
		}
		for _, result := range r.Results {
			if result.Status == "unknown" {
				got = append(got, result.Supervisor+" "+result.Reason)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
		return r
	}

	t.Run("the others are judged beside a dead one", func(t *testing.T) {
		judge(t, 3, "preflight -A --no-workload --contexts east,west,dead", "east ready", "west blocked", "dead Unreachable")
		judge(t, 4, "preflight -A --no-workload --contexts east,expired", "east ready", "expired LoginExpired")
		mustContain(t, vks(t, 4, "preflight -A --no-workload --contexts east,expired").Stdout, "login")
		mustContain(t, vks(t, 4, "preflight -A --no-workload --contexts east,dead -o prometheus").Stdout, `up{supervisor="dead"} 0`)
		for _, command := range []string{"path --to 1.33 --no-workload", "plan --to 1.33 --no-workload", "status"} {
			mustContain(t, vks(t, 4, command+" -A --contexts east,west,dead").Stdout, "east/team-a/shop", "west/team-a/shop", "Supervisor dead")
		}
	})
	t.Run("two contexts of one Supervisor count once", func(t *testing.T) {
		judge(t, 0, "preflight -A --no-workload --contexts east,team-a", "east ready")
		mustContain(t, vks(t, 1, "preflight -A --contexts east,nroth").Stderr, `no context "nroth"`)
	})
	t.Run("snapshots give the same plan", func(t *testing.T) {
		dir := t.TempDir()
		for _, name := range []string{"east", "west"} {
			vks(t, 0, "snapshot -A --no-workload --context "+name+" --output-dir "+filepath.Join(dir, name))
		}
		const plan = "plan --to 1.35 --vks-version 3.7 --no-workload"
		live := judge(t, 0, plan+" -A --contexts east,west", "east ready", "west blocked")
		saved := judge(t, 0, plan+" -f "+dir, "east ready", "west blocked")
		if !slices.Equal(live.Steps, saved.Steps) || len(live.Steps) != 9 || live.Steps[2].Kind != "service" {
			t.Errorf("live: %v\nsaved: %v", live.Steps, saved.Steps)
		}
	})
	t.Run("a failed request changes no answer in silence", func(t *testing.T) {
		for command, code := range map[string]int{"plan --to 1.35 --vks-version 3.7 --no-workload": 0, "status": 0} {
			args := command + " -A --contexts east,flaky -o jsonpath={.clusters[*].unjudged}{.verdict}{.partial}{.steps}{.clusters[*].blockers}{.clusters[*].pools}"
			flaky.Reset()
			truth := vks(t, code, args).Stdout
			for _, request := range flaky.Requests() {
				flaky.Reset()
				flaky.Always(sameRequest(request), testbed.Status(http.StatusInternalServerError))
				got := testbed.Run(t, kubeconfig, strings.Fields(args)...)
				// A plan names what it could not read with the cluster, or with the step of the service.
				namesUnread := got.Code == 0 && (strings.HasPrefix(got.Stdout, `["`) || strings.Contains(got.Stdout, `"reason":"ReadFailed"`))
				if got.Code != 4 && got.Stdout != truth && !namesUnread {
					t.Errorf("%s, without %s: %s\nwant %s", command, request, got, truth)
				}
			}
		}
	})
	t.Run("a command acts on its own Supervisor", func(t *testing.T) {
		for _, result := range judge(t, 3, "preflight -A --no-workload --contexts east,west", "east ready", "west blocked").Results {
			if result.Status == "blocker" {
				vks(t, 0, strings.TrimPrefix(result.Command, "kubectl vks ")+" --yes --backup-dir "+t.TempDir())
			}
		}
		judge(t, 0, "preflight -A --no-workload --contexts east,west", "east ready", "west ready")
	})
}
