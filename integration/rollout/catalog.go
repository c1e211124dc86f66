package rollout

import (
	"embed"
	"slices"
	"strings"
	"testing"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/testbed"
)

// The versions of the made-up releases. A cluster starts on OldVersion, unless its Spec says otherwise.
const (
	OlderVersion = "v1.32.7+vmware.3-fips"
	OldVersion   = "v1.33.13+vmware.1-fips"
	NewVersion   = "v1.34.2+vmware.2"
)

const (
	classNamespace = "vmware-system-vks-public"
	className      = "builtin-generic-v3.6.0"
	storageClass   = "gold"
)

// Zones are the Supervisor's. The control plane is in the first, and so is a pool that names none.
var Zones = []string{"zone-a", "zone-b", "zone-c"}

// release is a made-up release, with the versions of its packages.
type release struct{ Kubernetes, Antrea, Kapp string }

var releases = []release{
	{OlderVersion, "2.2.0", "0.55.0"},
	{OldVersion, "2.3.2", "0.56.1"},
	{NewVersion, "2.4.3", "0.58.0"},
}

func releaseOf(version string) (release, bool) {
	i := slices.IndexFunc(releases, func(r release) bool { return r.Kubernetes == version })
	if i < 0 {
		return release{}, false
	}
	return releases[i], true
}

// ReleaseName returns the name of the release that has a version.
func ReleaseName(version string) string { return release{Kubernetes: version}.Name() }

func (r release) Version() string     { return r.Kubernetes + "-vkr.1" }
func (r release) Name() string        { return strings.Replace(r.Version(), "+", "---", 1) }
func (r release) KappVersion() string { return r.Kapp + "+vmware.1-tkg.1" }
func (r release) KappRef() string     { return "kapp-controller.tanzu.vmware.com." + r.KappVersion() }
func (r release) AntreaRef() string   { return "antrea.tanzu.vmware.com." + r.Antrea + "+vmware.1-tkg.1" }

// VMClass is the name of one of the VM classes that every namespace has.
type VMClass string

// The VM classes.
const (
	Small  VMClass = "best-effort-small"
	Medium VMClass = "best-effort-medium"
	Large  VMClass = "best-effort-large"
)

type hardware struct{ CPUs, GiB int64 }

var vmClasses = map[VMClass]hardware{Small: {2, 4}, Medium: {2, 8}, Large: {4, 16}}

func (c VMClass) capacity() corev1.ResourceList {
	return c.resources(0, 0)
}

// Allocatable is what a node of the class has for pods. The kubelet's reservation is made up.
func (c VMClass) Allocatable() corev1.ResourceList {
	return c.resources(100, 512)
}

func (c VMClass) resources(reservedMilliCPU, reservedMiB int64) corev1.ResourceList {
	h := vmClasses[c]
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(h.CPUs*1000-reservedMilliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(h.GiB<<30-reservedMiB<<20, resource.BinarySI),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
}

// Catalog returns what a Supervisor has before its first cluster: releases, OS images and the class.
func Catalog(t testing.TB) []*unstructured.Unstructured {
	t.Helper()
	return slices.Concat(render(t, "releases.yaml", releases),
		render(t, "class.yaml", values{"namespace": classNamespace, "name": className}))
}

//go:embed objects
var files embed.FS

// The delimiters are << and >>, since a ClusterClass holds templates of its own.
var templates = template.Must(template.New("").Delims("<<", ">>").Option("missingkey=error").ParseFS(files, "objects/*"))

func render(t testing.TB, file string, data any) []*unstructured.Unstructured {
	t.Helper()
	var text strings.Builder
	must(t, templates.ExecuteTemplate(&text, file, data), "rendering "+file)
	return testbed.ParseYAML(t, text.String())
}
