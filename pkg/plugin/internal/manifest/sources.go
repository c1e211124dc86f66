package manifest

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"
	kustomize "sigs.k8s.io/kustomize/api/types"
)

// sources finds the places in a tree of kustomizations where a cluster of its output is written.
type sources struct {
	tree     []*kustomization
	clusters []sourceObject
	// patches are in the order in which they override each other: the one that is applied last comes first.
	patches []patchText
}

// patchText is a patch that may apply to a cluster.
type patchText struct {
	excerpt
	// names matches the names of the clusters that it is for.
	names *regexp.Regexp
}

func newSources(tree []*kustomization) *sources {
	s := &sources{tree: tree}
	for _, k := range tree {
		s.clusters = append(s.clusters, k.clusters...)
		patches := k.clusterPatches()
		slices.Reverse(patches)
		s.patches = append(s.patches, patches...)
	}
	return s
}

// locate sets the place and the sources of a cluster that was built.
func (s *sources) locate(m *Manifest, h header, origin *resource.Origin) {
	base := s.baseOf(h.name(), origin)
	m.File, m.Line = base.file, base.line
	for _, patch := range s.patches {
		if patch.names.MatchString(h.name()) || patch.names.MatchString(base.name) {
			m.sources = append(m.sources, patch.excerpt)
		}
	}
	m.sources = append(m.sources, base.excerpt)
	// Namespaces, labels and annotations are set in the kustomizations themselves.
	for _, k := range s.tree {
		m.sources = append(m.sources, k.excerpt)
	}
}

// baseOf returns the object that a cluster was built from. The origin names only a file,
// and the cluster may have got a prefix, a suffix or a new name since.
func (s *sources) baseOf(name string, origin *resource.Origin) object {
	var originFile path
	if origin != nil {
		originFile, _ = resolve(filepath.Join(s.tree[0].dir.real, origin.Path)) // without it, the name decides
	}
	best, bestScore := object{excerpt: s.tree[0].excerpt}, -1
	for _, candidate := range s.clusters {
		score := 0
		if strings.Contains(name, candidate.name) {
			score = len(candidate.name)
		}
		if candidate.realFile == originFile.real {
			score += len(name) + 1
		}
		if score > bestScore {
			best, bestScore = candidate.object, score
		}
	}
	return best
}

func (s *sources) firstPlaceholder() error {
	var all []excerpt
	for _, cluster := range s.clusters {
		all = append(all, cluster.excerpt)
	}
	for _, patch := range s.patches {
		all = append(all, patch.excerpt)
	}
	return firstPlaceholder(all...)
}

// clusterPatches returns k's patches that may apply to a cluster, in the order in which they are applied.
func (k *kustomization) clusterPatches() []patchText {
	// The nodes have the lines of the inline patches.
	var nodes struct {
		StrategicMerge []yaml.Node                 `yaml:"patchesStrategicMerge"`
		Patches        []struct{ Patch yaml.Node } `yaml:"patches"`
		JSON6902       []struct{ Patch yaml.Node } `yaml:"patchesJson6902"`
	}
	_ = yaml.Unmarshal([]byte(strings.Join(k.lines, "\n")), &nodes) // without them, findings point to the base
	var patches []patchText
	for _, node := range nodes.StrategicMerge {
		patches = append(patches, selectPatches(k.patchExcerpt(node.Value, node), nil)...)
	}
	entries := slices.Concat(nodes.Patches, nodes.JSON6902)
	if specs := patchesOf(&k.spec); len(specs) == len(entries) {
		for i, patch := range specs {
			patches = append(patches, selectPatches(k.patchExcerpt(patch.Path, entries[i].Patch), patch.Target)...)
		}
	}
	return patches
}

// patchExcerpt returns the patch in a file, or else the inline one.
func (k *kustomization) patchExcerpt(file string, inline yaml.Node) excerpt {
	if input := k.inputs[file]; input != nil {
		return wholeFile(input.name, input.text)
	}
	patch := wholeFile(k.file, []byte(inline.Value))
	patch.line = inline.Line
	if inline.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		patch.line++
	}
	return patch
}

// selectPatches returns the parts of a patch that are for clusters. Without a target, each object in it names its own.
func selectPatches(patch excerpt, target *kustomize.Selector) []patchText {
	if target != nil {
		// Kustomize reads a target's fields as regular expressions, and has refused any that is invalid.
		kinds, kindErr := wholeMatch(target.Kind)
		names, nameErr := wholeMatch(target.Name)
		if kindErr != nil || nameErr != nil || !slices.ContainsFunc(clusterKinds, kinds.MatchString) {
			return nil
		}
		return []patchText{{patch, names}}
	}
	var patches []patchText
	objects, _ := findClusters(patch.file, []byte(strings.Join(patch.lines, "\n"))) // kustomize has parsed it
	for _, o := range objects {
		o.line += patch.line - 1
		if names, err := wholeMatch(regexp.QuoteMeta(o.name)); err == nil {
			patches = append(patches, patchText{o.excerpt, names})
		}
	}
	return patches
}

// wholeMatch compiles a pattern that must match a whole string. An empty one matches all.
func wholeMatch(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		pattern = ".*"
	}
	return regexp.Compile("^(?:" + pattern + ")$")
}
