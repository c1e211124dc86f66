package api

import (
	"iter"
	"slices"
	"sort"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selector parses a selector. As in Kubernetes' own objects, a missing or invalid one matches nothing.
func Selector(selector *metav1.LabelSelector) labels.Selector {
	s, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return s
}

// Selects reports whether a selector matches.
func Selects(selector *metav1.LabelSelector, set map[string]string) bool {
	return Selector(selector).Matches(labels.Set(set))
}

// Admits is Selects for a selector that only narrows, so that a missing one
// matches everything.
func Admits(selector *metav1.LabelSelector, set map[string]string) bool {
	return selector == nil || Selects(selector, set)
}

// RequiredLabels gives each key that must have one of some values for a selector to match.
func RequiredLabels(selector labels.Selector) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		requirements, _ := selector.Requirements()
		for _, r := range requirements {
			if op := r.Operator(); (op == selection.Equals || op == selection.In) && !yield(r.Key(), r.Values().List()) {
				return
			}
		}
	}
}

// InNamespace returns the objects of a namespace. They must be sorted by namespace, as every input's are.
func InNamespace[T Object](objects []T, namespace string) []T {
	objects = objects[sort.Search(len(objects), func(i int) bool { return objects[i].Head().Namespace >= namespace }):]
	return objects[:sort.Search(len(objects), func(i int) bool { return objects[i].Head().Namespace > namespace })]
}

// Index finds the objects that a selector matches without trying them all.
type Index[T Object] struct {
	byNamespace map[string][]T
	// byLabel is filled for each namespace and key when a selector first needs it.
	byLabel map[[2]string]map[string][]T
}

// NewIndex indexes objects.
func NewIndex[T Object](objects []T) *Index[T] {
	x := &Index[T]{map[string][]T{}, map[[2]string]map[string][]T{}}
	for _, obj := range objects {
		x.byNamespace[obj.Head().Namespace] = append(x.byNamespace[obj.Head().Namespace], obj)
	}
	return x
}

// Select returns the objects of a namespace that a selector matches.
func (x *Index[T]) Select(namespace string, selector labels.Selector) []T {
	if _, selectable := selector.Requirements(); !selectable {
		return nil
	}
	candidates := [][]T{x.byNamespace[namespace]}
	fewest := len(candidates[0])
	for key, values := range RequiredLabels(selector) {
		var lists [][]T
		n := 0
		for _, value := range values {
			lists = append(lists, x.withLabel(namespace, key)[value])
			n += len(lists[len(lists)-1])
		}
		if n < fewest {
			candidates, fewest = lists, n
		}
	}
	return slices.DeleteFunc(slices.Concat(candidates...), func(obj T) bool { return !selector.Matches(labels.Set(obj.Head().Labels)) })
}

func (x *Index[T]) withLabel(namespace, key string) map[string][]T {
	byValue := x.byLabel[[2]string{namespace, key}]
	if byValue != nil {
		return byValue
	}
	byValue = map[string][]T{}
	for _, obj := range x.byNamespace[namespace] {
		if value, ok := obj.Head().Labels[key]; ok {
			byValue[value] = append(byValue[value], obj)
		}
	}
	x.byLabel[[2]string{namespace, key}] = byValue
	return byValue
}
