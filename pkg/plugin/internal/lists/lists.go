// Package lists has the functions on slices that the standard library lacks.
package lists

// Filter returns a new slice of the items that keep accepts, or nil if there are none.
func Filter[S ~[]T, T any](items S, keep func(T) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// GroupBy groups items by a key, in the order in which the keys first appear.
func GroupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i = len(groups)
			index[k] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
