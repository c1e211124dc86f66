package madeup

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"text/template"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

	// Namespaces are its vSphere Namespaces.
	Namespaces []string

	today bool
}

//go:embed templates
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"inc":  func(i int) int { return i + 1 },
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

// Today returns a Supervisor shaped like one of VKS 3.8, with the cluster team-a/shop on v1.36.4.
func Today(now time.Time) *Supervisor {
	s := &Supervisor{Generation: V1beta2, Now: now, today: true}
	s.Add(render("releases", s))
	s.addClasses("vmware-system-vks-public", []class{todaysClass})
	s.AddService()
	s.Patch("PackageInstall/svc-tkg.vsphere.vmware.com", `status: {version: 3.8.0+v1.37, lastAttemptedVersion: 3.8.0+v1.37}`)
	s.AddCluster("team-a", "shop", "v1.36.4").AddAddon("antrea", "True", "")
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

var todaysClass = class{"builtin-generic-v3.8.0", "v1.34", "v1.37"}

func (s *Supervisor) addClasses(namespace string, classes []class) {
	s.Add(render("classes", struct {
		*Supervisor
		Namespace string
		Classes   []class
	}{s, namespace, classes}))
}

func (s *Supervisor) addNamespace(name string) {
	if slices.Contains(s.Namespaces, name) {
		return
	}
	s.Namespaces = append(s.Namespaces, name)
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

// Filter tells which objects, of the Supervisor or inside its clusters, go into a dump.
type Filter func(inside bool, obj *unstructured.Unstructured) bool

// Dumper returns a function that makes the files that an operator would with kubectl get.
// The objects are encoded once, however many dumps are made.
func (s *Supervisor) Dumper() func(Filter) fstest.MapFS {
	encoded := map[*unstructured.Unstructured][]byte{}
	return func(keep Filter) fstest.MapFS {
		file := func(inside bool, all *Objects) *fstest.MapFile {
			var items [][]byte
			for _, obj := range all.Items {
				if encoded[obj] == nil {
					encoded[obj] = must(obj.MarshalJSON())
				}
				if keep(inside, obj) {
					items = append(items, encoded[obj])
				}
			}
			return &fstest.MapFile{Data: fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "List", "items": [%s]}`,
				bytes.Join(items, []byte(",")))}
		}
		files := fstest.MapFS{"supervisor.json": file(false, &s.Objects)}
		for _, c := range s.Clusters {
			if c.Inside != nil {
				dir := path.Join("workload", c.Namespace, c.Name)
				files[dir+"/objects.json"] = file(true, c.Inside)
				files[dir+"/metrics.txt"] = &fstest.MapFile{Data: []byte(c.MetricsText())}
			}
		}
		return files
	}
}

// Dump returns the files of a whole dump.
func (s *Supervisor) Dump() fstest.MapFS {
	return s.Dumper()(func(bool, *unstructured.Unstructured) bool { return true })
}

// WriteDump writes the Dump into a directory.
func (s *Supervisor) WriteDump(dir string) error { return os.CopyFS(dir, s.Dump()) }
