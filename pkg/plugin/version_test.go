package plugin

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

func TestBuildPrefersTheLinkerThenGo(t *testing.T) {
	recorded := &debug.BuildInfo{Main: debug.Module{Version: "v0.2.0"}, Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}}}
	if linked := (build{"v1.0.0", "def"}); linked.orFrom(recorded) != linked {
		t.Errorf("a release reports %v", linked.orFrom(recorded))
	}
	if got := (build{}).orFrom(recorded); got != (build{"v0.2.0", "abc"}) {
		t.Errorf("go install reports %v", got)
	}
	for _, info := range []*debug.BuildInfo{nil, {}, {Main: debug.Module{Version: "(devel)"}}} {
		if got := (build{}).orFrom(info); got.version != "devel" || !strings.Contains(got.commit, "-buildvcs=true") {
			t.Errorf("a build with no record reports %v", got)
		}
	}
}

func TestVersionIsThatOfTheReports(t *testing.T) {
	reported := run(t, 3, "preflight", "-f", example, "-o", "jsonpath={.toolVersion}").stdout
	mustContain(t, run(t, 0, "version").stdout, "kubectl-vks "+reported+" Commit:", runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
}

func TestVersionFlag(t *testing.T) {
	if got, want := run(t, 0, "--version").stdout, run(t, 0, "version").stdout; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
