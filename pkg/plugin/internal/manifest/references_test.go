package manifest

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	kustomize "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func TestNothingIsFetched(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte(configMap))
	}))
	defer server.Close()
	address := strings.Replace(server.URL, "://", "://me:hunter2@", 1) + "/x.yaml?private_token=hunter3"
	builtin := func(field, kind, config string) string {
		return field + ":\n- |\n  apiVersion: builtin\n  kind: " + kind + "\n  metadata: {name: p}\n  " + config
	}
	for name, text := range map[string]string{
		"resources":                   "resources: [../base, 'URL']",
		"bases":                       "bases: ['URL']",
		"components":                  "components: ['URL']",
		"crds":                        "crds: ['URL']",
		"configurations":              "configurations: ['URL']",
		"openapi":                     "openapi: {path: 'URL'}",
		"patches":                     "patches: [{path: 'URL'}]",
		"a field in another case":     "Patches: [{PATH: 'URL'}]",
		"patchesJson6902":             "patchesJson6902: [{path: 'URL', target: {name: shop}}]",
		"patchesStrategicMerge":       "patchesStrategicMerge: ['URL']",
		"replacements":                "replacements: [{path: 'URL'}]",
		"configMapGenerator":          "configMapGenerator: [{name: a, envs: ['URL']}]",
		"its older field":             "configMapGenerator: [{name: a, env: 'URL'}]",
		"secretGenerator":             "secretGenerator: [{name: a, files: ['key=PLAIN']}]",
		"generators":                  "generators: ['URL']",
		"transformers":                "transformers: ['URL']",
		"validators":                  "validators: ['URL']",
		"a transformer in a file":     "transformers: [t.yaml]",
		"a base's resources":          "resources: [../base, ../remote]",
		"a PatchTransformer":          builtin("transformers", "PatchTransformer", "path: 'URL'"),
		"a strategic merge":           builtin("transformers", "PatchStrategicMergeTransformer", "paths: ['URL']"),
		"a ReplacementTransformer":    builtin("transformers", "ReplacementTransformer", "replacements: [{path: 'URL'}]"),
		"a ValueAddTransformer":       builtin("validators", "ValueAddTransformer", "targetFilePath: 'URL'"),
		"a ConfigMapGenerator plugin": builtin("generators", "ConfigMapGenerator", "files: ['PLAIN']"),
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.HasPrefix(text, "resources") {
				text = "resources: [../base]\n" + text
			}
			enter(t, withBase(files{
				"prod/kustomization.yaml":   edit(text, "URL", address, "PLAIN", server.URL+"/x"),
				"prod/t.yaml":               "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: " + address,
				"remote/kustomization.yaml": "resources:\n- " + address,
			}))
			requests.Store(0)
			_, _, err := Load([]string{"prod"}, nil)
			if err == nil || !strings.Contains(err.Error(), "remote address") || strings.Contains(err.Error(), "hunter") {
				t.Errorf("got %v, want a refusal without the credentials", err)
			}
			if n := requests.Load(); n != 0 {
				t.Errorf("the server got %d requests", n)
			}
			// The control: kustomize alone does fetch it. For a component it would run git, which may be missing.
			if name != "components" {
				_, err = runKustomize(filesys.MakeFsOnDisk(), "prod")
				if requests.Load() == 0 {
					t.Errorf("kustomize made no request either: %v", err)
				}
			}
		})
	}
}

func TestRemote(t *testing.T) {
	for text, want := range map[string]bool{
		"github.com/org/repo//dir?ref=v1": true, "GitHub.com:org/repo": true, "git@example.com:org/repo.git": true,
		"git::example.com/repo": true, "ssh://example.com/repo": true, "HTTPS://example.com/a.yaml": true, "http:a": true,
		"../base": false, "app@v1.yaml": false, "github.com.yaml": false, "./github.com/org": false, "/absolute": false,
	} {
		if got := remote.MatchString(text); got != want {
			t.Errorf("%s: remote is %v, want %v", text, got, want)
		}
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	for name, text := range map[string]string{
		"an address without a scheme": "resources: [../base, 'git.example.com/repo?private_token=hunter2']",
		"a literal":                   "resources: [../base]\nsecretGenerator: [{name: a, literals: [hunter2]}]",
		"an address in a patch":       "resources: [../base]\npatches: [{patch: 'see file:///repo?key2=hunter2'}]",
		"an address as a key":         "resources: [../base]\nfile:///repo?x=hunter2: a",
	} {
		t.Run(name, func(t *testing.T) {
			enter(t, withBase(files{"prod/kustomization.yaml": text}))
			if _, _, err := Load([]string{"prod"}, nil); err == nil || strings.Contains(err.Error(), "hunter") {
				t.Errorf("got %v, want an error without the secret", err)
			}
		})
	}
}

// A new version of kustomize may add a field that names a file, which referencesOf must then list.
func TestEveryKustomizationFieldIsKnown(t *testing.T) {
	known := strings.Fields(`TypeMeta MetaData OpenAPI NamePrefix NameSuffix Namespace CommonLabels Labels CommonAnnotations
		PatchesStrategicMerge PatchesJson6902 Patches Images ImageTags Replacements Replicas Vars SortOptions Resources Components Crds
		Bases ConfigMapGenerator SecretGenerator HelmGlobals HelmCharts HelmChartInflationGenerator GeneratorOptions Configurations
		Generators Transformers Validators BuildMetadata`)
	for field := range reflect.TypeFor[kustomize.Kustomization]().Fields() {
		if !slices.Contains(known, field.Name) {
			t.Errorf("check whether the new field %s can name a file", field.Name)
		}
	}
}
