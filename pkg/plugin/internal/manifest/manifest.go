// Package manifest reads Clusters and TanzuKubernetesClusters as they stand in git.
package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/validation"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/document"
	"kubectl-vks/pkg/plugin/internal/release"
)

type envelope struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Items      []jsontext.Value `json:"items"`
}

var mentionsCluster = regexp.MustCompile(`kind"?\s*:\s*["']?(TanzuKubernetes)?Cluster\b`)

// Parse returns the clusters of one file's text. Other kinds are passed over.
func Parse(text []byte, file string) ([]*Manifest, error) {
	lines := strings.Split(string(text), "\n")
	var all []*Manifest
	var starts []int
	err := document.Each(text, func(line int, value []byte) error {
		starts = append(starts, line)
		var e envelope
		if json.Unmarshal(value, &e, api.Lenient) != nil {
			return nil
		}
		items := []jsontext.Value{value}
		if strings.HasSuffix(e.Kind, "List") {
			items = e.Items
		}
		for _, item := range items {
			all = append(all, &Manifest{JSON: bytes.Clone(item), File: file, Line: line})
		}
		return nil
	})
	if err != nil {
		return nil, cmp.Or(unrendered(lines, 1), err)
	}
	for _, m := range all {
		end := len(lines)
		if next, _ := slices.BinarySearch(starts, m.Line+1); next < len(starts) {
			end = starts[next] - 1
		}
		m.Lines = lines[min(m.Line-1, end):end]
		if err := decode(m); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(all, func(m *Manifest) bool { return m.Object == nil }), nil
}

// A version such as 1.33 is a number to YAML.
var numericVersion = regexp.MustCompile(`("version":\s*)(\d+\.\d+)\b`)

// decode leaves the Object of another kind nil.
func decode(m *Manifest) error {
	var e envelope
	_ = json.Unmarshal(m.JSON, &e, api.Lenient) // what is no object has no kind
	kind := api.KindOf(e.APIVersion, e.Kind)
	if kind != api.Clusters && kind != api.TKCs {
		return nil
	}
	if err := unrendered(m.Lines, m.Line); err != nil {
		return err
	}
	if !kind.Decodes(e.APIVersion) {
		return fmt.Errorf("line %d: this version of kubectl-vks does not know %s. Correct it, or upgrade",
			m.LineOf("apiVersion"), e.APIVersion)
	}
	obj, err := kind.Decode(m.JSON, e.APIVersion)
	if err != nil {
		obj, err = kind.Decode(numericVersion.ReplaceAll(m.JSON, []byte(`$1"$2"`)), e.APIVersion)
	}
	if err != nil {
		return fmt.Errorf("line %d: the %s cannot be read: %w. Correct it", m.Line, kind.Name, err)
	}
	m.Object = obj
	if h := obj.Head(); len(validation.IsDNS1123Subdomain(h.Name)) > 0 ||
		(h.Namespace != "" && len(validation.IsDNS1123Label(h.Namespace)) > 0) {
		return fmt.Errorf("line %d: %q is not a cluster's name. Correct it", m.LineOf("metadata"), h.Key())
	}
	version := api.VersionText(obj)
	if version == "" {
		return fmt.Errorf("line %d: the %s names no version. Set spec.topology.version, or its control plane's release", m.Line, kind.Name)
	}
	if _, err := release.ParseVersion(version); err != nil {
		return fmt.Errorf("line %d: %w. Correct it", m.LineOf(version), err)
	}
	return nil
}

var (
	placeholder = regexp.MustCompile(`\$\{[^}]*\}|\{\{.*?(\}\}|$)`)
	opensBlock  = regexp.MustCompile(`[:-]\s+[|>][-+\d]*\s*$`)
	// Cluster API has templates of its own, for names.
	ownTemplate = regexp.MustCompile(`\{\{-?\s*\.(cluster|machine\w*|kubeadmControlPlane|random|builtin)\b`)
)

// unrendered finds a template's placeholder. A comment, or a script in a block of text, may hold such marks rightly.
func unrendered(lines []string, first int) error {
	block := -1
	for i, line := range lines {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if content == "" || (block >= 0 && indent > block) {
			continue
		}
		content, _, _ = strings.Cut(" "+content, " #")
		if block = -1; opensBlock.MatchString(content) {
			block = indent
		}
		isOwn := strings.Contains(content, "template") && ownTemplate.MatchString(content)
		if found := placeholder.FindString(content); found != "" && !isOwn {
			return fmt.Errorf("line %d: %s is a template that was not rendered. %s", first+i, found, render)
		}
	}
	return nil
}

const render = "Pipe helm template, envsubst or kustomize build into --proposed -"
