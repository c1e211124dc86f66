package lifecycle

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/webhook"
)

// AddonRollout is the check addon-rollout.
var AddonRollout = &check.Check{
	ID:      "addon-rollout",
	Summary: "An add-on's DaemonSet cannot be rolled out",
	Doc: check.Doc{
		Cause: "An upgrade moves the add-ons first, and waits until each DaemonSet among them has a new, ready pod on every node.",
		Evidence: "An add-on's DaemonSet with the update strategy OnDelete, and a Node that is not ready and has no Machine, " +
			"so that nothing will ever remove it. Each is a risk, because a release may leave that DaemonSet unchanged.",
		Remedy: "Set the update strategy back to RollingUpdate. Delete a Node whose VM is gone.",
		Source: check.Article("429609"),
	},
	AppliesTo:   check.VersionChange,
	Stage:       diagnose.Addons,
	Requires:    check.Needs(inventory.DaemonSets),
	Reads:       check.Needs(inventory.Nodes, inventory.Machines),
	Run:         findStuckDaemonSets,
	PassMessage: "Nothing keeps an add-on's DaemonSet from being rolled out.",
}

// kappLabel is on every object that an add-on's package has deployed.
const kappLabel = "kapp.k14s.io/app"

const onDeleteRemedy = "Set the strategy to RollingUpdate, in the add-on's configuration if it comes from there. " +
	"Or delete its pods one at a time while the upgrade waits."

func findStuckDaemonSets(p *check.Pass) []check.Finding {
	var findings []check.Finding
	daemonSets := check.Get(p, inventory.DaemonSets)
	for _, key := range slices.Sorted(maps.Keys(daemonSets)) {
		set := daemonSets[key]
		isAddon := set.HasLabel(kappLabel) && webhook.IsAddonNamespace(set.Namespace)
		if !isAddon || set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
			continue
		}
		findings = append(findings, check.Finding{
			Status: check.Warning, Risk: true, Reason: "DaemonSetOnDelete", Objects: []api.Ref{set.Ref()},
			Message: fmt.Sprintf("%s belongs to an add-on, and has the update strategy OnDelete. "+
				"If the release changes it, the upgrade waits until someone has deleted each of its pods.", set.Ref()),
			Remedy:  onDeleteRemedy,
			Command: p.Inside.On("describe", set.Ref()),
		})
	}
	if len(daemonSets) == 0 {
		return findings
	}
	return append(findings, deadNodesWithoutMachines(p)...)
}

func deadNodesWithoutMachines(p *check.Pass) []check.Finding {
	machines, complete := check.Read(p, inventory.Machines)
	if !complete {
		return nil
	}
	claimed := sets.New[string]()
	for _, m := range machines {
		claimed.Insert(m.Name, m.Node, m.ProviderID)
	}
	claimed.Delete("")

	var findings []check.Finding
	nodes := check.Get(p, inventory.Nodes)
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		node := nodes[name]
		ready := node.Readiness()
		if claimed.HasAny(name, node.Spec.ProviderID) || !ready.NotTrue() || p.Recent(ready.Since) {
			continue
		}
		findings = append(findings, check.Finding{
			Status: check.Warning, Risk: true, Reason: "NodeWithoutMachine", Objects: []api.Ref{node.Ref()},
			Message: fmt.Sprintf("Node %s is not ready, and has no Machine, so nothing will remove it. "+
				"The add-ons' DaemonSets count it, and cannot finish a rollout while it is there.", name),
			Remedy:  "Check in vCenter that its VM is gone, and then delete the Node.",
			Command: p.Inside.On("describe", node.Ref()),
		})
	}
	return findings
}
