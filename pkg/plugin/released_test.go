package plugin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/collect/query"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

// released holds what the first release printed and saved. It is never regenerated.
const released = "testdata/released/"

func TestReleasedFlagsAreKept(t *testing.T) {
	var flags *pflag.FlagSet
	for line := range strings.Lines(readFile(t, released+"flags.txt")) {
		if !strings.HasPrefix(line, " ") {
			cmd, rest, err := commandTree().Find(strings.Fields(strings.TrimSuffix(line, ":\n")))
			if err != nil || len(rest) > 0 {
				t.Fatalf("no command %s", line)
			}
			flags = cmd.LocalFlags()
			continue
		}
		short, long, _ := strings.Cut(strings.TrimSpace(line), "--")
		name, value, _ := strings.Cut(long, "=")
		f := flags.Lookup(name)
		if f == nil || !strings.Contains("-"+f.Shorthand+", ", short) || f.DefValue != strings.Trim(value, "'") {
			t.Errorf("the flag %s has gone or changed: %+v", strings.TrimSpace(line), f)
		}
	}
}

// fieldsKept lists the ways in which now lacks something of old. Wording may change, and lists may grow.
func fieldsKept(old, now any, path string) []string {
	var lost []string
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range old {
			if slices.Contains([]string{"message", "remedy", "command", "note", "toolVersion", "partial"}, key) && fields[key] != nil {
				continue
			}
			lost = append(lost, fieldsKept(value, fields[key], path+"."+key)...)
		}
	case []any:
		items, _ := now.([]any)
		for _, item := range old {
			if !slices.ContainsFunc(items, func(other any) bool { return len(fieldsKept(item, other, "")) == 0 }) {
				lost = append(lost, fmt.Sprintf("%s lacks %v", path, item))
			}
		}
	default:
		if old != now {
			lost = append(lost, fmt.Sprintf("%s was %v, and is %v", path, old, now))
		}
	}
	return lost
}

func TestReleasedSnapshotGivesTheReleasedReports(t *testing.T) {
	// The first release knew of no stall in v1.33.6, and so did not steer round it.
	facts := strings.ReplaceAll(run(t, 0, "checks", "--print-vendor-data").stdout, "stalls: true", "stalls: false")
	vendor := writeFile(t, t.TempDir()+"/vendor.yaml", facts)
	for _, command := range []string{"preflight", "path"} {
		now := parse[any](t, run(t, 3, command, "-f", released+"snapshot", "--vendor-data", vendor, "-o", "json").stdout)
		for _, lost := range fieldsKept(parse[any](t, readFile(t, released+command+".json")), now, command) {
			t.Error(lost)
		}
	}
	run(t, 0, "preflight", "docs", "-f", released+"snapshot")
	run(t, 0, "preflight", "billing", "docs", "--supervisor", "-f", released+"snapshot", "--waivers", released+"waivers.yaml")
}

func releasedRights(t *testing.T, file string) map[string][]string {
	return rightsIn(t, readFile(t, released+file))
}

func TestReleasedRolesAreKept(t *testing.T) {
	now := printedRights(t, "--server-check", "--workload-from-secret")
	for role, rights := range releasedRights(t, "roles.yaml") {
		for _, right := range rights {
			if !slices.Contains(now[role], right) {
				t.Errorf("%s may no longer %s", role, right)
			}
		}
	}
}

// Whatever the released roles do not grant must be marked as added, or its lack would turn an exit 0 into 4.
func TestReleasedRolesGrantAllThatIsNotMarkedAsAdded(t *testing.T) {
	rights := releasedRights(t, "roles.yaml")
	maps.Copy(rights, releasedRights(t, "roles-by-check.yaml"))
	verify := func(prefix string, set check.Set) {
		for _, source := range query.NewPlan(set.Needs()).Resources() {
			role := map[input.Location]string{
				input.PublicClasses: "classes", input.ClassNamespace: "classes", input.WorkloadCluster: "workload",
				input.AllNamespaces: "supervisor", input.ServicesNamespace: "supervisor", input.ClusterNamespace: "namespace",
			}[source.Location]
			if role == "namespace" && source.Kind.ClusterScoped {
				role = "cluster-scoped"
			}
			right := "list " + source.Kind.Resource
			if source.Kind == api.DeprecatedAPIs {
				right = "get /metrics"
			}
			// Diagnostics are read inside a cluster only if it can be entered.
			optional := role == "workload" && !slices.ContainsFunc(set, (*check.Check).ReadsWorkload)
			if !source.Added && !optional && !slices.Contains(rights[prefix+role], right) {
				t.Errorf("the released role %s%s may not %s", prefix, role, right)
			}
		}
	}
	verify("kubectl-vks-", checks.Catalogue(vendordata.Builtin()))
	ids := 0
	for _, c := range checks.Builtin() {
		prefix := "kubectl-vks-" + c.ID + "-"
		if rights[prefix+"namespace"] != nil || rights[prefix+"supervisor"] != nil {
			ids++
			verify(prefix, check.Set{c})
		}
	}
	if ids != 25 {
		t.Errorf("only %d of the 25 released checks are left", ids)
	}
}
