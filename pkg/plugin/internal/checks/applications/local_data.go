package applications

import (
	"fmt"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/impact"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/lists"
	"kubectl-vks/pkg/plugin/internal/simulate"
)

// LocalData finds data that is deleted with a Node's VM.
var LocalData = &check.Check{
	ID:      "local-data",
	Summary: "A workload keeps data on a node's own disk",
	Doc: check.Doc{
		Cause: "A rollout deletes each old node's VM, and its disk with it.",
		Evidence: "A pod on such a node with a local or hostPath volume, or a StatefulSet whose only storage is an emptyDir. " +
			"DaemonSets, the node's own directories, and volumes that are named as a cache, a log or a socket do not count. It is a risk.",
		Remedy: impact.DataLossRemedy,
	},
	Stage:       diagnose.Start,
	Requires:    movedNeeds,
	Reads:       check.Needs(inventory.Controllers, inventory.PersistentVolumes),
	Run:         findLocalData,
	PassMessage: "No pod keeps data on the disk of a node that is deleted.",
}

func findLocalData(p *check.Pass) []check.Finding {
	volumes := simulate.BoundVolumes(input.Optional(p.View, inventory.PersistentVolumes))
	holders := lists.Filter(movedPods(p), func(pod placedPod) bool {
		if len(pod.Claims()) > 0 {
			p.View.DependOn(inventory.PersistentVolumes)
		}
		return simulate.LocalData(pod.Pod, volumes) != ""
	})
	var findings []check.Finding
	for _, pods := range byWorkload(p, holders) {
		pod, workload := pods[0], workloadOf(p, pods[0].Pod)
		findings = append(findings, check.Finding{
			Status: check.Warning, Risk: true, Reason: "DataLoss", Objects: []api.Ref{workload, pod.Ref()},
			Message: fmt.Sprintf("%s keeps data in %s, which is deleted with node %s.",
				workload, simulate.LocalData(pod.Pod, volumes), pod.Spec.NodeName),
			Remedy: impact.DataLossRemedy, Command: p.Inside.On("describe", pod.Ref()),
		})
	}
	return findings
}
