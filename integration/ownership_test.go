package integration

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/integration/topology"
)

const ownershipArgument = "audit-log-maxage"

var ownershipBlocking = []string{"cloud-provider", "diskSetup", "mounts"}

// ownershipScene is a real topology controller, and the way to run the fix against it.
type ownershipScene struct {
	*topology.Controller
	kubeconfig string
}

func TestBrokenOwnership(t *testing.T) {
	t.Parallel()
	for _, generation := range []testbed.Generation{testbed.V1beta1, testbed.V1beta2} {
		t.Run(string(generation), func(t *testing.T) {
			t.Parallel()
			controller := topology.Start(t, generation)
			s := ownershipScene{controller, testbed.Kubeconfig(t, controller.Supervisor.Admin.Context("sv", topology.Namespace))}
			tests := map[string]func(*testing.T){"healthy": s.healthy, "restore": s.restore}
			for _, state := range topology.BrokenOwnerships {
				tests[string(state)] = func(t *testing.T) { s.cure(t, state) }
			}
			maps.Copy(tests, s.traps())
			fixSideBySide(t, tests)
		})
	}
}

func (s ownershipScene) clean(t *testing.T, c *topology.Cluster, code int, status string, flags ...string) fixResult {
	t.Helper()
	return fixRun(t, s.kubeconfig, code, append([]string{"managedfields", "clean", c.Object.GetName()}, flags...)...).only(t, status)
}

func (s ownershipScene) healthy(t *testing.T) {
	c := s.NewCluster(t, "healthy")
	s.clean(t, c, 0, "unchanged", "--allow-rollout")
	ownershipExpect(t, c, ownershipBlocking...)
	c.Upgrade(t, topology.NewVersion, topology.NewClass)
	ownershipExpect(t, c)
}

func (s ownershipScene) cure(t *testing.T, state topology.Ownership) {
	control, cured := s.NewCluster(t, string(state)+"-control"), s.NewCluster(t, string(state))
	for _, c := range []*topology.Cluster{control, cured} {
		c.AddArgument(t, ownershipArgument, "30")
		c.Break(t, state)
	}

	spec := cured.Spec(t)
	found := testbed.Run(t, s.kubeconfig, "preflight", string(state), "--check", "managed-fields", "-o", "json")
	finding := decode[preflightReport](t, found.Stdout).of(t, "managed-fields", string(state))
	needsRollout := state != topology.Legacy && state != topology.BeforeFirstApply
	fixEqual(t, "the finding asks for --allow-rollout", strings.Contains(finding.Command, "--allow-rollout"), needsRollout)
	if needsRollout {
		// Only in the stuck state is there a co-owner to strip first.
		status := map[bool]string{true: "changed", false: "unchanged"}[state == topology.Stuck]
		mustContain(t, s.clean(t, cured, 3, status).Command, "--allow-rollout")
		s.clean(t, cured, 3, "unchanged")
		fixEqual(t, "the spec without --allow-rollout", cured.Spec(t), spec)
	}
	result := decode[fixReport](t, fixPaste(t, s.kubeconfig, finding.Command+" --yes -o json").Expect(t, 0).Stdout).only(t, "changed")
	fixEqual(t, "the plan warns of a rollout", result.Rollout, needsRollout)
	if needsRollout {
		backup, err := os.ReadFile(result.Backup)
		fixMust(t, err)
		for _, text := range []string{strings.Join(result.Steps, " "), string(backup)} {
			mustContain(t, text, "/var/lib/etcd", "/dev/sdb1", "external")
		}
	} else {
		fixEqual(t, "the spec without --allow-rollout", cured.Spec(t), spec)
	}
	s.clean(t, cured, 0, "unchanged", "--allow-rollout")

	control.Upgrade(t, topology.NewVersion, topology.NewClass)
	cured.Upgrade(t, topology.NewVersion, topology.NewClass)
	cured.WaitUntilUnblocked(t)
	kept := slices.Contains(cured.Arguments(t), ownershipArgument)
	if state == topology.Empty {
		// With no record of who set it, the argument is handed over with the rest, and the plan says so.
		mustContain(t, strings.Join(result.Steps, " "), ownershipArgument+` to capi-topology, which may remove it: "30"`)
		fixEqual(t, "the hand-added argument is kept", kept, false)
	} else {
		fixEqual(t, "the hand-added argument is kept", kept, true)
	}

	// Cluster API 1.14 mends two of the states itself, one of them only in part.
	switch {
	case s.Generation == testbed.V1beta2 && state == topology.BeforeFirstApply:
		control.WaitUntilUnblocked(t)
	case s.Generation == testbed.V1beta2 && state == topology.Empty:
		ownershipExpect(t, control, "diskSetup", "mounts")
		fixEqual(t, "Cluster API's own repair keeps the hand-added argument", slices.Contains(control.Arguments(t), ownershipArgument), kept)
	default:
		ownershipExpect(t, control, ownershipBlocking...)
	}
}

// After a restore the upgrade is as stuck as it would have been.
func (s ownershipScene) restore(t *testing.T) {
	c := s.NewCluster(t, "restored")
	c.Break(t, topology.Legacy)
	before := ownershipClaims(t, c)
	cleaned := s.clean(t, c, 0, "changed")
	fixPaste(t, s.kubeconfig, cleaned.Undo+" --yes").Expect(t, 0)
	fixEqual(t, "the claims", ownershipClaims(t, c), before)
	fixRun(t, s.kubeconfig, 0, "managedfields", "restore", cleaned.Backup).only(t, "unchanged")
	c.Upgrade(t, topology.NewVersion, topology.NewClass)
	ownershipExpect(t, c, ownershipBlocking...)
}

func ownershipExpect(t *testing.T, c *topology.Cluster, want ...string) {
	t.Helper()
	fixEqual(t, "the blocking fields of "+c.Object.GetName(), c.BlockingFields(t), want)
}

func ownershipClaims(t *testing.T, c *topology.Cluster) []string {
	return fixClaims(c.Supervisor.Get(t, c.ControlPlane).GetManagedFields())
}

// fixClaims words managedFields without their order and times.
func fixClaims(entries []metav1.ManagedFieldsEntry) []string {
	var claims []string
	for _, e := range entries {
		claims = append(claims, fmt.Sprintln(e.Manager, e.Operation, e.APIVersion, e.Subresource, string(e.FieldsV1.GetRawBytes())))
	}
	slices.Sort(claims)
	return claims
}
