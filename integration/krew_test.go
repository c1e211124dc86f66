package integration

import (
	"debug/elf"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// pathWithGit returns a PATH setting: these directories, the caller's, and last a stand-in for a missing git.
func pathWithGit(t *testing.T, first ...string) string {
	t.Helper()
	dirs := slices.Concat(first, []string{os.Getenv("PATH"), testbed.Repository(t, "integration", "krew", "fallback")})
	return "PATH=" + strings.Join(dirs, string(os.PathListSeparator))
}

// runTool runs a build tool with the caller's environment, and so its caches.
// It has no time limit: a first build compiles client-go.
func runTool(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	// Through env, so that the program is looked for on the new PATH.
	cmd := exec.CommandContext(t.Context(), "env", slices.Concat([]string{pathWithGit(t)}, env, []string{program}, args)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "VERSION=", "PLATFORMS=", "RELEASE_URL=", "MAKEFLAGS=", "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}

func commitAll(t *testing.T, dir string) {
	t.Helper()
	runTool(t, dir, nil, "git", "init", "--quiet")
	runTool(t, dir, nil, "git", "add", "--all")
	runTool(t, dir, nil, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Test")
}

// copySources copies what a release is made from to a new directory.
func copySources(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	runTool(t, testbed.Repository(t), nil, "cp", "-R", "cmd", "pkg", "internal", "hack", "krew-manifest",
		"go.mod", "go.sum", "Makefile", ".goreleaser.yaml", "LICENSE", "plugins.yaml", ".gitignore", dir)
	return dir
}

// buildKrew builds krew and its validator, and returns the directory to put on PATH.
func buildKrew(t *testing.T) string {
	t.Helper()
	bin := t.TempDir()
	runTool(t, testbed.Repository(t, "integration", "krew"), nil, "go", "build", "-buildvcs=false", "-o", bin, "tool")
	// A wrapper, since the validator clears the environment of the krew that it runs.
	writeScript(t, filepath.Join(bin, "kubectl-krew"), fmt.Sprintf(
		"#!/bin/sh\nKREW_NO_UPGRADE_CHECK=1 KREW_DEFAULT_INDEX_URI='%[1]s/no-index' exec '%[1]s/krew' \"$@\"\n", bin))
	if err := os.Symlink(testbed.Program(t, "kubectl"), filepath.Join(bin, "kubectl")); err != nil {
		t.Fatal(err)
	}
	return bin
}

var hostPlatform = "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH

// withFakeGoReleaser returns the environment in which make dist needs no GoReleaser.
func withFakeGoReleaser(t *testing.T) []string {
	t.Helper()
	bin := t.TempDir()
	if err := os.Symlink(testbed.Build(t, "integration/fakegoreleaser"), filepath.Join(bin, "goreleaser")); err != nil {
		t.Fatal(err)
	}
	return []string{pathWithGit(t, bin)}
}

func archiveOf(version string) string {
	return fmt.Sprintf("kubectl-vks_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
}

func TestInstallWithKrew(t *testing.T) {
	t.Parallel()
	testInstall(t, withFakeGoReleaser(t))
}

func TestReleaseRefusesBadSettings(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"PLATFORMS=linux", "RELEASE_URL=files.example.com", "VERSION=1.2"} {
		release := testbed.Command{Program: filepath.Join(copySources(t), "hack", "release"), Env: []string{setting}}
		name, value, _ := strings.Cut(setting, "=")
		mustContain(t, release.Run(t).Expect(t, 1).Stderr, name, "'"+value+"'")
	}
}

// testInstall runs make dist in an environment, and installs the result in each way that the docs describe.
func testInstall(t *testing.T, distEnv []string) {
	checkout, bin := copySources(t), buildKrew(t)
	commitAll(t, checkout)
	dist := filepath.Join(checkout, "dist")
	manifest := filepath.Join(dist, "krew", "vks.yaml")
	commit := runTool(t, checkout, nil, "git", "rev-parse", "--short=12", "HEAD")
	kubeconfig := testbed.Kubeconfig(t, loadSupervisor(t, madeup.Troubled(madeup.V1beta1, time.Now())).Admin.Context("sv1", "team-a"))

	// jumpHost is a new home that has kubectl and krew, far from the checkout.
	jumpHost := func(t *testing.T, program string) testbed.Command {
		home := t.TempDir()
		path := pathWithGit(t, filepath.Join(home, ".krew", "bin"), bin)
		return testbed.Command{Program: filepath.Join(bin, program), Home: home, Kubeconfig: kubeconfig, Env: []string{path}}
	}
	works := func(t *testing.T, kubectl testbed.Command, version string) {
		t.Helper()
		mustContain(t, kubectl.Run(t, "vks", "version").Expect(t, 0).Stdout, "kubectl-vks "+version+" Commit: "+commit)
		report := decode[preflightReport](t, kubectl.Run(t, "vks", "preflight", "shop", "--no-workload", "-o", "json").Expect(t, 3).Stdout)
		if report.ToolVersion != version || report.of(t, "pinniped-drain", "shop").Status != "blocker" {
			t.Errorf("the installed plugin reports %+v", report)
		}
	}

	t.Run("from files, with no tag and no settings", func(t *testing.T) {
		runTool(t, checkout, distEnv, "make", "dist", hostPlatform)
		committed := runTool(t, checkout, []string{"TZ=UTC"}, "git", "show", "--no-patch", "--format=%cd", "--date=format-local:%Y%m%d%H%M%S")
		version := "v0.0.0-" + committed + "-" + commit
		archive := archiveOf(version)
		// Nothing of this test listens at the default address, so nothing is fetched from it.
		jumpHost(t, "validate-krew-manifest").Run(t, "-manifest", manifest, "-skip-install").Expect(t, 0)

		kubectl := jumpHost(t, "kubectl")
		installed := kubectl.Run(t, "krew", "install", "--manifest", manifest, "--archive", filepath.Join(dist, archive)).Expect(t, 0)
		mustContain(t, installed.Stderr, "kubectl vks completion shim > ~/.krew/bin/kubectl_complete-vks")
		works(t, kubectl, version)
		store := filepath.Join(kubectl.Home, ".krew", "store", "vks", version)
		mustContain(t, readFile(t, store, "LICENSE")+readFile(t, store, "plugins.yaml"), "Apache License", "vks-preflight")
		expectNoSections(t, filepath.Join(store, "kubectl-vks"), ".interp", ".dynamic", ".symtab", ".debug_info")
	})

	t.Run("from an index, with a tag and a release URL", func(t *testing.T) {
		files := httptest.NewServer(http.StripPrefix("/vks", http.FileServer(http.Dir(dist))))
		defer files.Close()
		runTool(t, checkout, nil, "git", "tag", "v0.1.0")
		runTool(t, checkout, distEnv, "make", "dist", hostPlatform, "RELEASE_URL="+files.URL+"/vks/")
		mustContain(t, jumpHost(t, "validate-krew-manifest").Run(t, "-manifest", manifest).Expect(t, 0).Stderr, "installed fine")

		index := t.TempDir()
		runTool(t, index, nil, "cp", "-R", filepath.Dir(manifest), "plugins")
		commitAll(t, index)
		kubectl := jumpHost(t, "kubectl")
		kubectl.Run(t, "krew", "index", "add", "site", "file://"+index).Expect(t, 0)
		kubectl.Run(t, "krew", "install", "site/vks").Expect(t, 0)
		works(t, kubectl, "v0.1.0")

		kubectl.Run(t, "krew", "uninstall", "vks").Expect(t, 0)
		writeScript(t, filepath.Join(dist, archiveOf("v0.1.0")), readFile(t, dist, archiveOf("v0.1.0"))+"\x00")
		mustContain(t, kubectl.Run(t, "krew", "install", "site/vks").Expect(t, 1).Stderr, "checksum does not match")
	})

	t.Run("go install", func(t *testing.T) {
		installed := testbed.Command{Program: filepath.Join(t.TempDir(), "kubectl-vks")}
		// GOFLAGS restores Go's default, which the caller's settings may have turned off.
		// With -trimpath, it reuses the packages that the release compiled.
		env := []string{"CGO_ENABLED=0", "GOBIN=" + filepath.Dir(installed.Program), "GOFLAGS=-buildvcs=auto -trimpath"}
		runTool(t, checkout, env, "go", "install", "./cmd/kubectl-vks")
		mustContain(t, installed.Run(t, "version").Expect(t, 0).Stdout, "kubectl-vks v0.", "Commit: "+commit)
		expectNoSections(t, installed.Program, ".interp", ".dynamic")
	})
}

// expectNoSections shows that a Linux program is static, or stripped.
func expectNoSections(t *testing.T, path string, sections ...string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		return
	}
	binary, err := elf.NewFile(strings.NewReader(readFile(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range sections {
		if binary.Section(section) != nil {
			t.Errorf("%s has the section %s", path, section)
		}
	}
}
