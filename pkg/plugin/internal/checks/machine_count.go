package checks

import (
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

var machineCount = &Check{
	ID:      "machine-count",
	Summary: "The control plane or a pool has fewer Machines than it wants",
	Doc: Doc{
		Cause: "Whatever keeps a controller from making the Machines that it lacks today also keeps it from making those of an upgrade.",
		Evidence: "The replicas of the control plane and of each MachineDeployment, against their Machines. " +
			"Too few is a blocker, transient for 15 minutes after the last change, as scaling is normal.",
		Remedy: "Find out from the owner's conditions why it makes no Machine.",
	},
	Stage:       Start,
	Requires:    needs(inventory.Pools),
	Reads:       needs(inventory.Spec, inventory.LastChange),
	Run:         findMissingMachines,
	PassMessage: "The control plane and every pool have the Machines that they want.",
}

func findMissingMachines(p *Pass) []Finding {
	var findings []Finding
	for _, pool := range Get(p, inventory.Pools) {
		if pool.Missing() == 0 {
			continue
		}
		owner := pool.Owner
		if owner == nil {
			owner = new(Get(p, inventory.Spec).Object)
		}
		f := Finding{
			Status: blocker, Reason: "MachinesMissing", Objects: []api.Ref{owner.Ref()}, Key: pool.Name,
			Message: fmt.Sprintf("%s wants %s, and has %d.",
				plain.Capital(pool.String()), plain.Count(pool.Desired, "Machine"), len(pool.Machines)),
			Remedy: "If it is being scaled, wait. Otherwise find out why no Machine is made.", Command: p.On("describe", owner.Ref()),
		}
		scaling := scalingUp(pool)
		if scaling.Message != "" {
			f.Message += " Its controller says: " + scaling.Why() + "."
		}
		f.Transient = p.Recent(scaling.Since) || p.Recent(owner.Created) || p.Recent(Get(p, inventory.LastChange))
		findings = append(findings, f)
	}
	return findings
}

// scalingUp returns the condition, of either generation, that says that a pool is growing.
func scalingUp(pool *inventory.Pool) api.Condition {
	i := slices.IndexFunc(pool.Status.Conditions, func(c api.Condition) bool {
		return (c.Type == clusterv1.ScalingUpCondition && c.Status == api.True) || (c.Type == "Resized" && c.Status == api.False)
	})
	if i < 0 {
		return api.Condition{}
	}
	return pool.Status.Conditions[i]
}
