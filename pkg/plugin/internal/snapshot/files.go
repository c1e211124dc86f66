package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/document"
)

const workloadDir = "workload"

// Files names the input of -f.
type Files struct {
	// Paths are files and directories, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// AssumeComplete takes a kind that a hand-made dump lacks to have no objects.
	AssumeComplete bool
}

// Load reads the files. A hand-made dump is judged as of now.
func (f Files) Load(now time.Time) (*Snapshot, error) {
	l := &loader{supervisor: newDump(), workloads: map[types.NamespacedName]*dump{}}
	for _, path := range f.Paths {
		if err := l.path(path, f.Stdin); err != nil {
			return nil, err
		}
	}
	if l.index != nil {
		return l.index.restore(l)
	}
	s := &Snapshot{
		Origin:     Origin{Time: now, FromFiles: true},
		Supervisor: l.supervisor.handMade(f.AssumeComplete, true),
		Workloads:  map[types.NamespacedName]*Workload{},
	}
	for cluster, d := range l.workloads {
		s.Workloads[cluster] = &Workload{Set: d.handMade(f.AssumeComplete, false)}
	}
	return s, nil
}

type loader struct {
	supervisor *dump
	workloads  map[types.NamespacedName]*dump
	index      *index
}

func (l *loader) path(path string, stdin io.Reader) error {
	if path == "-" {
		text, err := document.Read(stdin)
		if err == nil {
			err = l.text(text, l.supervisor)
		}
		return reading("standard input", err)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.Contains(path, "://"):
		return fmt.Errorf("-f does not fetch URLs. Download %s, and give the file", path)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("reading %s: no such file or directory. Check the path given to -f", path)
	case err != nil:
		return err
	case info.IsDir():
		return l.directory(path)
	}
	return l.file(path, l.supervisor)
}

func (l *loader) directory(root string) error {
	files := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		// Archivers and editors leave hidden files that end in .yaml too.
		hidden := name != "." && (strings.HasPrefix(filepath.Base(name), ".") || filepath.Base(name) == "__MACOSX")
		switch {
		case err != nil:
			return reading(path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		}
		into, err := l.dumpFor(name)
		switch ext := strings.ToLower(filepath.Ext(name)); {
		case err == nil && into != l.supervisor && strings.TrimSuffix(entry.Name(), ".txt") == "metrics":
			return reading(path, into.metrics(path))
		case ext != ".yaml" && ext != ".yml" && ext != ".json":
			return nil
		case err != nil:
			return reading(path, err)
		}
		files++
		return l.file(path, into)
	})
	if err == nil && files == 0 {
		return fmt.Errorf("reading %s: the directory has no .yaml, .yml or .json file. Name other files one by one", root)
	}
	return err
}

// dumpFor tells from a file's place in a directory whose objects it holds.
func (l *loader) dumpFor(name string) (*dump, error) {
	parts := strings.Split(name, "/")
	i := slices.Index(parts[:len(parts)-1], workloadDir)
	if i < 0 {
		return l.supervisor, nil
	}
	if len(parts) < i+4 {
		return nil, errors.New("a workload cluster's files belong in workload/NAMESPACE/CLUSTER/. Move it there")
	}
	cluster := types.NamespacedName{Namespace: parts[i+1], Name: parts[i+2]}
	if l.workloads[cluster] == nil {
		l.workloads[cluster] = newDump()
	}
	return l.workloads[cluster], nil
}

func (l *loader) file(path string, into *dump) error {
	text, err := document.ReadFile(path)
	if err == nil {
		err = l.text(text, into)
	}
	return reading(path, err)
}

func (l *loader) text(text []byte, into *dump) error {
	documents := 0
	err := document.Each(text, func(line int, value []byte) error {
		documents++
		if err := l.value(value, into, envelope{}, 0); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		return nil
	})
	if err == nil && documents == 0 {
		return errors.New("it is empty. Dump the objects again with kubectl get ... -o yaml")
	}
	return err
}

func (d *dump) metrics(path string) error {
	text, err := document.ReadFile(path)
	if err != nil {
		return err
	}
	d.hasMetrics = true
	return d.extra.addMetrics(bytes.NewReader(text))
}

func reading(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("reading %s: %w", what, err)
}
