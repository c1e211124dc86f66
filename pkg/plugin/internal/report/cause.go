package report

import (
	"cmp"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
)

// Bearing is how a result stands to the rollout that is under way. It is zero if none is.
type Bearing int

// The bearings.
const (
	// Root is the cause of a stall. A cluster has one at most.
	Root Bearing = iota + 1
	// Holding is any other result that holds the rollout, or follows from what does.
	Holding
	// Ahead blocks nothing yet.
	Ahead
	// Behind is about a step that the rollout is past.
	Behind
)

// Rank leaves all but what holds a rollout in one group.
func (b Bearing) Rank() Bearing { return min(cmp.Or(b, Ahead), Ahead) }

// Step is one object on the way from a symptom down to its root.
type Step struct {
	Object api.Ref `json:"object"`
	// Label names the object's condition or Event that Message is from, if it is from one.
	Label   string `json:"source,omitempty"`
	Message string `json:"message"`
}

// compareCause puts what holds a rollout first, then what lasts, and a cause before its consequences.
func (r *Result) compareCause(o *Result) int {
	key := func(r *Result) []int {
		transient := map[bool]int{true: 1}[r.Transient]
		return []int{int(r.Bearing.Rank()), transient, min(len(r.CausedBy), 1)}
	}
	if r.Status != Blocker && r.Status != Warning {
		return 0
	}
	return slices.Compare(key(r), key(o))
}

// RootsOf maps each result that is shown under another to that one.
func RootsOf(results []Result) map[*Result]*Result {
	byID := map[string]*Result{}
	for i := range results {
		if r := &results[i]; r.Status.IsFinding() {
			byID[r.ID] = r
		}
	}
	// What may pass by itself does not stand for what will not.
	causeOf := func(r *Result) (cause *Result) {
		for _, id := range r.CausedBy {
			if c := byID[id]; c != nil && (!c.Transient || r.Transient) && (cause == nil || c.Bearing == Root) {
				cause = c
			}
		}
		return cause
	}
	roots := map[*Result]*Result{}
	for i := range results {
		r := &results[i]
		if r.Waiver != nil || !r.Status.IsFinding() {
			continue
		}
		for cause, n := causeOf(r), 0; cause != nil && n < len(results); cause, n = causeOf(cause), n+1 {
			roots[r] = cause
		}
	}
	return roots
}

// Obstacles returns the blockers that waiting will not clear, with their consequences. It is empty if there is none.
func Obstacles(results []Result) []Result {
	lasting := func(r Result) bool { return r.Lasting() && r.Bearing != Behind }
	if !slices.ContainsFunc(results, lasting) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return !lasting(r) && r.Bearing != Holding })
}

// chainOf joins the steps from the furthest symptom of a root cause down to it.
func chainOf(root *Result, results []Result) []Step {
	var longest func(r *Result, depth int) []Step
	longest = func(r *Result, depth int) []Step {
		var above []Step
		for i := range results {
			effect := &results[i]
			if depth < len(results) && len(effect.Chain) > 0 && slices.Contains(effect.CausedBy, r.ID) {
				if steps := longest(effect, depth+1); len(steps) > len(above) {
					above = steps
				}
			}
		}
		if len(r.Chain) == 0 {
			obj := r.Objects[0]
			message := strings.TrimPrefix(strings.TrimPrefix(r.Message, obj.String()+" "), obj.Kind+" "+obj.Name+" ")
			return append(above, Step{Object: obj, Message: message})
		}
		// A cause starts again from an object that its effect has reached.
		if i := slices.IndexFunc(above, func(s Step) bool { return s.Object == r.Chain[0].Object }); i >= 0 {
			above = above[:i]
		}
		return append(above, r.Chain...)
	}
	return longest(root, 0)
}
