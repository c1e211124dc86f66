package applications

import (
	"cmp"
	"fmt"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/health"
	"kubectl-vks/pkg/plugin/internal/impact"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// AddonPods finds broken pods of the add-ons that every other pod needs.
var AddonPods = &check.Check{
	ID:      "addon-pods",
	Summary: "The cluster's DNS, network or storage add-on has pods that are not ready",
	Doc: check.Doc{
		Cause: "A pod that is running may get by without DNS, the network agent or the storage driver. " +
			"Its replacement needs them to start.",
		Evidence: "A pod of CoreDNS, Antrea, Calico, Cilium, kube-proxy, the cloud provider or the vSphere CSI driver " +
			"that has not been ready, or has kept failing, for longer than --stall-after. It is a risk. " +
			"A pod on an unhealthy node is left to node-health.",
		Remedy: "Make the add-on healthy before the upgrade.",
	},
	Stage:       diagnose.Start,
	Requires:    check.Needs(inventory.PodSpecs),
	Reads:       check.Needs(inventory.Controllers, inventory.Machines),
	Run:         findBrokenAddonPods,
	PassMessage: "No pod of the DNS, network and storage add-ons is failing.",
}

func findBrokenAddonPods(p *check.Pass) []check.Finding {
	machines := check.Get(p, inventory.Machines).ByNode()
	var broken []placedPod
	for _, pod := range check.Get(p, inventory.PodSpecs) {
		m := machines[pod.Spec.NodeName]
		if health.IsBroken(pod, p.Clock) && (m == nil || m.Ready()) {
			broken = append(broken, placedPod{pod, m})
		}
	}
	broken = lists.Filter(broken, func(pod placedPod) bool { return impact.AddonRole(workloadOf(p, pod.Pod)) != "" })

	var findings []check.Finding
	for _, pods := range byWorkload(p, broken) {
		pod, workload := pods[0], workloadOf(p, pods[0].Pod)
		findings = append(findings, check.Finding{
			Status: check.Warning, Risk: true, Reason: "Unhealthy", Objects: []api.Ref{workload, pod.Ref()},
			Message: fmt.Sprintf("%s, which provides the cluster's %s, has %s not ready. Pod %s %s. Evicted pods may not start again.",
				workload, impact.AddonRole(workload), plain.Count(len(pods), "pod")+plain.Pick(len(pods), " that is", " that are"),
				pod.Name, cmp.Or(pod.Trouble(), "has been so for "+plain.Age(p.Age(pod.UnhealthySince())))),
			Remedy: "Make the add-on healthy before the upgrade.", Command: p.Inside.On("describe", pod.Ref()),
		})
	}
	return findings
}
