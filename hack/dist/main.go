// Command dist builds the release archives, their checksums and the krew manifest in dist/.
// It publishes nothing. Run it from the root of the checkout, as `make dist` does.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"
)

// With no address given, the manifest works where dist/ is served on this host, and nowhere else.
const defaultURL = "http://127.0.0.1:8000"

var (
	allPlatforms = []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64", "windows/arm64"}

	krewVersion = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	krewURL     = regexp.MustCompile(`^https?://\S+$`)
)

// release is what is being built. The manifest's template reads the exported fields.
type release struct {
	Version  string
	Archives []archive

	commit string
	date   time.Time
}

type archive struct{ OS, Arch, Name, URL, SHA256 string }

func main() {
	platforms := flag.String("platforms", "", "OS/ARCH pairs, separated by commas or spaces; by default all")
	base := flag.String("url", "", "the directory from which the archives will be served; by default "+defaultURL)
	version := flag.String("version", "", "by default the tag of this commit, else a pre-release that names the commit")
	flag.Parse()
	log.SetFlags(0)
	log.SetPrefix("dist: ")
	if err := run(*platforms, cmp.Or(*base, defaultURL), *version); err != nil {
		log.Fatal(err)
	}
}

func run(platformList, base, version string) error {
	platforms, err := parsePlatforms(platformList)
	if err != nil {
		return err
	}
	address, err := url.Parse(base)
	if err != nil || !krewURL.MatchString(base) {
		return fmt.Errorf("krew needs a RELEASE_URL that starts with http:// or https://, not %q", base)
	}
	r, err := describeCheckout()
	if err != nil {
		return err
	}
	if r.Version = cmp.Or(version, r.Version); !krewVersion.MatchString(r.Version) {
		return fmt.Errorf("krew needs a VERSION such as v1.2.3, not %q", r.Version)
	}
	manifest, err := template.ParseFiles("krew-manifest/vks.yaml")
	if err != nil {
		return err
	}

	if err := os.RemoveAll("dist"); err != nil {
		return err
	}
	if err := os.MkdirAll("dist/krew", 0o755); err != nil {
		return err
	}
	var checksums, filled bytes.Buffer
	for _, platform := range platforms {
		log.Print("building ", platform)
		a, err := r.pack(platform)
		if err != nil {
			return fmt.Errorf("building %s: %w", platform, err)
		}
		a.URL = address.JoinPath(a.Name).String()
		r.Archives = append(r.Archives, a)
		fmt.Fprintf(&checksums, "%s  %s\n", a.SHA256, a.Name)
	}
	if err := os.WriteFile("dist/checksums.txt", checksums.Bytes(), 0o644); err != nil {
		return err
	}
	if err := manifest.Execute(&filled, r); err != nil {
		return err
	}
	if err := os.WriteFile("dist/krew/vks.yaml", filled.Bytes(), 0o644); err != nil {
		return err
	}
	log.Printf("dist/krew/vks.yaml has %s, and expects the archives at %s", r.Version, base)
	return nil
}

func parsePlatforms(list string) ([]string, error) {
	platforms := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if len(platforms) == 0 {
		return allPlatforms, nil
	}
	for _, platform := range platforms {
		if !slices.Contains(allPlatforms, platform) {
			return nil, fmt.Errorf("PLATFORMS has %q, which is not one of %s", platform, strings.Join(allPlatforms, ", "))
		}
	}
	// krew refuses a manifest that has a platform twice.
	slices.Sort(platforms)
	return slices.Compact(platforms), nil
}

// pack writes one platform's archive into dist/.
func (r release) pack(platform string) (archive, error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	program, extension, write := "dist/kubectl-vks", "tar.gz", writeTarGz
	if goos == "windows" {
		program, extension, write = "dist/kubectl-vks.exe", "zip", writeZip
	}
	if err := r.compile(goos, goarch, program); err != nil {
		return archive{}, err
	}
	defer func() { _ = os.Remove(program) }()

	files := []file{{name: "LICENSE", mode: 0o644}, {name: "plugins.yaml", mode: 0o644}, {name: program, mode: 0o755}}
	for i, f := range files {
		content, err := os.ReadFile(f.name)
		if err != nil {
			return archive{}, err
		}
		files[i].name, files[i].content = filepath.Base(f.name), content
	}
	var packed bytes.Buffer
	if err := write(&packed, files, r.date); err != nil {
		return archive{}, err
	}
	a := archive{
		OS: goos, Arch: goarch,
		Name:   fmt.Sprintf("kubectl-vks_%s_%s_%s.%s", r.Version, goos, goarch, extension),
		SHA256: fmt.Sprintf("%x", sha256.Sum256(packed.Bytes())),
	}
	return a, os.WriteFile(filepath.Join("dist", a.Name), packed.Bytes(), 0o644)
}

// compile builds a static program that does not depend on who builds it, or where.
func (r release) compile(goos, goarch, program string) error {
	ldflags := fmt.Sprintf("-s -w -X kubectl-vks/pkg/plugin.version=%s -X kubectl-vks/pkg/plugin.commit=%s", r.Version, r.commit)
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags", ldflags, "-o", program, "./cmd/kubectl-vks")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch, "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
