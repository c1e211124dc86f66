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

const handAddedArgument = "audit-log-maxage"

var allBlockingFields = []string{"cloud-provider", "diskSetup", "mounts"}

// ownershipTests is a real topology controller, and the way to run the fix against it.
type ownershipTests struct {
	*topology.Controller
	kubeconfig string
}

func TestBrokenOwnership(t *testing.T) {
	t.Parallel()
	for _, generation := range []testbed.Generation{testbed.V1beta1, testbed.V1beta2} {
		t.Run(string(generation), func(t *testing.T) {
			t.Parallel()
			controller := topology.Start(t, generation)
			s := ownershipTests{controller, testbed.Kubeconfig(t, controller.Supervisor.Admin.Context("sv", topology.Namespace))}
			tests := map[string]func(*testing.T){"healthy": s.healthy, "restore": s.restore}
			for _, state := range topology.BrokenOwnerships {
				tests[string(state)] = func(t *testing.T) { s.fix(t, state) }
			}
			maps.Copy(tests, s.traps())
			runConcurrently(t, tests)
		})
	}
}

func (s ownershipTests) clean(t *testing.T, c *topology.Cluster, code int, status string, flags ...string) fixResult {
	t.Helper()
	return runFix(t, s.kubeconfig, code, append([]string{"managedfields", "clean", c.Object.GetName()}, flags...)...).only(t, status)
}

func (s ownershipTests) healthy(t *testing.T) {
	c := s.NewCluster(t, "healthy")
	s.clean(t, c, 0, "unchanged", "--allow-rollout")
	expectBlockingFields(t, c, allBlockingFields...)
	c.Upgrade(t, topology.NewVersion, topology.NewClass)
	expectBlockingFields(t, c)
}

func (s ownershipTests) fix(t *testing.T, state topology.Ownership) {
	control, fixed := s.NewCluster(t, string(state)+"-control"), s.NewCluster(t, string(state))
	for _, c := range []*topology.Cluster{control, fixed} {
		c.AddArgument(t, handAddedArgument, "30")
		c.Break(t, state)
	}

	spec := fixed.Spec(t)
	found := testbed.Run(t, s.kubeconfig, "preflight", string(state), "--check", "managed-fields", "-o", "json")
	finding := decode[preflightReport](t, found.Stdout).of(t, "managed-fields", string(state))
	needsRollout := state != topology.Legacy && state != topology.BeforeFirstApply
	expectEqual(t, "the finding asks for --allow-rollout", strings.Contains(finding.Command, "--allow-rollout"), needsRollout)
	if needsRollout {
		// Only in the stuck state is there a co-owner to strip first.
		status := "unchanged"
		if state == topology.Stuck {
			status = "changed"
		}
		mustContain(t, s.clean(t, fixed, 3, status).Command, "--allow-rollout")
		s.clean(t, fixed, 3, "unchanged")
		expectEqual(t, "the spec without --allow-rollout", fixed.Spec(t), spec)
	}
	result := decode[fixReport](t, runInShell(t, s.kubeconfig, finding.Command+" --yes -o json").Expect(t, 0).Stdout).only(t, "changed")
	expectEqual(t, "the plan warns of a rollout", result.Rollout, needsRollout)
	if needsRollout {
		backup, err := os.ReadFile(result.Backup)
		must(t, err)
		for _, text := range []string{strings.Join(result.Steps, " "), string(backup)} {
			mustContain(t, text, "/var/lib/etcd", "/dev/sdb1", "external")
		}
	} else {
		expectEqual(t, "the spec without --allow-rollout", fixed.Spec(t), spec)
	}
	s.clean(t, fixed, 0, "unchanged", "--allow-rollout")

	control.Upgrade(t, topology.NewVersion, topology.NewClass)
	fixed.Upgrade(t, topology.NewVersion, topology.NewClass)
	fixed.WaitUntilUnblocked(t)
	kept := slices.Contains(fixed.Arguments(t), handAddedArgument)
	if state == topology.Empty {
		// With no record of who set it, the argument is handed over with the rest, and the plan says so.
		mustContain(t, strings.Join(result.Steps, " "), handAddedArgument+` to capi-topology, which may remove it: "30"`)
		expectEqual(t, "the hand-added argument is kept", kept, false)
	} else {
		expectEqual(t, "the hand-added argument is kept", kept, true)
	}

	// Cluster API 1.14 mends two of the states itself, one of them only in part.
	switch {
	case s.Generation == testbed.V1beta2 && state == topology.BeforeFirstApply:
		control.WaitUntilUnblocked(t)
	case s.Generation == testbed.V1beta2 && state == topology.Empty:
		expectBlockingFields(t, control, "diskSetup", "mounts")
		expectEqual(t, "Cluster API's own repair keeps the hand-added argument", slices.Contains(control.Arguments(t), handAddedArgument), kept)
	default:
		expectBlockingFields(t, control, allBlockingFields...)
	}
}

// After a restore the upgrade is as stuck as it would have been.
func (s ownershipTests) restore(t *testing.T) {
	c := s.NewCluster(t, "restored")
	c.Break(t, topology.Legacy)
	before := claimsOf(t, c)
	cleaned := s.clean(t, c, 0, "changed")
	runInShell(t, s.kubeconfig, cleaned.Undo+" --yes").Expect(t, 0)
	expectEqual(t, "the claims", claimsOf(t, c), before)
	runFix(t, s.kubeconfig, 0, "managedfields", "restore", cleaned.Backup).only(t, "unchanged")
	c.Upgrade(t, topology.NewVersion, topology.NewClass)
	expectBlockingFields(t, c, allBlockingFields...)
}

func expectBlockingFields(t *testing.T, c *topology.Cluster, want ...string) {
	t.Helper()
	expectEqual(t, "the blocking fields of "+c.Object.GetName(), c.BlockingFields(t), want)
}

func claimsOf(t *testing.T, c *topology.Cluster) []string {
	return describeClaims(c.Supervisor.Get(t, c.ControlPlane).GetManagedFields())
}

// describeClaims describes managedFields without their order and times.
func describeClaims(entries []metav1.ManagedFieldsEntry) []string {
	var claims []string
	for _, e := range entries {
		claims = append(claims, fmt.Sprintln(e.Manager, e.Operation, e.APIVersion, e.Subresource, string(e.FieldsV1.GetRawBytes())))
	}
	slices.Sort(claims)
	return claims
}
