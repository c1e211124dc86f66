// Command fakegoreleaser stands in for GoReleaser in the krew test, so that `make test` needs only Go.
//
// It reads .goreleaser.yaml on standard input, and takes the build's settings and the archive's name and files from it.
// It refuses a setting that it does not know. TestSoakRelease checks that GoReleaser makes the same archive.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

type ignored = json.RawMessage

type definition struct {
	ProjectName string `json:"project_name"`
	Builds      [1]struct {
		Main, Binary        string
		Targets             [1]string
		Env, Flags, Ldflags []string
		ModTimestamp        ignored `json:"mod_timestamp"`
	}
	Archives [1]struct {
		NameTemplate string `json:"name_template"`
		Formats      [1]string
		Files        []struct {
			Src  string
			Info ignored
		}
		FormatOverrides ignored `json:"format_overrides"`
		BuildsInfo      ignored `json:"builds_info"`
	}
	Version, Snapshot, Checksum, Changelog, Release ignored
}

func main() {
	text, err := io.ReadAll(os.Stdin)
	check(err)
	var d definition
	check(yaml.UnmarshalStrict(text, &d))
	build, archive := d.Builds[0], d.Archives[0]
	goos, goarch, _ := strings.Cut(build.Targets[0], "_")
	expand := func(text string) string {
		env := map[string]string{"VERSION": os.Getenv("VERSION"), "COMMIT": os.Getenv("COMMIT")}
		data := map[string]any{"ProjectName": d.ProjectName, "Os": goos, "Arch": goarch, "Env": env}
		var out strings.Builder
		check(template.Must(template.New("").Option("missingkey=error").Parse(text)).Execute(&out, data))
		return out.String()
	}

	check(os.RemoveAll("dist"))
	ldflags := expand(strings.Join(build.Ldflags, " "))
	run(slices.Concat([]string{"env"}, build.Env, []string{"go", "build"}, build.Flags,
		[]string{"-ldflags", ldflags, "-o", "dist/" + build.Binary, build.Main}))

	name := expand(archive.NameTemplate) + "." + archive.Formats[0]
	tar := []string{"tar", "-czf", "dist/" + name}
	for _, file := range archive.Files {
		tar = append(tar, file.Src)
	}
	run(append(tar, "-C", "dist", build.Binary))

	artifacts, err := json.Marshal([]map[string]string{
		{"type": "Archive", "name": name, "path": "dist/" + name, "goos": goos, "goarch": goarch},
	})
	check(err)
	check(os.WriteFile("dist/artifacts.json", artifacts, 0o644))
}

func run(args []string) {
	if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		log.Fatalf("%q: %v\n%s", args, err, output)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
