package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"kubectl-vks/internal/madeup"
)

// TestMain keeps the developer's own kubeconfig and terminal out of the tests.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"KUBECONFIG": os.DevNull, "COLUMNS": ""} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type outcome struct{ stdout, stderr string }

// run runs a command line, which must end with the code.
func run(t *testing.T, code int, args ...string) outcome {
	t.Helper()
	return runWithInput(t, "", code, args...)
}

func runWithInput(t *testing.T, stdin string, code int, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	got := Run(t.Context(), args, genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &stdout, ErrOut: &stderr})
	if got != code {
		t.Fatalf("%q: exit %d, want %d\n%s%s", args, got, code, &stdout, &stderr)
	}
	return outcome{stdout.String(), stderr.String()}
}

func writeDump(t *testing.T, s *madeup.Supervisor) string {
	t.Helper()
	dir := t.TempDir()
	if err := s.WriteDump(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// golden compares text with a file that -update rewrites.
func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		writeFile(t, path, got)
	}
	if diff := cmp.Diff(readFile(t, path), got); diff != "" {
		t.Errorf("%s differs; if that is meant, run make generate:\n%s", path, diff)
	}
}

func mustContain(t *testing.T, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if !strings.Contains(flat, phrase) {
			t.Errorf("missing %q in:\n%s", phrase, text)
		}
	}
}
