package api

// Refs returns a reference to each object.
func Refs[T Object](objects []T) []Ref {
	refs := make([]Ref, len(objects))
	for i, obj := range objects {
		refs[i] = obj.Head().Ref()
	}
	return refs
}

// Names returns the name of each object.
func Names[T Object](objects []T) []string {
	names := make([]string, len(objects))
	for i, obj := range objects {
		names[i] = obj.Head().Name
	}
	return names
}
