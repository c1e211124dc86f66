package integration

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

func TestStatusLive(t *testing.T) {
	t.Parallel()
	made := madeup.New(madeup.V1beta1, time.Now())
	made.AddService()
	made.AddCluster("team-a", "shop", "v1.32.3").StallOnPowerOn("v1.33.1")
	made.AddCluster("team-a", "docs", "v1.32.3")
	sv := loadSupervisor(t, made)
	kubeconfig := testbed.Kubeconfig(t, sv.Admin.Context("sv1", "team-a"))
	// The server dates the Machine, so it is seconds old.
	impatient := []string{"--stall-after", "1ms"}
	const cause = "parent resource pool"

	t.Run("a healthy cluster costs no look at VMs or Events", func(t *testing.T) {
		user := sv.AddUser(t, testbed.Read(""))
		testbed.Run(t, testbed.Kubeconfig(t, user.Context("sv1", "team-a")), "status", "docs").Expect(t, 0)
		for _, r := range user.Requests(t) {
			if resource := filepath.Base(r.URL.Path); resource == "events" || strings.HasSuffix(resource, "machines") && resource != "machines" {
				t.Errorf("it read %s", r.URL.Path)
			}
		}
	})

	t.Run("a snapshot holds the evidence", func(t *testing.T) {
		mustContain(t, status(t, kubeconfig, 3, impatient...).Message, cause)
		dir := filepath.Join(t.TempDir(), "snapshot")
		testbed.Run(t, kubeconfig, "snapshot", "shop", "--no-workload", "--output-dir", dir).Expect(t, 0)
		mustContain(t, readFile(t, filepath.Join(dir, "index.json")), `"vksVersion": "v3.`)
		mustContain(t, status(t, "", 3, "-f", dir, "--as-of", time.Now().Add(time.Hour).Format(time.RFC3339)).Message, cause)
	})

	for _, resource := range []string{"vspheremachines", "virtualmachines", "events"} {
		for _, code := range []int{http.StatusForbidden, http.StatusInternalServerError} {
			t.Run(resource+" answer "+http.StatusText(code), func(t *testing.T) {
				proxy := testbed.StartProxy(t, sv.Admin)
				proxy.Always(testbed.Path(resource), testbed.Status(code))
				got := status(t, testbed.Kubeconfig(t, proxy.Context("sv1", "team-a")), 3, impatient...)
				if !strings.Contains(got.Message, cause) && !strings.Contains(got.Message, "be read") {
					t.Errorf("it neither has the cause, nor says how far it got: %+v", got)
				}
			})
		}
	}

	t.Run("wait takes waivers", func(t *testing.T) {
		args := append([]string{"wait", "shop", "--for", "1.33"}, impatient...)
		mustContain(t, testbed.Run(t, kubeconfig, args...).Expect(t, 3).Stdout, "BLOCKER machine-stuck")
		waivers := strings.NewReader("waivers: [{check: machine-stuck, reason: known}]")
		waived := testbed.Command{Kubeconfig: kubeconfig, Stdin: waivers}.Run(t, append(args, "--timeout", "5s", "--waivers", "/dev/stdin")...)
		mustContain(t, waived.Expect(t, 3).Stdout, "Timed out")
	})
}
