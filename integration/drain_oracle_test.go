package integration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// TestDrainVerdictsAgreeWithClusterAPI gives each of many namespaces random rules and two
// clusters, and fixes one of the two. Before and after, preflight must name just the agents
// that Cluster API's own drain package would not skip.
func TestDrainVerdictsAgreeWithClusterAPI(t *testing.T) {
	t.Parallel()
	const namespaces = 40
	random := rand.New(rand.NewPCG(2026, 3))
	server := testbed.StartSupervisor(t, testbed.V1beta2)
	inside := testbed.StartWorkload(t)

	var outer, inner madeup.Objects
	inner.Add(`{apiVersion: v1, kind: Namespace, metadata: {name: auth-a, labels: {tier: gold}}}`)
	inner.Add(`{apiVersion: v1, kind: Namespace, metadata: {name: auth-b, labels: {tier: tin}}}`)
	inner.Add(`{apiVersion: v1, kind: Namespace, metadata: {name: auth-c}}`)
	contexts, flags := []testbed.Context{server.Admin.Context("sv", "")}, []string{"-A"}
	for i := range namespaces {
		namespace := fmt.Sprintf("team-%d", i)
		for _, name := range []string{"fixed", "other"} {
			id := namespace + "-" + name
			outer.Add(drainOracleCluster, namespace, name, id, pickOne(random, "gold", "tin"), pickOne(random, "gold", "tin"))
			inner.Add(drainOracleNode, namespace, name, id)
			for _, home := range []string{"auth-a", "auth-b", "auth-c"} {
				label := pickOne(random, "", "", "", "", "", "", "", "", "", "", "", "", "Skip", "skip", "wait-completed", "nonsense")
				inner.Add(drainOracleAgent, home, id, pickOne(random, "v2", "v3"), label)
			}
			contexts = append(contexts, startFilteringProxy(t, inside, id).Context(id, ""))
			flags = append(flags, "--workload-context", namespace+"/"+name+"="+id)
		}
		for _, name := range []string{"a", "b", "vks-pod-drain-skip-pinniped", "x", "y"} {
			if random.IntN(2) == 0 {
				outer.Add(randomDrainRule(random, namespace, name))
			}
		}
	}
	server.Load(t, outer.Items...)
	inside.Load(t, inner.Items...)
	kubeconfig := testbed.Kubeconfig(t, contexts...)
	flags = append(flags, "--workload-timeout", "2m")

	scheme := runtime.NewScheme()
	must(t, clusterv1.AddToScheme(scheme))
	typed, err := client.New(server.Config, client.Options{Scheme: scheme})
	must(t, err)
	helper := &drain.Helper{Client: typed, RemoteClient: inside.Client}
	// compare returns Cluster API's verdict on each cluster: "invalid", or the agents' namespaces that hold the drain.
	compare := func(when string) map[string]string {
		report := preflight(t, kubeconfig, 3, append(flags, "--check", "pinniped-drain")...)
		expectEqual(t, "unknown results", report.with("unknown"), nil)
		verdicts := map[string]string{}
		for _, c := range report.Clusters {
			id := c.Namespace + "-" + c.Name
			cluster, machine := &clusterv1.Cluster{}, &clusterv1.Machine{}
			must(t, typed.Get(t.Context(), client.ObjectKey{Namespace: c.Namespace, Name: c.Name}, cluster))
			must(t, typed.Get(t.Context(), client.ObjectKey{Namespace: c.Namespace, Name: id}, machine))
			var pods []*corev1.Pod
			if list, err := helper.GetPodsForEviction(t.Context(), cluster, machine, id); err == nil {
				pods = list.Pods()
			} else {
				mustContain(t, err.Error(), "invalid selectors")
				verdicts[id] = "invalid"
			}
			for _, pod := range pods {
				verdicts[id] += pod.Namespace + " "
			}
			expectEqual(t, id+" "+when, pluginDrainVerdict(report, c.Namespace, c.Name), verdicts[id])
		}
		expectEqual(t, "clusters", len(report.Clusters), 2*namespaces)
		return verdicts
	}

	before := compare("before the fix")
	fixed := runFix(t, kubeconfig, 3, slices.Concat([]string{"drainrule", "pinniped", "-l", "role=fixed"}, flags)...)
	after := compare("after the fix")
	seen := map[string]int{}
	for _, r := range fixed.Results {
		id, neighbour := r.Namespace+"-fixed", r.Namespace+"-other"
		expectEqual(t, id+" is said to be still blocked", r.Remains != "", after[id] != "")
		expectEqual(t, neighbour+" after its neighbour's fix", after[neighbour], before[neighbour])
		switch {
		case after[id] == "invalid":
			seen["invalid"]++
		case after[id] != "":
			seen["shadowed"]++
		case before[id] == "":
			seen["covered already"]++
		case after[neighbour] != "":
			seen["fixed beside a neighbour that is not"]++
		}
	}
	if len(seen) < 4 {
		t.Errorf("the seed gives too few kinds of outcome: %v", seen)
	}
}

