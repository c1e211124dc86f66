package plugin

import (
	"path/filepath"
	"strings"
	"testing"

	"kubectl-vks/internal/madeup"
)

// A snapshot with Pods at revision 2 has no hostPath or generic ephemeral volumes. It must claim neither a pass nor a fault from that.
func TestSnapshotWithoutPodVolumes(t *testing.T) {
	enforceBaseline := func(c *madeup.Cluster) {
		c.Inside.Patch("Namespace/app", `metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}`)
	}
	attach := func(claim string) func(*madeup.Cluster) {
		return func(c *madeup.Cluster) {
			c.Inside.Add(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}, spec: {claimRef: {namespace: app, name: %s}, csi: {driver: d, volumeHandle: h}}}`, claim)
			c.Inside.Patch("Node/shop-np-1", `status: {volumesAttached: [{name: "kubernetes.io/csi/d^h"}]}`)
		}
	}
	for name, test := range map[string]struct {
		check          string
		edit           func(*madeup.Cluster)
		current, older string
	}{
		"Pod Security finds nothing":  {"rehearsal", enforceBaseline, "pass", "skipped"},
		"a claim named after the pod": {"volume-detach", attach("db-1-scratch"), "warning", "skipped"},
		"another claim":               {"volume-detach", attach("data"), "warning", "warning"},
		"a violation that it does show": {"rehearsal", func(c *madeup.Cluster) {
			enforceBaseline(c)
			c.Inside.Patch("Pod/db-*", "spec: {hostPID: true}")
		}, "blocker", "blocker"},
	} {
		t.Run(name, func(t *testing.T) {
			s := madeup.New(madeup.V1beta2, exampleTime)
			c := s.AddCluster("team-a", "shop", "v1.32.3")
			c.AddApp(madeup.App{Name: "db", On: []string{"np-1", "np-2"}, MinAvailable: 1})
			test.edit(c)
			dir := t.TempDir()
			writeSnapshot(t, s, dir)
			expect := func(want string) {
				t.Helper()
				code := 0
				if want == "blocker" {
					code = 3
				}
				if got := run(t, code, "preflight", "shop", "-f", dir, "--check", test.check, "-o", "jsonpath={.results[0].status}").stdout; got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}
			expect(test.current)
			index := filepath.Join(dir, "index.json")
			writeFile(t, index, strings.Replace(readFile(t, index), `"Pod": 3`, `"Pod": 2`, 1))
			expect(test.older)
		})
	}
}
