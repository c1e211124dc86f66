package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubectl-vks/integration/rollout"
	"kubectl-vks/integration/testbed"
)

// pinnipedAgents maps the namespace of each of Pinniped's agents to the name of its Deployment.
var pinnipedAgents = map[string]string{
	"pinniped-concierge": "pinniped-concierge-kube-cert-agent",
	"vmware-system-tmc":  "cluster-auth-pinniped-kube-cert-agent",
}

// stuckDrain is an upgrade in which the agents keep the old control plane Machine from draining.
type stuckDrain struct {
	*rollout.Cluster
	machine *unstructured.Unstructured
	// operator is the user in kubeconfig. Its requests are recorded apart from those of other tests.
	operator   *testbed.User
	kubeconfig string
}

func startStuckDrain(t *testing.T, supervisor *rollout.Supervisor) stuckDrain {
	c := supervisor.NewCluster(t, oneWorker)
	d := stuckDrain{Cluster: c, machine: c.Machines(t, "")[0], operator: c.Supervisor.AddAdmin(t)}
	d.kubeconfig = testbed.Kubeconfig(t, d.operator.Context("sv", "default"), c.Workload.Admin.Context("shop", ""))
	for namespace, name := range pinnipedAgents {
		c.Workload.Deploy(t, rollout.App{
			Namespace: namespace, Name: name, Replicas: 1,
			Labels: map[string]string{"kube-cert-agent.pinniped.dev": "v3"}, Pod: corev1.PodSpec{NodeName: d.machine.GetName()},
		})
	}
	before := preflight(t, d.kubeconfig, 0, "shop", "-n", c.Namespace, "--check", "pinniped-drain")
	fixEqual(t, "the warnings before the drain", before.with("warning"), []string{"shop pinniped-drain AgentNotCovered"})

	c.Upgrade(t, rollout.NewVersion)
	c.WaitFor(t, "Machine Deleting=True")
	testbed.Eventually(t, "the drain to name both agents", func() error {
		message := testbed.Condition(c.Supervisor.Get(t, d.machine), "Deleting").Message
		for namespace, name := range pinnipedAgents {
			if !strings.Contains(message, namespace+"/"+name) {
				return fmt.Errorf("it says: %s", message)
			}
		}
		return nil
	})
	return d
}

// waitForLoop waits until the drain has evicted the replacement of each agent too. It fails if the Machine is deleted.
func (d stuckDrain) waitForLoop(t *testing.T, namespaces ...string) {
	t.Helper()
	seen := map[string]sets.Set[types.UID]{}
	for _, namespace := range namespaces {
		seen[namespace] = sets.New[types.UID]()
	}
	testbed.Eventually(t, "more evictions", func() error {
		d.Supervisor.Get(t, d.machine)
		for namespace, uids := range seen {
			for _, pod := range d.Workload.List(t, "v1", "Pod", namespace) {
				if pod.GetDeletionTimestamp() == nil {
					uids.Insert(pod.GetUID())
				}
			}
		}
		for namespace, uids := range seen {
			if uids.Len() < 2 {
				return fmt.Errorf("none in %s", namespace)
			}
		}
		return nil
	})
}

func (d stuckDrain) waitForDeletion(t *testing.T) {
	t.Helper()
	testbed.Eventually(t, "the Machine to be deleted", func() error {
		if machine := d.Supervisor.Find(t, d.machine); machine != nil {
			return fmt.Errorf("it says: %s", testbed.Condition(machine, "Deleting").Message)
		}
		return nil
	})
}

func testStuckDrain(t *testing.T, supervisor *rollout.Supervisor) {
	d := startStuckDrain(t, supervisor)
	kubeconfig, machine := d.kubeconfig, d.machine.GetName()

	// The control: without the fix, the drain never ends.
	d.waitForLoop(t, slices.Collect(maps.Keys(pinnipedAgents))...)

	args := []string{"shop", "-n", d.Namespace, "--check", "pinniped-drain"}
	blind := preflight(t, kubeconfig, 3, append(args, "--no-workload")...)
	fixEqual(t, "the blockers without the workload cluster", blind.with("blocker"), []string{"shop pinniped-drain DrainStuck"})
	finding := preflight(t, kubeconfig, 3, args...).of(t, "pinniped-drain", "shop")
	mustContain(t, finding.Message, machine, "pinniped-concierge/", "vmware-system-tmc/")

	cured := fixPaste(t, kubeconfig, finding.Command+" --yes --wait").Expect(t, 0)
	mustContain(t, cured.Stderr, "Waiting for the drain of Machine "+machine)
	mustContain(t, cured.Stdout, "The drain of Machine "+machine+" has ended.")
	d.waitForDeletion(t)

	fixEqual(t, "the check afterwards", preflight(t, kubeconfig, 0, args...).of(t, "pinniped-drain", "shop").Status, "pass")
	fixRun(t, kubeconfig, 0, "drainrule", "pinniped", "shop", "-n", d.Namespace, "--wait").only(t, "unchanged")
	fixEqual(t, "writes", len(d.operator.Requests(t).Matching(testbed.Writes)), 1)
	fixEqual(t, "writes to the workload cluster", len(d.Workload.Admin.Requests(t).Matching(testbed.Writes)), 0)
}

// shadowingRule sorts before the fix's rule, and has one of the two agents evicted.
const shadowingRule = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDrainRule
metadata: {namespace: %s, name: evict-tmc}
spec:
  drain: {behavior: Drain}
  pods: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: vmware-system-tmc}}}]
`

func testShadowedDrainRule(t *testing.T, supervisor *rollout.Supervisor) {
	d := startStuckDrain(t, supervisor)
	kubeconfig := d.kubeconfig
	rule := testbed.ParseYAML(t, fmt.Sprintf(shadowingRule, d.Namespace))[0]
	d.Supervisor.Load(t, rule)

	args := []string{"drainrule", "pinniped", "shop", "-n", d.Namespace, "--wait"}
	for _, status := range []string{"changed", "unchanged"} {
		result := fixRun(t, kubeconfig, 3, args...).only(t, status)
		mustContain(t, result.Remains, "vmware-system-tmc is not skipped", "evict-tmc (Drain) matches it first")
		mustContain(t, result.Command, "kubectl edit", "evict-tmc")
	}
	// Cluster API agrees, until the other rule goes.
	d.waitForLoop(t, "vmware-system-tmc")
	d.Supervisor.Delete(t, rule)
	fixRun(t, kubeconfig, 0, args...).only(t, "unchanged")
	d.waitForDeletion(t)
}
