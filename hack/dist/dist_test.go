package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"time"
)

// The integration tests install a release with krew. These cover what one platform and one commit cannot show.

var committed = time.Date(2026, 3, 10, 15, 40, 0, 0, time.FixedZone("CET", 3600))

func TestPseudoVersion(t *testing.T) {
	for lastTag, want := range map[string]string{
		"":            "v0.0.0-20260310144000-0123456789ab",
		"v1.2.9":      "v1.2.10-0.20260310144000-0123456789ab",
		"v1.3.0-rc.1": "v1.3.0-rc.1.0.20260310144000-0123456789ab",
	} {
		if got := pseudoVersion(lastTag, committed, "0123456789ab"); got != want {
			t.Errorf("after %q: got %s, want %s", lastTag, got, want)
		}
	}
}

func TestParsePlatforms(t *testing.T) {
	for list, want := range map[string]string{
		"":                                     "darwin/amd64 darwin/arm64 linux/amd64 linux/arm64 windows/amd64 windows/arm64",
		"linux/amd64":                          "linux/amd64",
		"linux/arm64,darwin/arm64 linux/arm64": "darwin/arm64 linux/arm64",
	} {
		if got, err := parsePlatforms(list); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: got %q and %v, want %s", list, got, err, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	t.Chdir(t.TempDir())
	for setting, err := range map[string]error{
		"PLATFORMS":   run("linux", defaultURL, ""),
		"RELEASE_URL": run("", "files.example.com", ""),
		"VERSION":     run("", defaultURL, "1.2"),
	} {
		if err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("want an error that names %s, got %v", setting, err)
		}
	}
}

func TestZip(t *testing.T) {
	files := []file{{name: "kubectl-vks.exe", mode: 0o755, content: []byte("program")}}
	var here, elsewhere bytes.Buffer
	if err := writeZip(&here, files, committed); err != nil {
		t.Fatal(err)
	}
	if err := writeZip(&elsewhere, files, committed.UTC()); err != nil || !bytes.Equal(here.Bytes(), elsewhere.Bytes()) {
		t.Errorf("another time zone gives another archive (error: %v)", err)
	}
	unpacked, err := zip.NewReader(bytes.NewReader(here.Bytes()), int64(here.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(unpacked, "kubectl-vks.exe"); err != nil || string(content) != "program" {
		t.Errorf("got %q and %v", content, err)
	}
}
