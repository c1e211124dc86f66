package source

import (
	"io/fs"
	"path"
	"strings"

	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Split returns a Files for each snapshot, if the paths are several snapshots and nothing else. Otherwise it returns f.
func (f Files) Split() []Files {
	fsys := newLoader(f.FS).fsys
	var each []Files
	for _, name := range f.Paths {
		roots := snapshotsIn(fsys, name)
		if len(roots) == 0 {
			return []Files{f}
		}
		for _, root := range roots {
			own := f
			own.Paths = []string{root}
			each = append(each, own)
		}
	}
	if len(each) == 1 {
		return []Files{f}
	}
	return each
}

// snapshotsIn returns a directory if it is a snapshot, or those in it if they all are.
func snapshotsIn(fsys fs.FS, dir string) []string {
	if isSnapshot(fsys, dir) {
		return []string{dir}
	}
	entries, _ := fs.ReadDir(fsys, dir) // reading it reports the error
	var roots []string
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case isSnapshot(fsys, name):
			roots = append(roots, name)
		case (entry.IsDir() || hasDumpExtension(name)) && !strings.HasPrefix(entry.Name(), "."):
			return nil
		}
	}
	return roots
}

func isSnapshot(fsys fs.FS, dir string) bool {
	_, err := fs.Stat(fsys, path.Join(dir, snapshot.IndexFile))
	return err == nil
}
