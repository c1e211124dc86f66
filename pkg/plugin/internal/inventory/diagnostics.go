package inventory

import (
	"cmp"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
)

// HasStuckMachine is true if a Machine is not ready, and either it has been provisioning or deleting
// for longer than --stall-after, or the rollout has made no progress in that time.
var HasStuckMachine = input.Define(input.Definition{
	Name: "Machines", From: input.Needs{Machines, Cluster},
	// It only decides what else to read. The checks get these gaps from Machines and Cluster themselves.
	Ignores: input.AllGaps,
}, func(v *input.View) bool {
	machines := input.Partial(v, Machines)
	clock := v.Clock()
	progressed := clock.Recent(input.Partial(v, Cluster).Conditions.Get(clusterv1.RollingOutCondition).Since) ||
		slices.ContainsFunc(machines, func(m *Machine) bool { return m.Ready() && clock.Recent(m.ReadySince) })
	return slices.ContainsFunc(machines, func(m *Machine) bool {
		return !m.Ready() && (!progressed || !clock.Recent(cmp.Or(m.Deleted, m.Created)))
	})
})

// Diagnostics are objects that explain a stall, but do not decide whether there is one. Failing to read them
// therefore does not make a check unknown: the gap is kept here, so that the finding can say how far it got.
// They are read only for a cluster that has a stuck Machine.
type Diagnostics[T api.Object] struct {
	Objects []T
	Gap     *input.Gap
}

// Find returns the first object that matches, or the zero value.
func (d Diagnostics[T]) Find(match func(T) bool) (found T) {
	if i := slices.IndexFunc(d.Objects, match); i >= 0 {
		return d.Objects[i]
	}
	return found
}

// Require records the gap in the View, for the rare result that does depend on these objects.
func (d Diagnostics[T]) Require(v *input.View) {
	if d.Gap != nil && d.Gap.Effect() != input.Absent {
		v.AddGaps(d.Gap)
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

// The diagnostics on the Supervisor.
var (
	InfraMachines = diagnostics[*api.InfraMachine]("a stuck Machine's VSphereMachine", input.ClusterNamespace,
		api.VSphereMachines, api.WCPMachines)
	VirtualMachines = diagnostics[*api.VirtualMachine]("a stuck Machine's VirtualMachine", input.ClusterNamespace,
		api.VirtualMachines)
	Events                 = diagnostics[*api.Event]("a stuck Machine's Events", input.ClusterNamespace, api.Events)
	HealthCheckDiagnostics = diagnostics[*api.MachineHealthCheck]("MachineHealthChecks", input.ClusterNamespace, api.HealthChecks)
)

// The diagnostics in the workload cluster.
var (
	NodeDiagnostics    = diagnostics[*api.Node]("a stuck Machine's Node", input.WorkloadCluster, api.Nodes)
	WebhookDiagnostics = diagnostics[*api.WebhookConfiguration]("admission webhooks", input.WorkloadCluster,
		api.MutatingWebhooks, api.ValidatingWebhooks)
	PodDiagnostics = diagnostics[*api.Pod]("a stuck Machine's Pods", input.WorkloadCluster, api.Pods)
)
