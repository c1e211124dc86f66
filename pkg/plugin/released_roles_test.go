package plugin

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/collect/query"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

func TestReleasedRolesAreKept(t *testing.T) {
	now := printedRights(t, "--server-check", "--workload-from-secret")
	forEachRelease(t, func(t *testing.T, released string) {
		for role, rights := range rightsIn(t, readFile(t, released+"roles.yaml")) {
			for _, right := range rights {
				if !slices.Contains(now[role], right) {
					t.Errorf("%s may no longer %s", role, right)
				}
			}
		}
	})
}

// releasedRoles are the roles of one run of "checks --rbac", whose names have one prefix.
type releasedRoles struct {
	rights map[string][]string
	prefix string
}

func (r releasedRoles) allow(kind *api.Kind, roles ...input.Role) bool {
	right := "list " + kind.Resource
	if kind == api.DeprecatedAPIs {
		right = "get /metrics"
	}
	return slices.ContainsFunc(roles, func(role input.Role) bool { return slices.Contains(r.rights[r.prefix+string(role)], right) })
}

// read returns what the roles may read of a snapshot.
func (r releasedRoles) read(whole *snapshot.Snapshot) *snapshot.Snapshot {
	snap := snapshottest.Clone(whole)
	for _, kind := range api.Kinds() {
		if !r.allow(kind, input.NamespaceRole, input.ClassesRole, input.ClusterScopedRole, input.SupervisorRole) {
			snapshottest.Unread(snap, false, kind, snapshot.Forbidden)
		}
		if !r.allow(kind, input.WorkloadRole) {
			snapshottest.Unread(snap, true, kind, snapshot.Forbidden)
		}
	}
	if r.rights[r.prefix+string(input.WorkloadRole)] == nil {
		snap.Workloads = nil
	}
	return snap
}

// verify checks that whatever the checks read now, and the roles do not allow, only makes the report partial.
func (r releasedRoles) verify(t *testing.T, whole *snapshot.Snapshot, set check.Set) {
	t.Helper()
	shop := types.NamespacedName{Namespace: "team-a", Name: "shop"}
	view := input.NewIndex(r.read(whole), input.Options{Checks: set.IDs()}).View(shop, nil)
	for _, resource := range query.NewPlan(set.Needs()).Resources() {
		resource.Namespace = func(*input.View) string { return shop.Namespace }
		if _, gaps := input.TryList[api.Object](view, resource); gaps.First(input.Unknown) != nil {
			t.Errorf("under the roles %s*, %s is unknown", r.prefix, resource.Kind.Name)
		}
	}
}

// An exit 0 must not become 4 because a check has come to read more than its released role allows.
func TestReleasedRolesNeverMakeAnInputUnknown(t *testing.T) {
	s := madeup.New(madeup.V1beta2, exampleTime)
	s.AddCluster("team-a", "shop", "v1.32.3")
	s.Furnish()
	whole := snapshottest.Of(s)
	catalogue := checks.Catalogue(vendordata.Builtin())
	releasedChecks := map[string]int{preflightAndFixes: 25, rehearsalAndStatus: 50}
	forEachRelease(t, func(t *testing.T, released string) {
		releasedRoles{rightsIn(t, readFile(t, released+"roles.yaml")), "kubectl-vks-"}.verify(t, whole, catalogue)

		rights := rightsIn(t, readFile(t, released+"roles-by-check.yaml"))
		found := 0
		for _, c := range catalogue {
			prefix := "kubectl-vks-" + strings.ReplaceAll(c.ID, "/", "-") + "-"
			if rights[prefix+"namespace"] != nil || rights[prefix+"supervisor"] != nil {
				found++
				releasedRoles{rights, prefix}.verify(t, whole, check.Set{c})
			}
		}
		if found != releasedChecks[released] {
			t.Errorf("only %d of the %d released checks are left", found, releasedChecks[released])
		}
	})
}
