package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func addRule(s *madeup.Supervisor, name, spec string) {
	s.Add(`{apiVersion: cluster.x-k8s.io/%s, kind: MachineDrainRule, metadata: {name: %s, namespace: team-a}, spec: %s}`, s.Generation, name, spec)
}

func TestPinnipedDrain(t *testing.T) {
	const skipAgents = `{drain: {behavior: Skip}, pods: [{selector: {matchLabels: {kube-cert-agent.pinniped.dev: v3}}}]}`
	stuck := func(more func(*madeup.Supervisor, *madeup.Cluster)) func(*madeup.Supervisor, *madeup.Cluster) {
		return func(s *madeup.Supervisor, c *madeup.Cluster) {
			c.StallOnAgents("v1.33.1")
			more(s, c)
		}
	}
	verify(t, "pinniped-drain", []scene{
		{name: "healthy", want: "pass"},
		{name: "no drain rules on vSphere 7", generations: vSphere7, want: "skipped NotServed"},
		{
			name: "stuck", want: "blocker DrainStuck", edit: stuck(func(*madeup.Supervisor, *madeup.Cluster) {}),
			says: []string{"47m", "pinniped-concierge/", "vmware-system-tmc/", "kubectl vks drainrule pinniped shop -n team-a"},
		},
		{name: "stuck, by the message alone", want: "blocker DrainStuck", edit: stuck(func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Inside = nil })},
		{name: "quiet, with no way in", want: "unknown NotInFiles", edit: func(_ *madeup.Supervisor, c *madeup.Cluster) { c.Inside = nil }},
		{name: "agents and no drain", want: "warning AgentNotCovered", edit: func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddAgents() }},
		{name: "within its timeout", want: "blocker DrainStuck transient", edit: stuck(func(s *madeup.Supervisor, _ *madeup.Cluster) {
			s.Patch("Machine/shop-cp-1", `spec: {nodeDrainTimeout: 1h}`)
		})},
		{name: "past its timeout", want: "blocker DrainStuck", edit: stuck(func(s *madeup.Supervisor, _ *madeup.Cluster) {
			s.Patch("Machine/shop-cp-1", `spec: {deletion: {nodeDrainTimeoutSeconds: 600}}`)
		})},
		{name: "covered by hand", want: "pass", edit: stuck(func(s *madeup.Supervisor, _ *madeup.Cluster) { addRule(s, "by-hand", skipAgents) })},
		{name: "covered by a label", want: "pass", edit: stuck(func(_ *madeup.Supervisor, c *madeup.Cluster) {
			c.Inside.Patch("Pod/*agent*", `metadata: {labels: {cluster.x-k8s.io/drain: skip}}`)
		})},
		{name: "one of two covered", want: "blocker DrainStuck", says: []string{"agent vmware-system-tmc/"}, edit: stuck(func(s *madeup.Supervisor, _ *madeup.Cluster) {
			addRule(s, "by-hand", `{drain: {behavior: Skip}, pods: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: pinniped-concierge}}}]}`)
		})},
		{name: "shadowed", want: "blocker DrainStuck", says: []string{"a-first"}, edit: stuck(func(s *madeup.Supervisor, _ *madeup.Cluster) {
			addRule(s, "by-hand", skipAgents)
			addRule(s, "a-first", `{drain: {behavior: WaitCompleted}}`)
		})},
		{name: "another cluster's rule", want: "blocker DrainStuck", edit: stuck(func(s *madeup.Supervisor, _ *madeup.Cluster) {
			addRule(s, "other", `{drain: {behavior: Skip}, machines: [{selector: {matchLabels: {cluster.x-k8s.io/cluster-name: other}}}]}`)
		})},
		{name: "not drained at all", want: "pass", edit: stuck(func(s *madeup.Supervisor, _ *madeup.Cluster) {
			s.Patch("Machine/shop-cp-1", `metadata: {annotations: {machine.cluster.x-k8s.io/exclude-node-draining: ""}}`)
		})},
		{name: "from Argo CD", want: "blocker DrainStuck", says: []string{"change it in git", "-o manifest"}, edit: stuck(fromArgo)},
		{name: "in the other generation's conditions", generations: beta1, want: "blocker DrainStuck", edit: stuck(all(
			patch(cp1, `status: {conditions: null}`), otherGeneration(cp1, "47m", "Deleting", "True", "DrainingNode")))},
		{name: "look-alike: another node drains", want: "warning AgentNotCovered", edit: all(
			pod("auth", "agent", "cp-1", "kube-cert-agent.pinniped.dev: v2"), draining("np-1", "1h", "* Pod a/web: waiting"))},
		{name: "invalid rule", want: "blocker InvalidDrainRule", edit: func(s *madeup.Supervisor, _ *madeup.Cluster) {
			addRule(s, "broken", `{drain: {behavior: Skip}, pods: [{selector: {matchExpressions: [{key: a, operator: Sideways}]}}]}`)
		}},
		{name: "look-alike: the name without the label", want: "pass", edit: func(_ *madeup.Supervisor, c *madeup.Cluster) {
			c.AddPod("tools", "my-kube-cert-agent", "cp-1", "app: mine")
			c.Drain("cp-1", "1m", "* Pod tools/my-kube-cert-agent: deletionTimestamp set, but still not removed from the Node")
		}},
		{name: "look-alike: only in the next batch", want: "pass", edit: func(_ *madeup.Supervisor, c *madeup.Cluster) {
			c.Drain("np-1", "1m", "* Pod a/web: waiting\nAfter above Pods have been removed from the Node, the following Pods will be evicted: b/kube-cert-agent-1")
		}},
	})
}
