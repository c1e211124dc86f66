package manifest

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"kubectl-vks/pkg/plugin/internal/api"
)

var (
	// placeholder matches those of envsubst and Flux, of Helm, and of ytt's text templates.
	placeholder = regexp.MustCompile(`\$\{[^}]*\}|\{\{.*?(\}\}|$)|\(@=.*?@\)`)
	// Cluster API renders templates of its own, for the names of Machines.
	namingTemplate = regexp.MustCompile(`\{\{-?\s*\.(cluster|machine\w*|kubeadmControlPlane|random|builtin)\b`)
	// ytt's annotations are comments to YAML, so an unrendered value reads as null.
	yttAnnotation = regexp.MustCompile(`(?:^|\s)(#@ [\w.]*|#@[a-z]+/[\w-]+)`)
)

const notRendered = "%s is a template that was not rendered. Pipe the output of helm template, envsubst or ytt into --proposed -"

// checkRendered returns an error if a template's placeholder is left in the object.
// It reads the final values, because an overlay may replace a placeholder in its base.
func (m *Manifest) checkRendered() error {
	for _, source := range m.sources {
		for i, line := range source.lines {
			if !strings.Contains(line, "#@") {
				continue
			}
			// An annotation that is in the JSON is part of a string.
			if match := yttAnnotation.FindStringSubmatch(line); match != nil && !bytes.Contains(m.JSON, []byte(match[1])) {
				return errorAt(source.file, source.line+i, notRendered, match[1])
			}
		}
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(m.JSON), api.Lenient)
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return nil // the JSON is valid, so this is its end
		}
		if token.Kind() != '"' {
			continue
		}
		value := token.String()
		if kind, length := dec.StackIndex(dec.StackDepth()); value == "" && kind == '{' && length%2 == 1 {
			// YAML reads {{ .name }} as a map whose key is a map, which becomes an empty key.
			if err := firstPlaceholder(m.sources...); err != nil {
				return err
			}
		}
		if !strings.ContainsAny(value, "{@") {
			continue
		}
		found := placeholder.FindString(value)
		isNamingTemplate := namingTemplate.MatchString(value) && dec.StackPointer().LastToken() == "template"
		if found != "" && !isNamingTemplate && !m.isScript(value, found) {
			return m.errorAt(found, notRendered, found)
		}
	}
}

// isScript reports whether a value is a block of text, in which a placeholder may belong to a script.
func (m *Manifest) isScript(value, found string) bool {
	if strings.Contains(value, "\n") {
		return true
	}
	for _, source := range m.sources {
		for _, line := range source.lines {
			// Unlike any other line, a line of a block has no key or dash before the value.
			if strings.Contains(line, found) && strings.Contains(value, strings.TrimSpace(line)) {
				return true
			}
		}
	}
	return false
}

// firstPlaceholder returns an error for the first of Helm's placeholders, which are the ones that can break YAML.
func firstPlaceholder(sources ...excerpt) error {
	for _, source := range sources {
		for i, line := range source.lines {
			start := strings.Index(line, "{{")
			if start < 0 || isComment(line) || (strings.Contains(line, "template") && namingTemplate.MatchString(line)) {
				continue
			}
			return errorAt(source.file, source.line+i, notRendered, placeholder.FindString(line[start:]))
		}
	}
	return nil
}

// yttTemplate returns an error if ytt's annotations stand outside the objects of a file.
func yttTemplate(file excerpt) error {
	for i, line := range file.lines {
		if !strings.HasPrefix(line, "#@") {
			continue
		}
		if match := yttAnnotation.FindStringSubmatch(line); match != nil {
			return errorAt(file.file, file.line+i, notRendered, match[1])
		}
	}
	return nil
}
