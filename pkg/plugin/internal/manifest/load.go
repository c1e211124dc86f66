package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/konfig"
	kustomize "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/document"
)

// Load reads files, directories, and "-" for stdin. There must be a cluster among them.
func Load(paths []string, stdin io.Reader) ([]*Manifest, error) {
	l := &loader{seen: map[string]bool{}}
	for _, path := range paths {
		var err error
		if path == "-" {
			text, failure := document.Read(stdin)
			err = l.add("standard input", text, failure, "")
		} else {
			err = l.path(path, "")
		}
		if err != nil {
			return nil, err
		}
	}
	if len(l.all) == 0 {
		return nil, fmt.Errorf("%s: there is no Cluster or TanzuKubernetesCluster, from line 1 to the end. "+
			"Check the path given to --proposed",
			strings.Join(paths, ", "))
	}
	return l.all, nil
}

type loader struct {
	all []*Manifest
	// seen keeps a file from being read twice, and kustomizations from going round in a circle.
	seen map[string]bool
}

// path reads a file or a directory. A namespace, if given, is a kustomization's, and wins.
func (l *loader) path(path, namespace string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading %s: no such file or directory. Check the path given to --proposed", path)
	} else if err != nil {
		return err
	}
	resolved, _ := filepath.Abs(path) // without it, a file counts twice and is refused
	key := resolved + "\x00" + namespace
	if l.seen[key] {
		return nil
	}
	l.seen[key] = true
	if info.IsDir() {
		return l.directory(path, namespace)
	}
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), info.Name()) {
		return l.kustomization(path, namespace)
	}
	text, err := document.ReadFile(path)
	return l.add(path, text, err, namespace)
}

func (l *loader) add(file string, text []byte, err error, namespace string) error {
	// A repository also holds other programs' templates, which need not parse.
	if err == nil && !mentionsCluster.Match(text) {
		return nil
	}
	var found []*Manifest
	if err == nil {
		found, err = Parse(text, file)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	for _, m := range found {
		api.SetNamespace(m.Object, cmp.Or(namespace, m.Name().Namespace))
	}
	l.all = append(l.all, found...)
	return nil
}

func (l *loader) directory(dir, namespace string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains(konfig.RecognizedKustomizationFileNames(), entry.Name()) {
			return l.kustomization(filepath.Join(dir, entry.Name()), namespace)
		}
	}
	for _, entry := range entries {
		name := entry.Name()
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
		if strings.HasPrefix(name, ".") || (!entry.IsDir() && !isManifest) {
			continue
		}
		if err := l.path(filepath.Join(dir, name), namespace); err != nil {
			return err
		}
	}
	return nil
}

// kustomization follows one that lists files, and sets their namespace and labels. Building it here could fetch from the network.
func (l *loader) kustomization(file, namespace string) error {
	text, err := document.ReadFile(file)
	var k kustomize.Kustomization
	if err == nil {
		err = yaml.Unmarshal(text, &k)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w. Correct it", file, err)
	}
	k.FixKustomization()
	dir, before := filepath.Dir(file), len(l.all)
	refuse := func(word string) error {
		line := (&Manifest{Line: 1, Lines: strings.Split(string(text), "\n")}).LineOf(word)
		return fmt.Errorf("reading %s: line %d: only kustomize can apply %s. Pipe kustomize build %s into --proposed -",
			file, line, word, dir)
	}
	for _, resource := range k.Resources {
		path := filepath.Join(dir, resource)
		if _, err := os.Stat(path); err != nil {
			return refuse(resource)
		}
		if err := l.path(path, cmp.Or(namespace, k.Namespace)); err != nil {
			return err
		}
	}
	for _, key := range []string{
		"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "components", "transformers", "namePrefix", "nameSuffix",
	} {
		if len(l.all) > before && strings.Contains("\n"+string(text), "\n"+key+":") {
			return refuse(key)
		}
	}
	if len(k.HelmCharts) > 0 {
		return refuse("helmCharts")
	}
	// Rules and drain rules go by a cluster's labels.
	older := kustomize.Label{Pairs: k.CommonLabels} //nolint:staticcheck // People still write it.
	for _, common := range append(k.Labels, older) {
		for _, m := range l.all[before:] {
			m.Object.Head().Labels = labels.Merge(m.Object.Head().Labels, common.Pairs)
		}
	}
	return nil
}
