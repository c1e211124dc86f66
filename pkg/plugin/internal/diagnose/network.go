package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/webhook"
)

// networkAgents are the DaemonSets without whose pod no node becomes ready.
var networkAgents = []string{"antrea-agent", "calico-node", "cilium"}

// notReadyNode follows a Machine to its Node, and to the Node's pod range or network pod.
func (d *describer) notReadyNode(m *inventory.Machine) {
	trouble, _ := m.NodeTrouble()
	node := api.Ref{APIVersion: "v1", Kind: api.Nodes.Name, Name: m.Node}
	d.Reason = NodeNotReady
	d.say("Its node has joined, and reports: " + trouble.Why() + ".")
	d.follow(node, "not ready: "+trouble.Why())
	d.Remedy = "Read the kubelet's log on the node."
	d.Command = d.workload.On("describe", node)

	pods := input.Partial(d.view, inventory.PodDiagnostics)
	agent := pods.Find(func(pod *api.Pod) bool {
		return pod.Spec.NodeName == m.Node && pod.OfNode() && slices.Contains(networkAgents, pod.Controller().Name)
	})
	switch {
	case pods.Gap != nil || d.view.Absent(inventory.PodDiagnostics):
		d.notRead(node, "The node's pods", pods.Gap)
	case d.lacksPodRange(m.Node):
		d.say("The Node has no pod range.")
		d.follow(node, "has no pod range")
		d.Remedy = "Free a range: remove a Node that has no Machine, or scale a pool down by one."
	case agent != nil && !agent.Healthy():
		state := cmp.Or(agent.Trouble(), "is not ready")
		d.say(fmt.Sprintf("Its network pod, %s, %s.", agent.Key(), state))
		d.follow(agent.Ref(), state)
		d.Remedy = "Find out from that pod's Events and log why it does not start."
		d.Command = d.workload.On("describe", agent.Ref())
	case agent == nil && MentionsNetwork(trouble):
		d.say("No network pod was created for it.")
		d.follow(node, "has no network pod")
		d.Remedy = "Find out from the Events of the network's DaemonSet why it creates no pod."
		d.Command = d.workload.Kubectl("describe", "daemonsets", "-n", "kube-system")
		d.refusingWebhook()
		d.suspect(Webhooks)
	}
	d.suspect(PodRange, NewNode)
}

// lacksPodRange is false in a cluster whose network plugin uses no pod ranges.
func (d *describer) lacksPodRange(name string) bool {
	nodes := input.Partial(d.view, inventory.NodeDiagnostics)
	hasRange := func(n *api.Node) bool { return n.Spec.PodCIDR != "" }
	node := nodes.Find(func(n *api.Node) bool { return n.Name == name })
	return node != nil && !hasRange(node) && nodes.Find(hasRange) != nil
}

// MentionsNetwork reports whether a node's condition blames its network plugin.
func MentionsNetwork(c api.Condition) bool {
	text := strings.ToLower(string(c.Message))
	return strings.Contains(text, "network") || strings.Contains(text, "cni")
}

// refusingWebhook names a webhook that may have refused the network pod.
func (d *describer) refusingWebhook() {
	for _, config := range input.Partial(d.view, inventory.WebhookDiagnostics).Objects {
		for _, hook := range config.Webhooks {
			thirdParty := hook.ClientConfig.Service != nil && !webhook.IsVendors(hook)
			if thirdParty && hook.FailurePolicy != admissionv1.Ignore && webhook.PodRequest.SentTo(hook) {
				d.say("Webhook " + hook.Name + ", which fails closed, may have refused the pod.")
				d.follow(config.Ref(), "webhook "+hook.Name+" fails closed, and may have refused the pod")
				return
			}
		}
	}
}
