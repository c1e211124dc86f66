// Package simulate runs a rollout in memory. It adds a Node, drains an old one, and admits
// and schedules each evicted pod's replacement, until the rollout ends or cannot go on.
//
// It is pure: the same Change and Workloads always give the same Result. The order of
// Nodes and the scheduler's choices cannot be foreseen, so the rollout is run many
// times, from fixed seeds, and the Result says what the runs have in common.
package simulate

import (
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/change"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/simulate/eviction"
	"kubectl-vks/pkg/plugin/internal/simulate/scheduling"
)

// Workloads is what is in a workload cluster before the rollout, and the settings that its pods are subject to.
type Workloads struct {
	Nodes map[string]*api.Node
	Pods  []*api.Pod
	PDBs  []*api.PodDisruptionBudget

	Controllers inventory.WorkloadIndex
	Namespaces  inventory.NamespaceLabels
	Volumes     map[string]*api.PersistentVolume
	// References has the ServiceAccounts, PriorityClasses, RuntimeClasses and PersistentVolumeClaims that pods may name.
	References map[*api.Kind]Objects

	Drain       *eviction.Drain
	PodSecurity PodSecurity
	VMClasses   map[string]*api.VMClass
}

// Objects are those of one kind, by namespace/name or by name.
type Objects struct {
	Items map[string]*api.Header
	// Complete is true if an object that is not among the Items does not exist.
	Complete bool
}

// Result is what the runs have in common.
type Result struct {
	// Timeline is the first run. Others may differ in the order of the Nodes, and in where pods go.
	Timeline []Event
	// Stalls are the drains that a PodDisruptionBudget stops, though it allows an eviction when all its pods are healthy.
	Stalls []Stall
	// Losses are the pods that are left without a replacement, though no drain stops for them.
	Losses []Loss
	// Recovering are the PodDisruptionBudgets that allow nothing now, only because a pod waits for a Node that the rollout adds.
	Recovering []*api.PodDisruptionBudget

	// Unfinished is true if not even one run could be finished within the limit on its work.
	Unfinished bool
	// UnknownVMClass names a class that states no hardware. Its Nodes were given the present size.
	UnknownVMClass string
	// Lookups tells the caller which parts of the Workloads the result depends on.
	Lookups
}

// Lookups are the parts of the Workloads that only some pods make necessary.
type Lookups struct {
	// Kinds are those in which the simulation looked something up.
	Kinds map[*api.Kind]bool
	// Dangling are the objects that must exist, as others refer to them, and that the Workloads lack.
	Dangling []Reference
	// PodSecurityPassed is true if a pod was admitted because none of its fields violates a level.
	PodSecurityPassed bool
}

// Reference is one object's reference to another.
type Reference struct {
	From api.Ref
	Kind *api.Kind
	// Key is the other's namespace/name, or its name. For a PersistentVolume it is that of the claim.
	Key string
}

// Event is one step of a run.
type Event struct {
	Type EventType
	// Node is empty for a pod that has none.
	Node string
	// Pod stands for a pod and for each of its replacements.
	Pod *api.Pod
}

// EventType is what happens in an Event.
type EventType string

// The types of event.
const (
	NodeAdded        EventType = "NodeAdded"
	NodeCordoned     EventType = "NodeCordoned"
	NodeDeleted      EventType = "NodeDeleted"
	PodEvicted       EventType = "PodEvicted"
	PodNotCreated    EventType = "PodNotCreated"
	PodUnschedulable EventType = "PodUnschedulable"
	PodScheduled     EventType = "PodScheduled"
	// DrainStalled is a pod that its PodDisruptionBudget holds for good. The run goes on as if the budget were removed.
	DrainStalled EventType = "DrainStalled"
)

// Stall is a drain that a PodDisruptionBudget stops.
type Stall struct {
	PDB *api.PodDisruptionBudget
	// Machine is where it stops in one of the runs, and Pod is the one that cannot be evicted.
	Machine *inventory.Machine
	Pod     *api.Pod
	// Failures are the budget's pods that have no replacement by then.
	Failures []Failure
	Doubt    Doubt
}

// Loss is a pod that has no replacement when the rollout ends.
type Loss struct {
	Failure
	// Always is false if that is so in only some of the runs.
	Always bool
}

// Failure is why a pod has no running replacement. Which fields are set depends on the Cause.
type Failure struct {
	// Pod has no name if it stands for a replica that is missing already.
	Pod *api.Pod
	// Workload is the object to change: the pod's Deployment, ReplicaSet or StatefulSet, or else the pod.
	Workload *api.Header
	Cause    Cause
	// Doubt is what may give the pod a replacement all the same.
	Doubt Doubt

	// Object is the one that is missing, the controller that fails, or the Node that the template names.
	Object    api.Ref
	Condition api.Condition
	Violation *Violation
	Label     LostLabel
	Reason    *scheduling.Reason
}

// Cause is the kind of a Failure.
type Cause int

// The causes. Up to NodeName they keep the replacement from being created, and from there on from being scheduled.
const (
	NoController Cause = iota + 1
	MissingObject
	PodSecurityViolation
	CreationFails
	NodeName
	NodeLabelLost
	// NoWorkers means that only control plane Nodes are left.
	NoWorkers
	Unschedulable
)

// NotCreated reports whether the replacement does not even exist.
func (c Cause) NotCreated() bool { return c < NodeName }

// LostLabel is a label that a pod needs, that its Node has, and that new Nodes do not.
type LostLabel struct {
	Key, Value string
	Origin     change.Origin
	Pool       inventory.PoolSpec
}

// Doubt is why a Stall or a Failure is not certain.
type Doubt int

// The doubts.
const (
	NoDoubt Doubt = iota
	// Order means that some runs end otherwise.
	Order
	Autoscaler
	Preemption
	DrainTimeout
	Operator
	OtherScheduler
	// UnknownOrigin is a label or a taint that new Nodes may or may not get.
	UnknownOrigin
	// MayRecover is a failure that is seen now, and need not last.
	MayRecover
)

// Rollout simulates a change.
func Rollout(c *change.Change, w *Workloads) Result {
	m := newModel(c, w)
	samples := []*sample{m.sample(optimistic)}
	if m.unknownOriginsMatter() {
		samples = append(samples, m.sample(pessimistic))
	}
	return m.conclude(samples)
}
