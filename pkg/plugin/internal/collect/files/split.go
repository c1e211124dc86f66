package files

import (
	"io/fs"
	"path"

	"kubectl-vks/pkg/plugin/internal/archive"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Split returns a Reader for each snapshot, if the paths are several snapshots and nothing else. Otherwise it returns f.
func (f Reader) Split() []Reader {
	fsys := newLoader(f.FS).fsys
	f.FS = fsys // so that an archive is unpacked once
	var each []Reader
	for _, name := range f.Paths {
		roots, only := snapshotsIn(fsys, name)
		if !only || len(roots) == 0 {
			return []Reader{f}
		}
		for _, root := range roots {
			own := f
			own.Paths = []string{root}
			each = append(each, own)
		}
	}
	if len(each) == 1 {
		return []Reader{f}
	}
	return each
}

// snapshotsIn returns the snapshots at or under a path, and whether nothing else there is named as a dump.
func snapshotsIn(fsys *archive.Mounts, name string) (roots []string, only bool) {
	if _, err := fsys.Mount(name); err != nil {
		return nil, false // reading it reports the error
	}
	if info, err := fsys.Stat(name); err != nil || !info.IsDir() {
		return nil, !hasDumpExtension(name)
	}
	if isSnapshot(fsys, name) {
		return []string{name}, true
	}
	entries, err := fs.ReadDir(fsys, name)
	for _, entry := range entries {
		inner := path.Join(name, entry.Name())
		if isHidden(entry.Name()) || unpackedBeside(fsys, inner) || entry.Type()&fs.ModeSymlink != 0 && !isSnapshot(fsys, inner) {
			continue
		}
		more, only := snapshotsIn(fsys, inner)
		if !only {
			return nil, false
		}
		roots = append(roots, more...)
	}
	return roots, err == nil
}

func isSnapshot(fsys fs.FS, dir string) bool {
	_, err := fs.Stat(fsys, path.Join(dir, snapshot.IndexFile))
	return err == nil
}
