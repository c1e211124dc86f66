package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// loadShop starts the Supervisor and the inside of a healthy, made-up cluster team-a/shop.
func loadShop(t *testing.T) (workload *testbed.Server, kubeconfig string) {
	t.Helper()
	s := madeup.New(madeup.V1beta2, time.Now())
	c := s.AddCluster("team-a", "shop", "v1.32.3")
	supervisor, workload := loadSupervisor(t, s), loadWorkload(t, c)
	return workload, testbed.Kubeconfig(t, supervisor.Admin.Context("sv", "team-a"), workload.Admin.Context("shop", ""))
}

func TestChecksAgreeWithTheWorkloadServer(t *testing.T) {
	t.Parallel()
	workload, kubeconfig := loadShop(t)
	// One after the other, since a dead webhook would refuse the budgets' pods.
	t.Run("disruption-budget", func(t *testing.T) { compareEvictions(t, workload, kubeconfig) })
	t.Run("admission-webhook", func(t *testing.T) { compareRefusals(t, workload, kubeconfig) })
}

// pdbCases puts every mix of pods under every kind of budget, each pair with a label of its own.
func pdbCases() *madeup.Objects {
	// A pod that is still starting counts as the ready one that it will be, so these have been unready for long.
	const unready = `conditions: [{type: Ready, status: "False", lastTransitionTime: "2020-01-01T00:00:00Z"}]`
	states := map[string]string{
		"ready":       `{phase: Running, conditions: [{type: Ready, status: "True"}]}`,
		"terminating": `{phase: Running, conditions: [{type: Ready, status: "True"}]}`,
		"unready":     "{phase: Running, " + unready + "}",
		"lost":        "{phase: Unknown, " + unready + "}",
		"pending":     "{phase: Pending, " + unready + "}",
		"succeeded":   `{phase: Succeeded}`,
		"failed":      `{phase: Failed}`,
	}
	mixes := []struct{ pods, owner string }{
		{"ready", "ReplicaSet"},
		{"ready ready", "ReplicaSet"},
		{"ready unready", "ReplicaSet"},
		{"unready lost", "ReplicaSet"},
		{"ready ready unready", "ReplicaSet"},
		{"ready pending terminating", "ReplicaSet"},
		{"ready succeeded failed", "ReplicaSet"},
		{"ready ready", ""},
		{"ready unready", "Widget"},
	}
	const lenient, strict = ", unhealthyPodEvictionPolicy: AlwaysAllow", ", unhealthyPodEvictionPolicy: IfHealthyBudget"
	budgets := [][]string{
		{"minAvailable: 0"},
		{"minAvailable: 1"},
		{"minAvailable: 2" + strict},
		{"minAvailable: 50%"},
		{"minAvailable: 100%"},
		{"maxUnavailable: 0"},
		{"maxUnavailable: 1"},
		{"maxUnavailable: 34%"},
		{"maxUnavailable: 100%"},
		{"minAvailable: 2" + lenient},
		{"maxUnavailable: 0" + lenient},
		{"minAvailable: 0" + lenient, "maxUnavailable: 100%" + lenient},
	}
	var o madeup.Objects
	for m, mix := range mixes {
		for b, specs := range budgets {
			name, namespace, pods := fmt.Sprintf("budget-%d", b), fmt.Sprintf("mix-%d", m), strings.Fields(mix.pods)
			for i, spec := range specs {
				o.Add(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s-%d, namespace: %s}, spec: {selector: {matchLabels: {app: %[1]s}}, %[4]s}}`, name, i, namespace, spec)
			}
			owners := ""
			if mix.owner != "" {
				owners = fmt.Sprintf("{apiVersion: apps/v1, kind: %s, name: %s, controller: true}", mix.owner, name)
			}
			if mix.owner == "ReplicaSet" {
				o.Add(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: %s, namespace: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: app}]}}}}`, name, namespace, len(pods))
			}
			for i, state := range pods {
				o.Add(`{apiVersion: v1, kind: Pod, metadata: {name: %s-%s-%d, namespace: %s, labels: {app: %[1]s}, ownerReferences: [%[5]s]},
  spec: {nodeName: shop-np-1, containers: [{name: main, image: app}]}, status: %s}`, name, state, i, namespace, owners, states[state])
			}
		}
	}
	o.Patch("Pod/*-terminating-*", `metadata: {deletionTimestamp: %q}`, time.Now().UTC().Format(time.RFC3339))
	return &o
}

