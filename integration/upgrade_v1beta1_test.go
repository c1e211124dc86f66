package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// oldCluster is a cluster on Cluster API 1.8, which serves only v1beta1 and drains as kubectl does. The real
// controllers replace its one worker. Its control plane is made up, and stays as it is.
type oldCluster struct {
	supervisor        *testbed.Server
	workload          *rollout.Workload
	namespace, worker string
	kubeconfig        string
}

const oldPool = `
apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachineTemplate
metadata: {namespace: %[1]s, name: workers}
spec: {template: {spec: {className: best-effort-small}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  namespace: %[1]s
  name: shop-np
  labels: &labels {cluster.x-k8s.io/cluster-name: shop, topology.cluster.x-k8s.io/deployment-name: np}
spec:
  clusterName: shop
  replicas: 1
  revisionHistoryLimit: 1
  selector: {matchLabels: *labels}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  template:
    metadata: {labels: *labels}
    spec:
      clusterName: shop
      version: %[2]s
      bootstrap: {dataSecretName: made-up}
      infrastructureRef: {apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereMachineTemplate, namespace: %[1]s, name: workers}`

func TestUpgradesOnV1beta1(t *testing.T) {
	t.Parallel()
	made := madeup.New(madeup.V1beta1, time.Now())
	namespaces := []string{"stalls", "finishes", "volume"}
	for _, namespace := range namespaces {
		c := made.AddCluster(namespace, rollout.ClusterName, "v1.32.3", madeup.Sized(1, 0))
		made.Remove(c.Ref("MachineDeployment", "-np"))
		made.Patch(c.Ref("Machine", "-cp-1"), `metadata: {annotations: {cluster.x-k8s.io/paused: ""}}`)
		made.Patch(c.Ref("Cluster", ""), `{spec: {topology: {classNamespace: null}}, status: {infrastructureReady: true}}`)
		made.SetCondition(c.Ref("Cluster", ""), made.Since("100h", "ControlPlaneInitialized", "True", "", ""))
	}
	server := loadSupervisor(t, made, testbed.WithClusterAPI18(), testbed.ForControllers())
	server.StartController(t, testbed.Build(t, "integration/managers/capi18"), "machines")
	scenes := scenesWhere(func(scene applicationScene) bool { return scene.v1beta1 })

	t.Run("stalls", func(t *testing.T) {
		t.Parallel()
		c := newOldCluster(t, server, "stalls")
		setUp(t, c.workload, c.worker, scenes, stalling)
		report := c.judge(t, 3)
		for _, scene := range scenes {
			expectPredicted(t, report, scene)
		}
		c.upgrade(t)
		c.waitForWorker(t, "DrainingSucceeded")
		expectHeld(t, c.workload, c.worker, scenes)
	})
	t.Run("finishes", func(t *testing.T) {
		t.Parallel()
		c := newOldCluster(t, server, "finishes")
		setUp(t, c.workload, c.worker, scenes, harmless)
		expectNoAlarm(t, c.judge(t, 0), scenes)
		c.upgrade(t)
		c.waitForWorker(t, "")
	})
	t.Run("a DaemonSet's volume", func(t *testing.T) {
		t.Parallel()
		c := newOldCluster(t, server, "volume")
		c.workload.AddNamespace(t, rollout.AppNamespace)
		attachToDaemonSet(t, c.workload, c.worker)
		if got := c.judge(t, 3).Results[0]; got.Reason != "DaemonSetVolume" {
			t.Errorf("got %+v", got)
		}
		c.upgrade(t)
		c.waitForWorker(t, "VolumeDetachSucceeded")
	})
}

func newOldCluster(t *testing.T, server *testbed.Server, namespace string) *oldCluster {
	t.Helper()
	c := &oldCluster{supervisor: server, workload: rollout.StartWorkload(t, rollout.DefaultPodRange, ""), namespace: namespace}
	c.kubeconfig = testbed.Kubeconfig(t, server.Admin.Context("supervisor", namespace), c.workload.Admin.Context(rollout.ClusterName, ""))
	inside, err := os.ReadFile(testbed.Kubeconfig(t, c.workload.Admin.Context(rollout.ClusterName, "")))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shop-kubeconfig"}, Data: map[string][]byte{"value": inside}}
	controlPlane := server.Get(t, testbed.Object("cluster.x-k8s.io/v1beta1", "Machine", namespace, "shop-cp-1"))
	providerID, _, _ := unstructured.NestedString(controlPlane.Object, "spec", "providerID")
	node := rollout.NodeConfig{Name: controlPlane.GetName(), ProviderID: providerID, Address: "192.0.2.1", Version: rollout.OlderVersion, VMClass: rollout.Small}
	if err := errors.Join(err, server.Client.Create(t.Context(), secret), c.workload.Join(t.Context(), node)); err != nil {
		t.Fatal(err)
	}

	c.workload.RunOperator(t, "the provider", c.provideVMs)
	server.LoadYAML(t, fmt.Sprintf(oldPool, namespace, madeup.ReleaseOf("v1.32.3").Kubernetes))
	testbed.Eventually(t, "the worker", func() error {
		for _, m := range server.List(t, "cluster.x-k8s.io/v1beta1", "Machine", namespace) {
			if m.GetName() != node.Name && testbed.Condition(&m, "NodeHealthy").Status == metav1.ConditionTrue {
				c.worker = m.GetName()
				return nil
			}
		}
		return errors.New("there is none with a healthy node")
	})
	return c
}

