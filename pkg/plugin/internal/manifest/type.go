package manifest

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/api"
)

// Manifest is a Cluster or a TanzuKubernetesCluster as it stands in git. It is never saved.
type Manifest struct {
	Object api.Object
	// JSON is all of it, for a dry run.
	JSON []byte
	// Lines are its text, which starts at Line of File.
	File  string
	Line  int
	Lines []string
}

// Name is that of its cluster.
func (m *Manifest) Name() types.NamespacedName {
	return types.NamespacedName{Namespace: m.Object.Head().Namespace, Name: m.Object.Head().Name}
}

// LineOf returns the first line that has one of some words, trying them in turn, or else the manifest's first.
func (m *Manifest) LineOf(words ...string) int {
	for _, word := range words {
		for i, line := range m.Lines {
			if word == "" || !strings.Contains(line, word) || strings.HasPrefix(strings.TrimSpace(line), "#") {
				continue
			}
			if regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + `($|[^\w.-])`).MatchString(line) {
				return m.Line + i
			}
		}
	}
	return m.Line
}
