package testbed_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/testbed"
)

// kubectl is the client in these tests, so that they judge the test bed and not the plugin.
func kubectl(t *testing.T, contexts ...testbed.Context) testbed.Command {
	t.Helper()
	return testbed.Command{Program: testbed.Program(t, "kubectl"), Kubeconfig: testbed.Kubeconfig(t, contexts...)}
}

func TestGenerations(t *testing.T) {
	t.Parallel()
	for generation, want := range map[testbed.Generation]struct {
		options        []testbed.Option
		served, absent []string
	}{
		testbed.V1alpha3: {
			served: []string{"WCPMachineTemplate", "VirtualMachineClassBinding"},
			absent: []string{"ClusterClass", "ClusterBootstrap"},
		},
		testbed.V1beta1: {
			options: []testbed.Option{testbed.Without("MachineDrainRule")},
			served:  []string{"ClusterClass", "KubeadmConfigTemplate", "WCPMachineTemplate", "StoragePolicyQuota"},
			absent:  []string{"MachineDrainRule", "KubernetesRelease"},
		},
		testbed.V1beta2: {
			served: []string{"MachineDrainRule", "KubernetesRelease", "TanzuKubernetesRelease"},
			absent: []string{"WCPMachineTemplate"},
		},
	} {
		t.Run(string(generation), func(t *testing.T) {
			t.Parallel()
			s := testbed.StartSupervisor(t, generation, want.options...)
			client := kubectl(t, s.Admin.Context("sv", ""))

			versions := strings.Fields(client.Run(t, "api-versions").Expect(t, 0).Stdout)
			versions = slices.DeleteFunc(versions, func(v string) bool { return !strings.HasPrefix(v, "cluster.x-k8s.io/") })
			if !slices.Equal(versions, []string{"cluster.x-k8s.io/" + string(generation)}) {
				t.Errorf("Cluster API is served at %v", versions)
			}
			words := strings.Fields(client.Run(t, "api-resources").Expect(t, 0).Stdout)
			for _, kind := range slices.Concat(want.served, want.absent) {
				if got := slices.Contains(words, kind); got != slices.Contains(want.served, kind) {
					t.Errorf("%s served: %t", kind, got)
				}
			}
			if generation == testbed.V1beta2 {
				t.Run("load", func(t *testing.T) { testLoad(t, s) })
			}
		})
	}
}

const madeUpDump = `
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: shop
  namespace: team-a
  uid: stale
  resourceVersion: "7"
  generation: 5
  creationTimestamp: "2025-01-01T00:00:00Z"
  deletionTimestamp: "2025-02-01T00:00:00Z"
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: shop, uid: stale}]
  managedFields:
  - {manager: manager, operation: Update, apiVersion: controlplane.cluster.x-k8s.io/v1beta1,
     fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:version": {}}}}
spec:
  version: v1.32.3
  machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: Template, name: shop}}}
status: {version: v1.31.4}
---
apiVersion: v1
kind: List
items:
- {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: shop, namespace: team-a}, spec: {paused: true}}
- {apiVersion: v1, kind: Namespace, metadata: {name: kube-system, labels: {made: up}}}
- {apiVersion: v1, kind: Node, metadata: {name: node, creationTimestamp: "2025-01-01T00:00:00Z"}}
- apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: apps, creationTimestamp: "2025-01-01T00:00:00Z"}
  spec: {containers: [{name: web, image: web}]}
  status: {phase: Running}
`

func testLoad(t *testing.T, s *testbed.Server) {
	objs := testbed.ParseYAML(t, madeUpDump)
	s.Load(t, objs...)

	for _, given := range objs {
		live := s.Get(t, given)
		for _, path := range []string{
			"metadata.generation", "metadata.creationTimestamp", "metadata.deletionTimestamp",
			"metadata.managedFields", "metadata.labels.made", "status.version", "status.phase",
		} {
			want, isGiven, _ := unstructured.NestedFieldNoCopy(given.Object, strings.Split(path, ".")...)
			got, _, _ := unstructured.NestedFieldNoCopy(live.Object, strings.Split(path, ".")...)
			if isGiven && !reflect.DeepEqual(got, want) {
				t.Errorf("%s has %s = %v, want %v", given.GetKind(), path, got, want)
			}
		}
	}
	if got, want := s.Get(t, objs[0]).GetOwnerReferences()[0].UID, s.Get(t, objs[1]).GetUID(); got != want {
		t.Errorf("the owner's UID is %s, want %s", got, want)
	}
	patched := s.Patch(t, objs[0], `metadata: {labels: {a: b}}`)
	if entries := patched.GetManagedFields(); len(entries) != 2 {
		t.Errorf("want the v1beta1 entry to outlive a write, got %v", entries)
	}
}

func TestWorkload(t *testing.T) {
	t.Parallel()
	s := testbed.StartWorkload(t)
	for i := range 3 {
		s.Load(t, testbed.Object("v1", "ConfigMap", "team-a", fmt.Sprint("settings-", i)))
	}
	t.Run("users", func(t *testing.T) { testUsers(t, s) })
	t.Run("faults", func(t *testing.T) { testFaults(t, s) })
	t.Run("late request", func(t *testing.T) { testLateRequest(t, s) })
	t.Run("hooks", func(t *testing.T) { testHooks(t, s) })
}

func testUsers(t *testing.T, s *testbed.Server) {
	for _, user := range []*testbed.User{
		s.AddUser(t, testbed.Read("team-a")),
		s.AddCertificateUser(t, testbed.Read("team-a", "configmaps")),
	} {
		client := kubectl(t, user.Context("viewer", "team-a"), s.UserWithToken("expired").Context("expired", "team-a"))
		client.Run(t, "get", "configmaps").Expect(t, 0)
		client.Run(t, "get", "configmaps", "-A").Expect(t, 1)
		client.Run(t, "get", "configmaps", "--context=expired").Expect(t, 1)
		client.Run(t, "delete", "configmap", "settings-0").Expect(t, 1)

		requests := user.Requests(t).Matching(testbed.Path("configmaps"))
		if len(requests) != 3 || len(requests.Matching(testbed.Writes)) != 1 {
			t.Errorf("%s: want two reads and a write, got %v", user.Name, requests)
		}
	}
}

// BenchmarkLoad measures loading objects that have an owner, a status and a creation time.
func BenchmarkLoad(b *testing.B) {
	s := testbed.StartSupervisor(b, testbed.V1beta2)
	template := testbed.ParseYAML(b, `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  namespace: team-a
  creationTimestamp: "2025-01-01T00:00:00Z"
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, name: shop}]
spec: {clusterName: shop, bootstrap: {dataSecretName: none}, infrastructureRef: {apiGroup: example.com, kind: VM, name: vm}}
status: {phase: Running}
`)[0]
	objs := make([]*unstructured.Unstructured, b.N)
	for i := range objs {
		objs[i] = template.DeepCopy()
		objs[i].SetName(fmt.Sprint("machine-", i))
	}
	b.ResetTimer()
	s.Load(b, objs...)
	b.StopTimer()
}
