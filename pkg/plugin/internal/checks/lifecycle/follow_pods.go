package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/webhook"
)

// networkAgents are the DaemonSets without whose pod no node becomes ready.
var networkAgents = []string{"antrea-agent", "calico-node", "cilium"}

// followNode follows a Machine whose node is not ready to the Node, its pod range and its network pod.
func followNode(p *check.Pass, f *check.Finding, m *inventory.Machine) {
	nodes, pods := check.Get(p, inventory.NodeDiagnostics), check.Get(p, inventory.PodDiagnostics)
	trouble, _ := m.NodeTrouble()
	ref := api.Ref{APIVersion: "v1", Kind: api.Nodes.Name, Name: m.Node}
	f.Follow(ref, "not ready: "+trouble.Why())
	f.Remedy, f.Command = "Read the kubelet's log on the node.", p.Inside.On("describe", ref)
	f.Causes, f.Stands = []string{"pod-cidr"}, true
	if pods.Gap != nil {
		deadEnd(f, ref, "The node's pods", pods.Gap)
		return
	}
	hasRange := func(n *api.Node) bool { return n.Spec.PodCIDR != "" }
	node := nodes.Find(func(n *api.Node) bool { return n.Name == m.Node })
	if node != nil && !hasRange(node) && nodes.Find(hasRange) != nil {
		f.Message += " The Node has no pod range."
		f.Remedy = "Free a range: remove a Node that has no Machine, or scale a pool down by one."
		f.Follow(ref, "has no pod range")
		return
	}
	agents := lists.Filter(pods.Objects, func(pod *api.Pod) bool { return pod.OfNode() && slices.Contains(networkAgents, pod.Controller().Name) })
	i := slices.IndexFunc(agents, func(pod *api.Pod) bool { return pod.Spec.NodeName == m.Node })
	switch {
	case i >= 0 && !agents[i].Healthy():
		pod := agents[i]
		state := cmp.Or(pod.Trouble(), "is not ready")
		f.Message += fmt.Sprintf(" Its network pod, %s, %s.", pod.Key(), state)
		f.Remedy, f.Command = "Find out from that pod's events and log why it does not start.", p.Inside.On("describe", pod.Ref())
		f.Follow(pod.Ref(), state)
	case i < 0 && mentionsNetwork(trouble):
		f.Causes = append(f.Causes, "admission-webhook")
		f.Message += " No network pod was made for it."
		f.Remedy = "Find out from the events of the network's DaemonSet why it makes no pod."
		f.Command = p.Inside.Kubectl("describe", "daemonsets", "-n", "kube-system")
		f.Follow(ref, "has no network pod")
		followWebhooks(p, f)
	}
}

func mentionsNetwork(c api.Condition) bool {
	text := strings.ToLower(string(c.Message))
	return strings.Contains(text, "network") || strings.Contains(text, "cni")
}

// followWebhooks names one that may have refused a pod.
func followWebhooks(p *check.Pass, f *check.Finding) {
	for _, config := range check.Get(p, inventory.WebhookDiagnostics).Objects {
		for _, hook := range config.Webhooks {
			if hook.FailurePolicy == admissionv1.Ignore || hook.ClientConfig.Service == nil || webhook.IsVendors(hook) || !webhook.PodRequest.SentTo(hook) {
				continue
			}
			f.Message += " Webhook " + hook.Name + ", which fails closed, may have refused it."
			f.Follow(config.Ref(), "webhook "+hook.Name+" fails closed, and may have refused it")
			return
		}
	}
}
