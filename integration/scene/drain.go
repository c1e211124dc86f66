package scene

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/testbed"
)

// Agents maps the namespace of each Pinniped agent to the name of its Deployment.
var Agents = map[string]string{
	"pinniped-concierge": "pinniped-concierge-kube-cert-agent",
	"vmware-system-tmc":  "cluster-auth-pinniped-kube-cert-agent",
}

// Drain is the cluster team-a/shop under Cluster API 1.14's Machine controller.
// Both Pinniped agents are pinned to the node of one of its two control plane Machines.
type Drain struct {
	Supervisor, Workload *testbed.Server
	Cluster, Machine     *unstructured.Unstructured

	kubelet *Kubelet
}

// With only one control plane Machine, Cluster API would not drain at all.
const drainSupervisorObjects = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: team-a, name: shop}
spec:
  controlPlaneEndpoint: {host: <<.endpoint.Hostname>>, port: <<.endpoint.Port>>}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: FakeCluster, name: shop}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: FakeCluster
metadata: {namespace: team-a, name: shop}
spec: {controlPlaneEndpoint: {host: <<.endpoint.Hostname>>, port: <<.endpoint.Port>>}}
status: {initialization: {provisioned: true}}
---
apiVersion: v1
kind: Secret
metadata: {namespace: team-a, name: shop-kubeconfig, labels: {cluster.x-k8s.io/cluster-name: shop}}
data: {value: <<.kubeconfig>>}
<<range .machines>>
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: FakeMachine
metadata: {namespace: team-a, name: <<.>>}
spec: {providerID: "fake://<<.>>"}
status: {initialization: {provisioned: true}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  namespace: team-a
  name: <<.>>
  labels: {cluster.x-k8s.io/cluster-name: shop, cluster.x-k8s.io/control-plane: ""}
spec:
  clusterName: shop
  version: v1.32.3+vmware.1-fips
  bootstrap: {dataSecretName: unused}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: FakeMachine, name: <<.>>}
<<end>>
`

const drainWorkloadObjects = `
<<range .machines>>
---
apiVersion: v1
kind: Node
metadata:
  name: <<.>>
  labels: {node-role.kubernetes.io/control-plane: ""}
  annotations: {cluster.x-k8s.io/cluster-name: shop, cluster.x-k8s.io/cluster-namespace: team-a}
spec: {providerID: "fake://<<.>>"}
status: {conditions: [{type: Ready, status: "True"}]}
<<end>>
<<range $namespace, $name := .agents>>
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: <<$namespace>>, name: <<$name>>}
spec:
  selector: {matchLabels: {kube-cert-agent.pinniped.dev: v3}}
  template:
    metadata: {labels: {kube-cert-agent.pinniped.dev: v3}}
    spec: {nodeName: shop-old, containers: [{name: sleeper, image: made-up}]}
<<end>>
`

// StartDrain returns once the agents run and both Machines have their Nodes. Nothing is stuck yet.
func StartDrain(t testing.TB) *Drain {
	t.Helper()
	manager := testbed.Build(t, "integration/managers/capi114")
	d := &Drain{
		Workload:   testbed.StartWorkload(t),
		Supervisor: testbed.StartSupervisor(t, testbed.V1beta2, fakeProvider(testbed.V1beta2)),
		Cluster:    testbed.Object("cluster.x-k8s.io/v1beta2", "Cluster", "team-a", "shop"),
		Machine:    testbed.Object("cluster.x-k8s.io/v1beta2", "Machine", "team-a", "shop-old"),
	}
	endpoint, err := url.Parse(d.Workload.URL)
	if err != nil {
		t.Fatal(err)
	}
	kubeconfig, err := os.ReadFile(testbed.Kubeconfig(t, testbed.Context{Name: "shop", Config: d.Workload.Config}))
	if err != nil {
		t.Fatal(err)
	}
	machines := []string{"shop-old", "shop-new"}
	data := values{
		"endpoint": endpoint, "kubeconfig": base64.StdEncoding.EncodeToString(kubeconfig), "machines": machines,
		"agents": Agents,
	}
	d.Workload.LoadYAML(t, render(t, drainWorkloadObjects, data))
	d.Supervisor.LoadYAML(t, render(t, drainSupervisorObjects, data))

	d.Workload.StartControllerManager(t, "deployment", "replicaset")
	d.kubelet = StartKubelet(t, d.Workload)
	d.Supervisor.StartController(t, manager, "machine")
	for namespace, name := range Agents {
		waitForRollout(t, d.Workload, namespace, name, 1)
	}
	for _, name := range machines {
		testbed.Eventually(t, name+" to run", func() error {
			machine := d.Supervisor.Get(t, testbed.Object(d.Machine.GetAPIVersion(), "Machine", "team-a", name))
			if phase, _, _ := unstructured.NestedString(machine.Object, "status", "phase"); phase != "Running" {
				return fmt.Errorf("its status is %v", machine.Object["status"])
			}
			return nil
		})
	}
	return d
}

// DeleteMachine starts the drain, and returns once the Machine's condition names both agents.
func (d *Drain) DeleteMachine(t testing.TB) {
	t.Helper()
	d.Supervisor.Delete(t, d.Machine)
	testbed.Eventually(t, "the drain to start", func() error {
		deleting := testbed.Condition(d.Supervisor.Get(t, d.Machine), "Deleting")
		for namespace, name := range Agents {
			if !strings.Contains(deleting.Message, namespace+"/"+name) || d.kubelet.Ended(namespace) == 0 {
				return fmt.Errorf("%s is not evicted: %s: %s", name, deleting.Reason, deleting.Message)
			}
		}
		return nil
	})
}

// WaitForEviction proves that the drain loops: it waits for the agents of these namespaces to be
// evicted once more, and fails if the Machine goes. Cluster API's passes are 20 seconds apart.
func (d *Drain) WaitForEviction(t testing.TB, namespaces ...string) {
	t.Helper()
	before := map[string]int{}
	for _, namespace := range namespaces {
		before[namespace] = d.kubelet.Ended(namespace)
	}
	testbed.Eventually(t, "another eviction", func() error {
		d.Supervisor.Get(t, d.Machine)
		for namespace, ended := range before {
			if d.kubelet.Ended(namespace) == ended {
				return fmt.Errorf("none in %s", namespace)
			}
		}
		return nil
	})
}

// WaitUntilMachineGone waits for the end of the deletion.
func (d *Drain) WaitUntilMachineGone(t testing.TB) {
	t.Helper()
	testbed.Eventually(t, "the Machine to go", func() error {
		if machine := d.Supervisor.Find(t, d.Machine); machine != nil {
			return fmt.Errorf("it says: %s", testbed.Condition(machine, "Deleting").Message)
		}
		return nil
	})
}