func compareEvictions(t *testing.T, workload *testbed.Server, kubeconfig string) {
	cases := pdbCases()
	workload.Load(t, cases.Items...)
	workload.StartControllerManager(t, []string{"disruption"})
	testbed.Eventually(t, "the controller to compute every budget", func() error {
		for _, b := range workload.List(t, "policy/v1", "PodDisruptionBudget", "") {
			if testbed.Condition(&b, policyv1.DisruptionAllowedCondition).Status == "" {
				return fmt.Errorf("%s/%s has no status", b.GetNamespace(), b.GetName())
			}
		}
		return nil
	})

	held, reasons := map[string]string{}, map[string]bool{}
	for _, r := range preflight(t, kubeconfig, 3, "--check", "disruption-budget").Results {
		for _, obj := range r.Objects {
			if r.Status == "blocker" && obj.Kind == "Pod" {
				held[obj.Namespace+"/"+obj.Name], reasons[r.Reason] = r.Message, true
			}
		}
	}
	pods := cases.Find("Pod/*")
	clients := kubernetes.NewForConfigOrDie(workload.Config)
	for _, pod := range pods {
		refusal := tryEviction(t, clients, pod)
		if message, ours := held[pod.GetNamespace()+"/"+pod.GetName()]; ours != (refusal != nil) {
			t.Errorf("%s/%s: the server says %v, and the check says %q", pod.GetNamespace(), pod.GetName(), refusal, message)
		}
	}
	for _, reason := range []string{"BudgetNeverAllows", "BudgetShortOfPods", "OverlappingBudgets", "BudgetNotComputed"} {
		if !reasons[reason] {
			t.Errorf("no case gave %s", reason)
		}
	}
	t.Logf("compared %d pods, of which %d are held", len(pods), len(held))
}

// tryEviction returns the server's refusal of a dry-run eviction, or nil.
func tryEviction(t *testing.T, clients kubernetes.Interface, pod *unstructured.Unstructured) error {
	t.Helper()
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.GetNamespace(), Name: pod.GetName()},
		DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
	}
	// A refusal can ask the client to try again in ten seconds.
	err := clients.CoreV1().RESTClient().Post().Namespace(pod.GetNamespace()).Resource(string(corev1.ResourcePods)).Name(pod.GetName()).
		SubResource("eviction").MaxRetries(0).Body(eviction).Do(t.Context()).Error()
	if err != nil && !strings.Contains(err.Error(), "disruption budget") && !strings.Contains(err.Error(), "more than one PodDisruptionBudget") {
		t.Fatalf("evicting %s: %v", pod.GetName(), err)
	}
	return err
}

func TestChecksRemovedAPIFromRealMetrics(t *testing.T) {
	t.Parallel()
	s := madeup.New(madeup.V1beta1, time.Now())
	c := s.AddCluster("team-a", "shop", "v1.33.13")
	// Every API with a removal release is a beta one, and so off by default.
	supervisor, workload := loadSupervisor(t, s), testbed.StartWorkload(t, "runtime-config=storage.k8s.io/v1beta1=true")
	workload.Load(t, c.Inside.Items...)
	kubeconfig := testbed.Kubeconfig(t, supervisor.Admin.Context("sv", "team-a"), workload.Admin.Context("shop", ""))
	judge := func(to string) checkResult {
		return preflight(t, kubeconfig, 0, "--check", "removed-api", "--to", to).of(t, "removed-api", "shop")
	}

	workload.List(t, "v1", "Endpoints", "") // deprecated, but never to be removed
	if r := judge("1.37"); r.Status != "pass" {
		t.Fatalf("before any call: %+v", r)
	}
	workload.List(t, "storage.k8s.io/v1beta1", "VolumeAttributesClass", "")
	// The server counts a call after it has answered it.
	var found checkResult
	testbed.Eventually(t, "the call to show", func() error {
		found = judge("1.37")
		if found.Status != "warning" {
			return fmt.Errorf("got %+v", found)
		}
		return nil
	})
	mustContain(t, found.Message, "volumeattributesclasses at storage.k8s.io/v1beta1", "v1.37 removes")
	runFindingCommand(t, kubeconfig, found)
	if r := judge("1.36"); r.Status != "pass" {
		t.Errorf("for a target that keeps the API: %+v", r)
	}
}
