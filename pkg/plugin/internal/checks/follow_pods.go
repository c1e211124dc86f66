package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// networkAgents are the DaemonSets without whose pod no node becomes ready.
var networkAgents = []string{"antrea-agent", "calico-node", "cilium"}

// followNode follows a Machine whose node is not ready to the Node, its pod range and its network pod.
func followNode(p *Pass, f *Finding, m *inventory.Machine) {
	nodes, pods := Get(p, inventory.NodeDiagnostics), Get(p, inventory.PodDiagnostics)
	trouble, _ := m.NodeTrouble()
	ref := api.Ref{APIVersion: "v1", Kind: api.Nodes.Name, Name: m.Node}
	f.follow(ref, "not ready: "+trouble.Why())
	f.Remedy, f.Command = "Read the kubelet's log on the node.", p.Inside.On("describe", ref)
	f.Causes, f.Stands = []*Check{podCIDR}, true
	if pods.Gap != nil {
		deadEnd(f, ref, "The node's pods", pods.Gap)
		return
	}
	hasRange := func(n *api.Node) bool { return n.Spec.PodCIDR != "" }
	node := nodes.Find(func(n *api.Node) bool { return n.Name == m.Node })
	if node != nil && !hasRange(node) && nodes.Find(hasRange) != nil {
		f.Message += " The Node has no pod range."
		f.Remedy = "Free a range: remove a Node that has no Machine, or scale a pool down by one."
		f.follow(ref, "has no pod range")
		return
	}
	agents := where(pods.Objects, func(pod *api.Pod) bool { return pod.OfNode() && slices.Contains(networkAgents, pod.Controller().Name) })
	i := slices.IndexFunc(agents, func(pod *api.Pod) bool { return pod.Spec.NodeName == m.Node })
	switch {
	case i >= 0 && !agents[i].Healthy():
		pod := agents[i]
		state := cmp.Or(pod.Trouble(), "is not ready")
		f.Message += fmt.Sprintf(" Its network pod, %s, %s.", pod.Key(), state)
		f.Remedy, f.Command = "Find out from that pod's events and log why it does not start.", p.Inside.On("describe", pod.Ref())
		f.follow(pod.Ref(), state)
	case i < 0 && mentionsNetwork(trouble):
		f.Causes = append(f.Causes, admissionWebhook)
		f.Message += " No network pod was made for it."
		f.Remedy = "Find out from the events of the network's DaemonSet why it makes no pod."
		f.Command = p.Inside.Kubectl("describe", "daemonsets", "-n", "kube-system")
		f.follow(ref, "has no network pod")
		followWebhooks(p, f)
	}
}

func mentionsNetwork(c api.Condition) bool {
	text := strings.ToLower(string(c.Message))
	return strings.Contains(text, "network") || strings.Contains(text, "cni")
}

// followWebhooks names one that may have refused a pod.
func followWebhooks(p *Pass, f *Finding) {
	for _, config := range Get(p, inventory.WebhookDiagnostics).Objects {
		for _, hook := range config.Webhooks {
			if hook.FailurePolicy == admissionv1.Ignore || hook.ClientConfig.Service == nil || isVendors(hook) || !podRequest.sentTo(hook) {
				continue
			}
			f.Message += " Webhook " + hook.Name + ", which fails closed, may have refused it."
			f.follow(config.Ref(), "webhook "+hook.Name+" fails closed, and may have refused it")
			return
		}
	}
}

var podMakers = input.Newer(inventory.Controllers)

// followMissingPods follows a budget that is short to a pod that does not run, or to a controller that makes none.
func followMissingPods(p *Pass, f *Finding, b *api.PodDisruptionBudget, pods []*api.Pod) {
	add := func(obj api.Ref, state string) {
		f.Message += fmt.Sprintf(" %s %s %s.", obj.Kind, obj.Name, state)
		f.Command, f.ManagedBy = p.Inside.On("describe", obj), ""
		f.follow(b.Ref(), "has no pod to spare")
		f.follow(obj, state)
	}
	if i := slices.IndexFunc(pods, func(pod *api.Pod) bool { return !pod.Healthy() && pod.Trouble() != "" }); i >= 0 {
		add(pods[i].Ref(), pods[i].Trouble())
		return
	}
	makers := Get(p, podMakers)
	var failing []*api.Workload
	for _, w := range makers {
		// A Deployment repeats what its ReplicaSet says.
		template := cmp.Or(makers.Of(&w.Meta), w).Spec.Template.Metadata.Labels
		if w.Namespace == b.Namespace && w.Failure().Status == api.True && api.Selects(b.Spec.Selector, template) {
			failing = append(failing, w)
		}
	}
	if len(failing) > 0 {
		w := slices.MaxFunc(failing, func(a, b *api.Workload) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
		add(w.Ref(), "cannot make a pod: "+w.Failure().Why())
	}
}
