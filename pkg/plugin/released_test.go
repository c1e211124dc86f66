package plugin

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"
)

// These directories hold what each release printed and saved, for made-up clusters. They are never regenerated.
const (
	preflightAndFixes  = "testdata/released/62b0db5/"
	rehearsalAndStatus = "testdata/released/3c08431/"
)

func forEachRelease(t *testing.T, test func(t *testing.T, released string)) {
	for _, released := range []string{preflightAndFixes, rehearsalAndStatus} {
		t.Run(path.Base(released), func(t *testing.T) { test(t, released) })
	}
}

func TestReleasedFlagsAreKept(t *testing.T) { forEachRelease(t, verifyFlags) }

func verifyFlags(t *testing.T, released string) {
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
func fieldsKept(old, now any, at string) []string {
	var lost []string
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range old {
			if slices.Contains([]string{"message", "remedy", "command", "note", "toolVersion", "partial"}, key) && fields[key] != nil {
				continue
			}
			lost = append(lost, fieldsKept(value, fields[key], at+"."+key)...)
		}
	case []any:
		items, _ := now.([]any)
		for _, item := range old {
			if !slices.ContainsFunc(items, func(other any) bool { return len(fieldsKept(item, other, "")) == 0 }) {
				lost = append(lost, fmt.Sprintf("%s lacks %v", at, item))
			}
		}
	default:
		if old != now {
			lost = append(lost, fmt.Sprintf("%s was %v, and is %v", at, old, now))
		}
	}
	return lost
}

func TestReleasedSnapshotGivesTheReleasedReports(t *testing.T) {
	const released = preflightAndFixes
	// That release knew of no stall in v1.33.6, and so did not avoid it.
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

// pathsOf returns the path to every field of a JSON value, with the elements of a list merged.
func pathsOf(value any, at string, paths sets.Set[string]) sets.Set[string] {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			pathsOf(child, at+"."+key, paths.Insert(at+"."+key))
		}
	case []any:
		for _, item := range value {
			pathsOf(item, at+"[]", paths)
		}
	}
	return paths
}

// releasedReport is what a script acts on in any of the reports.
type releasedReport struct {
	Verdict  string
	Clusters []struct {
		Namespace, Name, Verdict, State, Release, Target string
	}
	Results []struct{ Check, Namespace, Cluster, Status, Reason string }
}

func (o releasedReport) findings() sets.Set[string] {
	findings := sets.New[string]()
	for _, r := range o.Results {
		if r.Status != "pass" && r.Status != "skipped" {
			findings.Insert(fmt.Sprintf("%+v", r))
		}
	}
	return findings
}

func withReleasedFiles(args ...string) []string {
	return append(args, "-f", rehearsalAndStatus+"snapshot", "--vendor-data", rehearsalAndStatus+"vendor-data.yaml")
}

func TestReleasedFilesGiveTheReleasedResults(t *testing.T) {
	for _, args := range [][]string{
		{"preflight", "--rules", rehearsalAndStatus + "rules.yaml"}, {"status"}, {"path"}, {"plan", "--to", "1.34"},
	} {
		t.Run(args[0], func(t *testing.T) {
			oldText := readFile(t, rehearsalAndStatus+args[0]+".json")
			newText := run(t, 3, withReleasedFiles(append(args, "-o", "json")...)...).stdout
			old, now := parse[releasedReport](t, oldText), parse[releasedReport](t, newText)
			if len(old.Clusters) == 0 {
				t.Fatal("the released report has no clusters")
			}
			if diff := cmp.Diff(old.Clusters, now.Clusters); diff != "" || old.Verdict != now.Verdict {
				t.Errorf("the verdict was %q, and is %q. The clusters (-released +now):\n%s", old.Verdict, now.Verdict, diff)
			}
			if lost := old.findings().Difference(now.findings()); lost.Len() > 0 {
				t.Errorf("these findings are gone: %v", sets.List(lost))
			}
			oldFields := pathsOf(parse[any](t, oldText), "", sets.New[string]())
			if lost := oldFields.Difference(pathsOf(parse[any](t, newText), "", sets.New[string]())); lost.Len() > 0 {
				t.Errorf("these fields are gone: %v", sets.List(lost))
			}
		})
	}
	run(t, 0, withReleasedFiles("preflight", "docs")...)
}

func TestReleasedReportIsABaseline(t *testing.T) {
	args := withReleasedFiles("preflight", "--rules", rehearsalAndStatus+"rules.yaml", "-o", "json")
	got := parse[struct {
		Baseline string
		Resolved []struct{ Check, Cluster string }
		Results  []struct {
			Check, Cluster, Status string
			New                    bool
		}
	}](t, run(t, 3, append(args, "--baseline", rehearsalAndStatus+"preflight.json")...).stdout)
	if got.Baseline != "2026-03-10T14:40:00Z" || len(got.Resolved) > 0 {
		t.Errorf("the baseline is of %q, and these count as resolved: %+v", got.Baseline, got.Resolved)
	}
	for _, r := range got.Results {
		if r.New && r.Status == "blocker" {
			t.Errorf("the same snapshot has a new blocker: %+v", r)
		}
	}
}

// Columns may be added, but only at the end.
func TestReleasedCSVColumnsAreKept(t *testing.T) {
	for _, args := range [][]string{{"preflight"}, {"plan", "--to", "1.34"}} {
		old := strings.TrimSpace(readFile(t, rehearsalAndStatus+args[0]+".csv"))
		header, _, _ := strings.Cut(run(t, 3, withReleasedFiles(append(args, "-o", "csv")...)...).stdout, "\n")
		if !strings.HasPrefix(strings.TrimSpace(header)+",", old+",") {
			t.Errorf("the columns of %s were %s, and are %s", args[0], old, header)
		}
	}
}

func TestReleasedMetricsAreKept(t *testing.T) {
	// The names of the metrics, each with the names of its labels.
	namesIn := func(text string) sets.Set[string] {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		names := sets.KeySet(families)
		for name, family := range families {
			for _, label := range family.GetMetric()[0].GetLabel() {
				names.Insert(name + "/" + label.GetName())
			}
		}
		return names
	}
	old := namesIn(readFile(t, rehearsalAndStatus+"preflight.prom"))
	now := namesIn(run(t, 3, withReleasedFiles("preflight", "-o", "prometheus")...).stdout)
	if lost := old.Difference(now); lost.Len() > 0 || old.Len() == 0 {
		t.Errorf("of %d metrics and labels, these are gone: %v", old.Len(), sets.List(lost))
	}
}

// The credentials could list the other kinds that came with this one, so they were not an old role.
func TestA403BesideNewerRightsIsUnknown(t *testing.T) {
	files := readTree(t, rehearsalAndStatus+"snapshot")
	forbid := regexp.MustCompile(`("kind": "MachineSet",[^}]*"state": )"Read"`)
	index := files["/index.json"]
	files["/index.json"] = forbid.ReplaceAllString(index, `$1"Forbidden"`)
	if files["/index.json"] == index {
		t.Fatal("the snapshot has no reading of MachineSets")
	}
	dir := t.TempDir()
	for name, text := range files {
		writeFile(t, filepath.Join(dir, name), text)
	}
	mustContain(t, run(t, 4, "preflight", "docs", "-f", dir).stdout, "may not list machinesets")
}
