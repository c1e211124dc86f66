package inventory

import (
	"cmp"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
)

// HasStuckMachine is true if a Machine has been coming or going for long, or no Machine has got through for long.
var HasStuckMachine = input.Define(input.Definition{Name: "Machines", From: input.Needs{Machines, Cluster}, Ignores: input.AllGaps}, func(v *input.View) bool {
	machines, clock := input.Partial(v, Machines), v.Clock()
	moved := clock.Recent(input.Partial(v, Cluster).Conditions.Get(clusterv1.RollingOutCondition).Since) ||
		slices.ContainsFunc(machines, func(m *Machine) bool { return m.Ready() && clock.Recent(m.ReadySince) })
	return slices.ContainsFunc(machines, func(m *Machine) bool {
		return !m.Ready() && (!moved || !clock.Recent(cmp.Or(m.Deleted, m.Created)))
	})
})

// Diagnostics are objects that explain a stall, and never decide whether there is one. So their gap
// is theirs to tell of, and no reader's. They are read only for a cluster that is HasStuckMachine.
type Diagnostics[T api.Object] struct {
	Objects []T
	Gap     *input.Gap
}

// Find returns the first object that matches, or the zero value.
func (c Diagnostics[T]) Find(match func(T) bool) (found T) {
	if i := slices.IndexFunc(c.Objects, match); i >= 0 {
		return c.Objects[i]
	}
	return found
}

// Require makes their gap the reader's, for the rare answer that does depend on them.
func (c Diagnostics[T]) Require(v *input.View) {
	if c.Gap != nil && c.Gap.Effect() != input.Absent {
		v.AddGaps(c.Gap)
	}
}

func diagnostics[T api.Object](name string, location input.Location, kinds ...*api.Kind) input.Input[Diagnostics[T]] {
	d := input.Definition{Name: name, Resources: input.At(location, kinds...), From: input.Needs{HasStuckMachine}, Optional: true}
	d.When = func(v *input.View) bool { return input.Partial(v, HasStuckMachine) }
	return input.Define(d, func(v *input.View) Diagnostics[T] {
		objects, gaps := input.TryList[T](v, d.Resources...)
		return Diagnostics[T]{Objects: objects, Gap: first(gaps)}
	})
}

// The clues, from the Supervisor and from inside the cluster.
var (
	InfraMachines          = diagnostics[*api.InfraMachine]("a stuck Machine's VSphereMachine", input.ClusterNamespace, api.VSphereMachines, api.WCPMachines)
	VirtualMachines        = diagnostics[*api.VirtualMachine]("a stuck Machine's VirtualMachine", input.ClusterNamespace, api.VirtualMachines)
	Events                 = diagnostics[*api.Event]("a stuck Machine's Events", input.ClusterNamespace, api.Events)
	HealthCheckDiagnostics = diagnostics[*api.MachineHealthCheck]("MachineHealthChecks", input.ClusterNamespace, api.HealthChecks)
	NodeDiagnostics        = diagnostics[*api.Node]("a stuck Machine's Node", input.WorkloadCluster, api.Nodes)
	WebhookDiagnostics     = diagnostics[*api.WebhookConfiguration]("admission webhooks", input.WorkloadCluster, api.MutatingWebhooks, api.ValidatingWebhooks)
	PodDiagnostics         = diagnostics[*api.Pod]("a stuck Machine's Pods", input.WorkloadCluster, api.Pods)
)
