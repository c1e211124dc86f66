package replay

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"

	"kubectl-vks/integration/rollout"
)

// Dump writes the cluster that was last built, and a Supervisor for it, as an operator would with kubectl get.
// It returns the arguments with which preflight judges the dump, and the proposal if there is one.
func (e *Environment) Dump(t testing.TB, c *Cluster, parent string) []string {
	t.Helper()
	directory := filepath.Join(parent, "dump")
	workload := filepath.Join(directory, "workload", Namespace, rollout.ClusterName)
	must(t, os.MkdirAll(workload, 0o700), "making the dump's directory")
	writeList(t, filepath.Join(directory, "supervisor.json"), supervisorObjects(t, c.Spec))
	writeList(t, filepath.Join(workload, "objects.json"), e.everything(t))
	must(t, os.WriteFile(filepath.Join(workload, "metrics.txt"), e.metrics, 0o600), "writing the metrics")
	arguments := []string{"-f", directory, "--assume-complete"}
	if c.Proposed == nil {
		return arguments
	}
	manifest := filepath.Join(parent, "proposed.json")
	writeList(t, manifest, []*unstructured.Unstructured{c.proposedSpec().Manifest(t, Namespace)})
	return append(arguments, "--proposed", manifest)
}

// Events outlast the cluster that they are about. Listing ComponentStatuses makes the server call ports that nobody opened.
var notDumped = []string{"Event", "ComponentStatus"}

func (e *Environment) everything(t testing.TB) []*unstructured.Unstructured {
	t.Helper()
	groups, err := e.discovery(t).ServerPreferredResources()
	must(t, err, "listing the kinds")
	var objs []*unstructured.Unstructured
	for _, group := range groups {
		for _, kind := range group.APIResources {
			if !slices.Contains(kind.Verbs, "list") || slices.Contains(notDumped, kind.Kind) {
				continue
			}
			for _, obj := range e.workload.List(t, group.GroupVersion, kind.Kind, "") {
				objs = append(objs, &obj)
			}
		}
	}
	return objs
}

func (e *Environment) readMetrics(t testing.TB) []byte {
	t.Helper()
	metrics, err := e.discovery(t).RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	must(t, err, "reading the metrics")
	return metrics
}

func (e *Environment) discovery(t testing.TB) *discovery.DiscoveryClient {
	t.Helper()
	client, err := discovery.NewDiscoveryClientForConfig(e.workload.Config)
	must(t, err, "making a client")
	return client
}

func writeList(t testing.TB, path string, objs []*unstructured.Unstructured) {
	t.Helper()
	list := unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, obj := range objs {
		list.Items = append(list.Items, *obj)
	}
	text, err := list.MarshalJSON()
	must(t, err, "encoding "+path)
	must(t, os.WriteFile(path, text, 0o600), "writing "+path)
}
