package files

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/document"
)

// This file handles what support bundles and "kubectl cluster-info dump" add to plain dumps.

// isPodLog reports whether a file is a pod's log. It is never read, because a pod may log objects and kubectl's errors too.
func isPodLog(name string, within []string) bool {
	return path.Ext(strings.TrimSuffix(name, ".gz")) == ".log" && slices.Contains(within, "logs")
}

// stripNonObjects blanks, in place, the text between a file's objects. It returns kubectl's errors.
func stripNonObjects(text []byte) []document.Line {
	stripPodLogs(text)
	return document.StripConsole(text)
}

// stripPodLogs blanks the logs that "kubectl cluster-info dump" prints between its lists. It keeps the line numbers.
// A log that has no end is left, so that a dump which is cut off there is refused.
func stripPodLogs(text []byte) {
	const start, end = "\n==== START logs for ", "==== END logs for "
	for {
		from := bytes.Index(text, []byte(start))
		if from < 0 {
			return
		}
		_, lastLine, ended := bytes.Cut(text[from:], []byte(end))
		if !ended {
			return
		}
		rest, _, _ := bytes.Cut(lastLine, []byte("\n"))
		to := len(text) - len(lastLine) + len(rest)
		for i := from; i < to; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
		text = text[to:]
	}
}

// isUntypedList reports whether a value is a complete list that was saved without its apiVersion and kind,
// as client-go returns them. A YAML list that is cut off lacks the metadata too, which comes after the items.
func isUntypedList(raw []byte, e envelope) bool {
	if !e.Items || e.Kind != "" || e.APIVersion != "" {
		return false
	}
	var keys struct {
		Metadata hasValue `json:"metadata"`
	}
	return json.Unmarshal(raw, &keys, api.Lenient) == nil && bool(keys.Metadata)
}

func isNamedForKind(file string) bool {
	_, found := kindNamedBy(file)
	return found
}

// kindNamedBy returns the built-in kind of a file such as pods.json or pods/default.json.
func kindNamedBy(file string) (schema.GroupVersionKind, bool) {
	for _, name := range []string{strings.TrimSuffix(path.Base(file), path.Ext(file)), path.Base(path.Dir(file))} {
		if kind, found := builtinKinds()[strings.ReplaceAll(strings.ToLower(name), "-", "")]; found {
			return kind, true
		}
	}
	return schema.GroupVersionKind{}, false
}

// builtinKinds are Kubernetes' own kinds, by resource name. The version matters only for those that the tool reads.
var builtinKinds = sync.OnceValue(func() map[string]schema.GroupVersionKind {
	kinds := map[string]schema.GroupVersionKind{}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if !scheme.Scheme.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind + "List")) {
			continue
		}
		if read := api.KindNamed(gvk.Kind); read != nil {
			gvk = schema.GroupVersionKind{Group: read.Group, Version: read.Versions[0], Kind: read.Name}
		}
		resource, _ := meta.UnsafeGuessKindToResource(gvk)
		kinds[resource.Resource] = gvk
	}
	return kinds
})
