// Command krew-manifest fills krew-manifest/vks.yaml in from the archives that
// GoReleaser has left in dist/. Run it from the root of the checkout.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"slices"
	"text/template"
)

type archive struct{ OS, Arch, URL, SHA256 string }

func main() {
	version := flag.String("version", "", "the release's version")
	base := flag.String("url", "", "the directory from which the archives will be served")
	flag.Parse()
	log.SetFlags(0)
	if err := write(*version, *base); err != nil {
		log.Fatal("krew-manifest: ", err)
	}
}

func write(version, base string) error {
	if version == "" || base == "" {
		return errors.New("-version and -url are required")
	}
	archives, err := readArchives(base)
	if err != nil {
		return err
	}
	source, err := template.ParseFiles("krew-manifest/vks.yaml")
	if err != nil {
		return err
	}
	var manifest bytes.Buffer
	if err := source.Execute(&manifest, struct {
		Version  string
		Archives []archive
	}{version, archives}); err != nil {
		return err
	}
	if err := os.MkdirAll("dist/krew", 0o755); err != nil {
		return err
	}
	return os.WriteFile("dist/krew/vks.yaml", manifest.Bytes(), 0o644)
}

func readArchives(base string) ([]archive, error) {
	const list = "dist/artifacts.json"
	raw, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	var artifacts []struct{ Type, Name, Path, Goos, Goarch string }
	if err := json.Unmarshal(raw, &artifacts); err != nil {
		return nil, fmt.Errorf("reading %s: %w", list, err)
	}
	var archives []archive
	for _, a := range artifacts {
		if a.Type != "Archive" {
			continue
		}
		content, err := os.ReadFile(a.Path)
		if err != nil {
			return nil, err
		}
		address, err := url.JoinPath(base, a.Name)
		if err != nil {
			return nil, err
		}
		archives = append(archives, archive{a.Goos, a.Goarch, address, fmt.Sprintf("%x", sha256.Sum256(content))})
	}
	if len(archives) == 0 {
		return nil, fmt.Errorf("%s lists no archive", list)
	}
	// GoReleaser lists them as they finish.
	slices.SortFunc(archives, func(a, b archive) int { return cmp.Or(cmp.Compare(a.OS, b.OS), cmp.Compare(a.Arch, b.Arch)) })
	return archives, nil
}