// provideVMs gives each new VSphereMachine a node of its name, which is also its Machine's.
func (c *oldCluster) provideVMs(ctx context.Context, _ *rollout.Contents) error {
	machines := &unstructured.UnstructuredList{}
	machines.SetAPIVersion("vmware.infrastructure.cluster.x-k8s.io/v1beta1")
	machines.SetKind("VSphereMachineList")
	errs := []error{c.supervisor.Client.List(ctx, machines, client.InNamespace(c.namespace))}
	for _, m := range machines.Items {
		if ready, _, _ := unstructured.NestedBool(m.Object, "status", "ready"); ready {
			continue
		}
		node := rollout.NodeConfig{
			Name: m.GetName(), ProviderID: "vsphere://" + string(m.GetUID()), Address: "192.0.2.2",
			Version: rollout.OlderVersion, VMClass: rollout.Small, Pool: "np",
		}
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"providerID": %q}, "status": {"ready": true}}`, node.ProviderID))
		errs = append(errs, c.workload.Join(ctx, node), c.supervisor.Client.Patch(ctx, &m, patch), c.supervisor.Client.Status().Patch(ctx, &m, patch))
	}
	return errors.Join(errs...)
}

func (c *oldCluster) judge(t *testing.T, code int) preflightReport {
	t.Helper()
	return judgeApplications(t, c.kubeconfig, code, "--server-check", "--check", "rehearsal,disruption-budget,volume-detach")
}

func (c *oldCluster) upgrade(t *testing.T) {
	t.Helper()
	c.supervisor.Patch(t, testbed.Object("cluster.x-k8s.io/v1beta1", "MachineDeployment", c.namespace, "shop-np"),
		"spec: {template: {spec: {version: "+rollout.OldVersion+"}}}")
}

// waitForWorker waits until the old worker has failed one step of its deletion for longer than two tries take, or for "" until it is gone.
func (c *oldCluster) waitForWorker(t *testing.T, step string) {
	t.Helper()
	const twoTries = 45 * time.Second
	testbed.Eventually(t, "the deletion of "+c.worker, func() error {
		m := c.supervisor.Find(t, testbed.Object("cluster.x-k8s.io/v1beta1", "Machine", c.namespace, c.worker))
		if m == nil && step != "" {
			t.Fatal("the worker was replaced")
		} else if m == nil {
			return nil
		}
		if condition := testbed.Condition(m, step); condition.Status == metav1.ConditionFalse && time.Since(m.GetDeletionTimestamp().Time) > twoTries {
			return nil
		}
		return fmt.Errorf("its status is %v", m.Object["status"])
	})
}

// attachToDaemonSet runs a DaemonSet whose pod on a worker has a volume attached.
func attachToDaemonSet(t *testing.T, w *rollout.Workload, worker string) {
	t.Helper()
	w.LoadYAML(t, `
apiVersion: v1
kind: PersistentVolume
metadata: {name: shared}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteMany]
  claimRef: {namespace: `+rollout.AppNamespace+`, name: shared}
  csi: {driver: csi.vsphere.vmware.com, volumeHandle: shared}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: `+rollout.AppNamespace+`, name: shared}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}, volumeName: shared}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: `+rollout.AppNamespace+`, name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: registry.example.com/agent}]
      volumes: [{name: shared, persistentVolumeClaim: {claimName: shared}}]`)
	site{w, t, rollout.AppNamespace, worker}.waitForReadyPods(1)
	w.PatchStatus(t, nodeNamed(worker), `status: {volumesAttached: [{name: "kubernetes.io/csi/csi.vsphere.vmware.com^shared", devicePath: ""}]}`)
}
