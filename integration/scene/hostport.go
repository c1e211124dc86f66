package scene

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/testbed"
)

// HostPort is a Supervisor on whose three control plane nodes port 8085 is taken.
type HostPort struct {
	Supervisor *testbed.Server
	// Controller is the Deployment that will be rolled out. It has two replicas, and Holder has one.
	Controller, Holder *unstructured.Unstructured
}

const hostPortObjects = `
<<range $i := 3>>
---
apiVersion: v1
kind: Node
metadata:
  name: supervisor-<<$i>>
  labels: {node-role.kubernetes.io/control-plane: ""}
status:
  capacity: {cpu: "8", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "8", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
<<end>>
<<range $replicas, $d := .deployments>>
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: <<$d.GetNamespace>>, name: <<$d.GetName>>}
spec:
  replicas: <<$replicas>>
  selector: {matchLabels: {app: <<$d.GetName>>}}
  template:
    metadata: {labels: {app: <<$d.GetName>>}}
    spec:
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      containers: [{name: main, image: "made-up:1", ports: [{containerPort: 8085}]}]
<<end>>
`

// StartHostPort returns once both Deployments are ready. Nothing is stuck yet.
func StartHostPort(t testing.TB, holderNamespace string) *HostPort {
	t.Helper()
	h := &HostPort{
		Supervisor: testbed.StartSupervisor(t, testbed.V1beta1),
		Controller: testbed.Object("apps/v1", "Deployment", "svc-tkg-domain-c8", "capi-kubeadm-bootstrap-controller-manager"),
		Holder:     testbed.Object("apps/v1", "Deployment", holderNamespace, "backup-driver"),
	}
	h.Supervisor.LoadYAML(t, render(t, hostPortObjects, values{"deployments": map[int]any{2: h.Controller, 1: h.Holder}}))
	h.Supervisor.StartScheduler(t)
	h.Supervisor.StartControllerManager(t, "deployment", "replicaset")
	StartKubelet(t, h.Supervisor)
	h.WaitForRollout(t, h.Controller, 2)
	h.WaitForRollout(t, h.Holder, 1)
	return h
}

// Upgrade gives the controller a new image, as a service upgrade does. It may be called again after a cure.
// The progress deadline is cut from ten minutes to the given seconds.
func (h *HostPort) Upgrade(t testing.TB, deadlineSeconds int) {
	t.Helper()
	h.Supervisor.Patch(t, h.Controller, fmt.Sprintf(`
spec:
  progressDeadlineSeconds: %d
  template: {spec: {containers: [{name: main, image: "made-up:%d", ports: [{containerPort: 8085}]}]}}`,
		deadlineSeconds, h.Supervisor.Get(t, h.Controller).GetGeneration()+1))
}

// HoldPods keeps Holder's present pods, and so their port, from going until letGo is called.
func (h *HostPort) HoldPods(t testing.TB) (letGo func()) {
	t.Helper()
	pods := h.Supervisor.List(t, "v1", "Pod", h.Holder.GetNamespace())
	patch := func(finalizers string) {
		for i := range pods {
			h.Supervisor.Patch(t, &pods[i], "metadata: {finalizers: "+finalizers+"}")
		}
	}
	patch("[testbed.example.com/hold]")
	return func() { patch("null") }
}

// WaitUntilStuck waits until the scheduler has found no free port and the progress deadline has passed.
func (h *HostPort) WaitUntilStuck(t testing.TB) {
	t.Helper()
	testbed.Eventually(t, "the rollout to stall", func() error {
		if c := testbed.Condition(h.Supervisor.Get(t, h.Controller), "Progressing"); c.Reason != "ProgressDeadlineExceeded" {
			return fmt.Errorf("it is progressing: %s", c.Message)
		}
		for _, pod := range h.Supervisor.List(t, "v1", "Pod", h.Controller.GetNamespace()) {
			if strings.Contains(testbed.Condition(&pod, "PodScheduled").Message, "didn't have free ports") {
				return nil
			}
		}
		return errors.New("no pod lacks a port")
	})
}

// WaitForRollout waits until Controller or Holder has this many pods, all of them current and ready.
func (h *HostPort) WaitForRollout(t testing.TB, deployment *unstructured.Unstructured, replicas int64) {
	t.Helper()
	waitForRollout(t, h.Supervisor, deployment.GetNamespace(), deployment.GetName(), replicas)
}
