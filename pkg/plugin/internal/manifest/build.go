package manifest

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	kustomize "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// build runs kustomize on the first kustomization of a tree that has no obstacle, and returns the clusters in its output.
func build(tree []*kustomization) ([]*Manifest, error) {
	root := tree[0]
	files, err := newCheckedFiles(tree)
	if err != nil {
		return nil, err
	}
	failed := func(err error) error {
		return fmt.Errorf("building %s: kustomize failed: %s. Run kustomize build %s, and correct what it reports",
			root.file, withoutSecrets(err), root.dir.name)
	}
	output, err := runKustomize(files, root.dir.real)
	if err != nil {
		return nil, failed(err)
	}
	sources := newSources(tree)
	var manifests []*Manifest
	for _, res := range output.Resources() {
		origin, _ := res.GetOrigin() // a patch may have replaced the annotations
		m := &Manifest{Kustomization: root.file}
		m.JSON, err = finalJSON(res, root)
		if err != nil {
			return nil, cmp.Or(sources.firstPlaceholder(), failed(err))
		}
		if h := headerOf(m.JSON); h.isMeantAsCluster() {
			sources.locate(m, h, origin)
			if err := m.decode(); err != nil {
				return nil, err
			}
			manifests = append(manifests, m)
		}
	}
	return manifests, nil
}

func runKustomize(files filesys.FileSystem, dir string) (output resmap.ResMap, err error) {
	defer recoverAsError(&err)
	options := krusty.MakeDefaultOptions() // plugins and Helm are off
	// Flux allows a kustomization to use files outside its directory.
	options.LoadRestrictions = kustomize.LoadRestrictionsNone
	return krusty.MakeKustomizer(options).Run(files, dir)
}

// recoverAsError is deferred around calls of kustomize, which panics on some malformed objects and patches.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// finalJSON returns an object as it would be built if newCheckedFiles had not asked for its origin.
func finalJSON(res *resource.Resource, root *kustomization) (_ []byte, err error) {
	defer recoverAsError(&err)
	if !slices.Contains(root.spec.BuildMetadata, kustomize.OriginAnnotations) {
		if err := res.SetOrigin(nil); err != nil {
			return nil, err
		}
	}
	return res.MarshalJSON()
}

// checkedFiles is the disk as kustomize sees it. It can read only the files that were
// scanned, with the content that was checked for remote addresses.
type checkedFiles struct {
	filesys.FileSystem
	// kustomizations are by the real path of their directory, and inputs by their own.
	kustomizations map[string][]byte
	inputs         map[string]*inputFile
}

func newCheckedFiles(tree []*kustomization) (*checkedFiles, error) {
	files := &checkedFiles{FileSystem: filesys.MakeFsOnDisk(), kustomizations: map[string][]byte{}, inputs: map[string]*inputFile{}}
	for i, k := range tree {
		spec := k.spec
		if i == 0 {
			spec.BuildMetadata = append(slices.Clone(spec.BuildMetadata), kustomize.OriginAnnotations)
		}
		text, err := yaml.Marshal(spec)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", k.file, err)
		}
		files.kustomizations[k.dir.real] = text
		for _, name := range slices.Sorted(maps.Keys(k.inputs)) {
			input := k.inputs[name]
			if err := checkYAML(input.text); err != nil {
				return nil, cmp.Or(firstPlaceholder(wholeFile(input.name, input.text)), fmt.Errorf("reading %s: %w", input.name, err))
			}
			if files.inputs[input.real] == nil || input.role != dataRole {
				files.inputs[input.real] = input
			}
		}
	}
	return files, nil
}

// ReadFile implements filesys.FileSystem.
func (f *checkedFiles) ReadFile(name string) ([]byte, error) {
	file, err := resolve(name)
	if err != nil {
		return nil, err
	}
	if text := f.kustomizations[filepath.Dir(name)]; text != nil && isKustomizationFile(name) {
		return text, nil
	}
	switch input := f.inputs[file.real]; {
	case input == nil:
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	case input.role == dataRole:
		return os.ReadFile(input.real)
	default:
		return input.text, nil
	}
}
