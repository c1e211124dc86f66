package ownership

import (
	"bytes"
	"errors"
	"fmt"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubectl-vks/pkg/plugin/internal/api"
)

// parsedEntry is a managedFields entry with its fields parsed.
type parsedEntry struct {
	api.FieldsEntry
	set *fieldpath.Set
}

// entryList is a managedFields list that is being edited.
type entryList []*parsedEntry

// parseEntries treats an unreadable entry as owning nothing, and returns an error as well.
func parseEntries(entries []api.FieldsEntry) (entryList, error) {
	var errs []error
	l := make(entryList, len(entries))
	for i, e := range entries {
		l[i] = &parsedEntry{e, &fieldpath.Set{}}
		if len(e.Fields) == 0 {
			continue
		}
		if err := l[i].set.FromJSON(bytes.NewReader(e.Fields)); err != nil {
			errs = append(errs, fmt.Errorf("the managedFields entry of %s cannot be read: %w", e, err))
		}
	}
	return l, errors.Join(errs...)
}

// find returns the entry that the API server would treat as the same one. A manager
// has one Apply entry, whatever its API version.
func (l entryList) find(id identity) *parsedEntry {
	for _, c := range l {
		other := c.identity()
		if other.operation == "Apply" {
			other.apiVersion = id.apiVersion
		}
		if other == id {
			return c
		}
	}
	return nil
}

func (c *parsedEntry) replace(set *fieldpath.Set) error {
	raw, err := set.ToJSON()
	c.set = set
	c.Fields = raw
	c.FieldsType = "FieldsV1"
	return err
}

func (l entryList) entries() []api.FieldsEntry {
	entries := make([]api.FieldsEntry, len(l))
	for i, c := range l {
		entries[i] = c.FieldsEntry
	}
	return entries
}

// owns reports whether the entry claims a path, or anything under it.
func (c *parsedEntry) owns(path fieldpath.Path) bool {
	return c.set.Has(path) || !c.under(path).Empty()
}

func (c *parsedEntry) under(path fieldpath.Path) *fieldpath.Set {
	set := c.set
	for _, element := range path {
		set = set.WithPrefix(element)
	}
	return set
}

// parts returns the blocking parts that the entry claims.
func (c *parsedEntry) parts() map[part]bool {
	claimed := map[part]bool{
		Mounts: c.owns(configPath(Mounts)), DiskSetup: c.set.Has(configPath(DiskSetup)),
		partitions:  c.owns(configPath(DiskSetup, string(partitions))),
		filesystems: c.owns(configPath(DiskSetup, string(filesystems))),
	}
	c.under(apiServerPath("extraArgs")).Iterate(func(path fieldpath.Path) {
		claimed[CloudProvider] = claimed[CloudProvider] || argOf(path[0]).Name == CloudProvider
	})
	return claimed
}

func pathTo(names ...string) fieldpath.Path {
	path := make(fieldpath.Path, len(names))
	for i := range names {
		path[i].FieldName = &names[i]
	}
	return path
}

func configPath(names ...string) fieldpath.Path {
	return pathTo(append([]string{"spec", "kubeadmConfigSpec"}, names...)...)
}

func apiServerPath(names ...string) fieldpath.Path {
	return configPath(append([]string{"clusterConfiguration", "apiServer"}, names...)...)
}
