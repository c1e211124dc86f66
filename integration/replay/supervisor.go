package replay

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// Namespace is that of every cluster on its made-up Supervisor. The cluster is called rollout.ClusterName.
const Namespace = "team-a"

//go:embed supervisor.yaml
var poolsYAML string

var poolsTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"namespace": func() string { return Namespace },
	"cluster":   func() string { return rollout.ClusterName },
	"longAgo":   longAgo,
	"list":      func(items ...string) []string { return items },
	"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	},
}).Parse(poolsYAML))

func longAgo() string { return time.Now().AddDate(0, -1, 0).UTC().Format(time.RFC3339) }

// supervisorObjects makes up what a Supervisor would hold for a healthy cluster of a spec.
func supervisorObjects(t testing.TB, spec rollout.Spec) []*unstructured.Unstructured {
	t.Helper()
	type pool struct {
		rollout.Pool
		// Owner names the KubeadmControlPlane or the MachineDeployment.
		Owner, Version string
		Nodes          []rollout.NodeConfig
	}
	var pools []pool
	for _, p := range withControlPlane(spec) {
		if p.Strategy.Type == "" {
			p.Strategy = rollout.Rolling("1", "0")
		}
		pools = append(pools, pool{p, ownerName(p.Name), spec.Version, presentNodes(p, spec.Version)})
	}
	var text strings.Builder
	must(t, poolsTemplate.Execute(&text, pools), "rendering the pools")
	return slices.Concat(spec.NamespaceObjects(t, Namespace), testbed.ParseYAML(t, text.String()),
		[]*unstructured.Unstructured{clusterObject(t, spec)})
}

// clusterObject is the manifest, with what the controllers add to it.
func clusterObject(t testing.TB, spec rollout.Spec) *unstructured.Unstructured {
	t.Helper()
	var text strings.Builder
	text.WriteString(`apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  labels: {cluster.x-k8s.io/cluster-name: ` + rollout.ClusterName + `, run.tanzu.vmware.com/tkr: ` + rollout.ReleaseName(spec.Version) + `}
  managedFields:
  - {manager: kubectl, operation: Apply, apiVersion: cluster.x-k8s.io/v1beta2, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}
spec:
  controlPlaneEndpoint: {host: shop.example.com, port: 6443}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: ` + ownerName("") + `}
status:
  phase: Provisioned`)
	conditions := []string{"Available", "RemoteConnectionProbe", "InfrastructureReady", "ControlPlaneInitialized", "TopologyReconciled"}
	must(t, poolsTemplate.ExecuteTemplate(&text, "conditions", conditions), "rendering the Cluster")

	cluster := testbed.ParseYAML(t, text.String())[0]
	cluster.SetNamespace(Namespace)
	cluster.SetName(rollout.ClusterName)
	maps.Copy(cluster.Object["spec"].(map[string]any), spec.Manifest(t, Namespace).Object["spec"].(map[string]any))
	return cluster
}