func pluginDrainVerdict(report preflightReport, namespace, cluster string) (verdict string) {
	for _, r := range report.Results {
		if r.Namespace != namespace || r.Cluster != cluster {
			continue
		}
		if r.Reason == "InvalidDrainRule" {
			return "invalid"
		}
		for _, obj := range r.Objects {
			if obj.Kind == "Pod" {
				verdict += obj.Namespace + " "
			}
		}
	}
	return verdict
}

const (
	drainOracleCluster = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: %[1]s, name: %[2]s, labels: {role: %[2]s, tier: %[4]s}}
spec: {topology: {version: v1.32.3+vmware.1-fips, classRef: {name: made-up}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: %[1]s, name: %[3]s, labels: {cluster.x-k8s.io/cluster-name: %[2]s, cluster.x-k8s.io/control-plane: "", tier: %[5]s}}
spec:
  clusterName: %[2]s
  bootstrap: {dataSecretName: unused}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: FakeMachine, name: %[3]s}
status: {nodeRef: {name: %[3]s}}`

	drainOracleNode = `
apiVersion: v1
kind: Node
metadata:
  name: %[3]s
  labels: {case: %[3]s}
  annotations: {cluster.x-k8s.io/cluster-namespace: %[1]s, cluster.x-k8s.io/cluster-name: %[2]s}`

	drainOracleAgent = `
apiVersion: v1
kind: Pod
metadata: {namespace: %[1]s, name: %[2]s, labels: {case: %[2]s, kube-cert-agent.pinniped.dev: %[3]s, cluster.x-k8s.io/drain: %[4]q}}
spec: {nodeName: %[2]s, containers: [{name: main, image: made-up}]}`
)

func pickOne(random *rand.Rand, choices ...string) string {
	return choices[random.IntN(len(choices))]
}

func randomDrainRule(random *rand.Rand, namespace, name string) string {
	selector := func(key string, values ...string) string {
		if random.IntN(60) == 0 {
			return fmt.Sprintf("{matchExpressions: [{key: %s, operator: In}]}", key) // In needs values
		}
		return pickOne(random, "{}",
			fmt.Sprintf("{matchLabels: {%s: %s}}", key, pickOne(random, values...)),
			fmt.Sprintf("{matchExpressions: [{key: %s, operator: %s, values: [%s]}]}", key, pickOne(random, "In", "NotIn"), pickOne(random, values...)),
			fmt.Sprintf("{matchExpressions: [{key: %s, operator: %s}]}", key, pickOne(random, "Exists", "DoesNotExist")))
	}
	list := func(field string, entry func() (first, second string)) string {
		var entries []string
		for range random.IntN(3) {
			first, second := entry()
			if e := "{" + pickOne(random, first, second, first+", "+second) + "}"; !slices.Contains(entries, e) {
				entries = append(entries, e)
			}
		}
		if entries == nil {
			return ""
		}
		return ", " + field + ": [" + strings.Join(entries, ", ") + "]"
	}
	machines := list("machines", func() (string, string) {
		return "selector: " + selector("tier", "gold", "tin"), "clusterSelector: " + selector("tier", "gold", "tin")
	})
	pods := list("pods", func() (string, string) {
		return "selector: " + selector("kube-cert-agent.pinniped.dev", "v2", "v3"),
			"namespaceSelector: " + pickOne(random, selector("tier", "gold", "tin"), selector(corev1.LabelMetadataName, "auth-a", "auth-c"))
	})
	return fmt.Sprintf("{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDrainRule, metadata: {namespace: %s, name: %q}, spec: {drain: {behavior: %s}%s%s}}",
		namespace, name, pickOne(random, "Skip", "Skip", "Drain", "WaitCompleted"), machines, pods)
}

// coveredNamespaces returns the namespaces of a rule that the fix wrote, each of whose entries must have both selectors.
func coveredNamespaces(t testing.TB, rule *unstructured.Unstructured) []string {
	t.Helper()
	var typed clusterv1.MachineDrainRule
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(rule.Object, &typed))
	var namespaces []string
	for _, e := range typed.Spec.Pods {
		if e.Selector == nil || e.NamespaceSelector == nil || len(e.Selector.MatchExpressions) != 1 {
			t.Fatalf("the entry %+v is too wide", e)
		}
		namespaces = append(namespaces, e.NamespaceSelector.MatchLabels[corev1.LabelMetadataName])
	}
	return namespaces
}
