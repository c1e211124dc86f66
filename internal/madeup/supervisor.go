package madeup

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"
)

// Generation is a kind of Supervisor, by the version of Cluster API that it serves.
type Generation string

// The generations.
const (
	V1alpha3 Generation = "v1alpha3"
	V1beta1  Generation = "v1beta1"
	V1beta2  Generation = "v1beta2"
)

// Supervisor is a Supervisor's objects, and its clusters.
type Supervisor struct {
	Objects
	Generation Generation
	// Now is the time that the objects' ages count back from.
	Now      time.Time
	Clusters []*Cluster

	namespaces []string
}

//go:embed templates
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"list": func(items ...string) []string { return items },
}).ParseFS(files, "templates/*"))

func render[T any](name string, data T) string {
	var text strings.Builder
	must(data, templates.ExecuteTemplate(&text, name+".yaml", data))
	return text.String()
}

// New returns a Supervisor with its releases and classes, and no clusters.
func New(generation Generation, now time.Time) *Supervisor {
	s := &Supervisor{Generation: generation, Now: now}
	s.Add(render("releases", s))
	if !s.Legacy() {
		s.addClasses("vmware-system-vks-public", classes)
	}
	return s
}

// Legacy is true for vSphere 7.
func (s *Supervisor) Legacy() bool { return s.Generation == V1alpha3 }

// Beta2 is true from VKS 3.5.
func (s *Supervisor) Beta2() bool { return s.Generation == V1beta2 }

// Ago returns the timestamp of a while ago, given as a duration such as "40m".
func (s *Supervisor) Ago(age string) string {
	return s.Now.Add(-must(time.ParseDuration(age))).UTC().Format(time.RFC3339)
}

// Since returns a condition that has held for a while.
func (s *Supervisor) Since(age, conditionType, status, reason, message string) Condition {
	return Condition{conditionType, status, reason, message, s.Ago(age)}
}

type class struct{ Name, Min, Max string }

var classes = []class{
	{"builtin-generic-v3.2.0", "v1.27", "v1.31"},
	{"builtin-generic-v3.3.0", "v1.32", "v1.32"},
	{"builtin-generic-v3.4.0", "v1.33", "v1.33"},
}

func (s *Supervisor) addClasses(namespace string, classes []class) {
	s.Add(render("classes", struct {
		*Supervisor
		Namespace string
		Classes   []class
	}{s, namespace, classes}))
}

func (s *Supervisor) addNamespace(name string) {
	if slices.Contains(s.namespaces, name) {
		return
	}
	s.namespaces = append(s.namespaces, name)
	s.Add(render("namespace", struct {
		*Supervisor
		Namespace string
	}{s, name}))
	if !s.Legacy() {
		s.addClasses(name, classes[:2])
	}
}

// AddService adds the Supervisor's own three Nodes, and a healthy VKS service
// whose bootstrap controller has host port 8085 on two of them.
func (s *Supervisor) AddService() { s.Add(render("service", s)) }

// AddVelero adds Velero, which takes port 8085 on the third Node.
func (s *Supervisor) AddVelero() { s.Add(render("velero", s)) }

// WriteDump writes the directory that an operator would make with kubectl get.
func (s *Supervisor) WriteDump(dir string) error {
	files := map[string][]byte{"supervisor.json": s.JSON()}
	for _, c := range s.Clusters {
		if c.Inside != nil {
			directory := filepath.Join("workload", c.Namespace, c.Name)
			files[filepath.Join(directory, "objects.json")] = c.Inside.JSON()
			files[filepath.Join(directory, "metrics.txt")] = []byte("apiserver_current_inflight_requests 1\n" + c.Metrics)
		}
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return fmt.Errorf("writing the dump: %w", err)
		}
	}
	return nil
}
