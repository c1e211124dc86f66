package drain

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Holdout is a pod that a drain's message names as not yet gone.
type Holdout struct {
	types.NamespacedName
	Cause string
}

var holdoutLine = regexp.MustCompile(`^[\s*]*Pods? ([^:]+): ?(.*)`)

// Holdouts reads a draining Machine's message. A line names three pods at most,
// so a pod's absence proves nothing.
func Holdouts(message string) []Holdout {
	// What follows is the drain's next batch, not what holds it now.
	message, _, _ = strings.Cut(message, "After above Pods")
	var holdouts []Holdout
	for line := range strings.Lines(message) {
		m := holdoutLine.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		for item := range strings.SplitSeq(m[1], ",") {
			namespace, name, _ := strings.Cut(strings.TrimSpace(item), "/")
			// The namespace may end up in a drain rule.
			if len(validation.IsDNS1123Label(namespace)) == 0 && name != "" && !strings.ContainsAny(name, " \t") {
				holdouts = append(holdouts, Holdout{types.NamespacedName{Namespace: namespace, Name: name}, strings.TrimSpace(m[2])})
			}
		}
	}
	return holdouts
}
