// Package rollout runs whole upgrades on the real controllers of Cluster API and Kubernetes, and tells how they end.
//
// The objects are made up. The stand-ins are the VMs (provider.go), their kubelets (kubelet.go), and the
// little of VKS's closed controllers that a change of version needs (addons.go).
package rollout

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"kubectl-vks/integration/testbed"
)

const (
	providerVersion = "vmware.infrastructure.cluster.x-k8s.io/v1beta2"
	vmVersion       = "vmoperator.vmware.com/v1alpha2"
)

// Supervisor runs Cluster API 1.14's three managers with their admission webhooks.
// Tests may share it: each cluster has a namespace of its own.
type Supervisor struct {
	*testbed.Server

	view     *view
	clusters atomic.Int64
	// building has a place for each cluster that may be built at once. Building is what takes processor time,
	// so on a loaded machine this holds back new clusters, which would starve those that are rolling.
	building chan struct{}
}

// Start starts a Supervisor that has the releases and the class, and no cluster.
func Start(t testing.TB) *Supervisor {
	t.Helper()
	program := testbed.Build(t, "integration/managers/capi114")
	// This server is the busiest process by far, so it gets memory in place of garbage collection.
	tuning := testbed.WithTuning([]string{"GOGC=200"}, "enable-priority-and-fairness=false")
	server := testbed.StartSupervisor(t, testbed.V1beta2, testbed.ForControllers(), tuning)
	s := &Supervisor{Server: server, building: make(chan struct{}, 6)}
	s.view = startView(t, s.Server)

	// Loaded first, since the webhooks would refuse everything until they are up.
	s.Load(t, Catalog(t)...)
	for manager, directory := range map[string]string{
		"core":         "core",
		"controlplane": "controlplane/kubeadm",
		"bootstrap":    "bootstrap/kubeadm",
	} {
		webhooks := s.installWebhooks(t, manager, filepath.Join(clusterAPISource(t), directory, "config", "webhook", "manifests.yaml"))
		s.StartController(t, program, "-webhook-port", strconv.Itoa(webhooks.LocalServingPort),
			"-webhook-certs", webhooks.LocalServingCertDir, manager)
	}
	s.waitForManagers(t)
	return s
}

// installWebhooks points the webhooks of a stock manifest at a free port on loopback.
func (s *Supervisor) installWebhooks(t testing.TB, manager, manifest string) *envtest.WebhookInstallOptions {
	t.Helper()
	o := &envtest.WebhookInstallOptions{Paths: []string{manifest}, LocalServingHost: "127.0.0.1", MaxTime: testbed.Patience}
	t.Cleanup(func() { _ = o.Cleanup() })
	must(t, o.PrepWithoutInstalling(), "reading "+manifest)
	// All three manifests use the same names.
	for _, configuration := range o.MutatingWebhooks {
		configuration.Name = manager
	}
	for _, configuration := range o.ValidatingWebhooks {
		configuration.Name = manager
	}
	must(t, o.Install(s.Config), "installing the webhooks of "+manager)
	return o
}

// waitForManagers has each manager's webhook judge a part of the class, and waits for the class to be usable.
func (s *Supervisor) waitForManagers(t testing.TB) {
	t.Helper()
	for _, obj := range Catalog(t) {
		if obj.GetNamespace() != classNamespace {
			continue
		}
		testbed.Eventually(t, "the webhook for "+obj.GetKind(), func() error {
			return s.Client.Update(t.Context(), s.Get(t, obj), client.DryRunAll)
		})
	}
	testbed.Eventually(t, "the class to be reconciled", func() error {
		class := s.Get(t, testbed.Object("cluster.x-k8s.io/v1beta2", "ClusterClass", classNamespace, className))
		if variables := testbed.Condition(class, "VariablesReady"); variables.Status != "True" {
			return fmt.Errorf("its status is %v", class.Object["status"])
		}
		return nil
	})
}

func clusterAPISource(t testing.TB) string {
	t.Helper()
	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api")
	list.Dir = testbed.Repository(t, "integration")
	directory, err := list.Output()
	must(t, err, "finding Cluster API's source")
	return strings.TrimSpace(string(directory))
}

func must(t testing.TB, err error, doing string) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}
