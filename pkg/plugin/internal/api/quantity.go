package api

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantity is a resource.Quantity that is safe to parse: Kubernetes' own parser
// and arithmetic work an exponent of any size out in full.
type Quantity struct{ resource.Quantity }

var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d\d`)

// UnmarshalJSON implements json.Unmarshaler.
func (q *Quantity) UnmarshalJSON(raw []byte) error {
	const longest = 64
	if len(raw) > longest || hugeExponent.Match(raw) {
		return errors.New("too large a quantity")
	}
	return q.Quantity.UnmarshalJSON(raw)
}
