package inventory

import (
	"cmp"
	"fmt"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
)

// Machine is one node, as the Supervisor knows it.
type Machine struct {
	*api.Header
	// Version is zero if the Machine does not state one.
	Version            release.Version
	ControlPlane       bool
	Node, ProviderID   string
	Phase              string
	CertificatesExpiry time.Time
	// Conditions holds only those that tell of trouble or of change.
	Conditions api.Conditions
	// DrainTimeout is zero if a drain may take for ever.
	DrainTimeout time.Duration

	drainStart time.Time
}

func newMachine(obj *api.Machine) *Machine {
	timeout := time.Duration(obj.Spec.Deletion.NodeDrainTimeoutSeconds) * time.Second
	if old := obj.Spec.NodeDrainTimeout; old != nil {
		timeout = old.Duration
	}
	return &Machine{
		Header:             obj.Head(),
		Version:            release.VersionOf(obj.Spec.Version),
		ControlPlane:       obj.HasLabel(clusterv1.MachineControlPlaneLabel),
		Node:               obj.Status.NodeRef.Name,
		ProviderID:         obj.Spec.ProviderID,
		Phase:              obj.Status.Phase,
		CertificatesExpiry: obj.Status.CertificatesExpiry,
		Conditions:         obj.Status.Conditions,
		DrainTimeout:       timeout,
		drainStart:         obj.Status.Deletion.DrainStart,
	}
}

// Running reports whether the Machine is a node that is there to stay.
func (m *Machine) Running() bool {
	return !m.Deleting() && (m.Phase == string(clusterv1.MachinePhaseRunning) || m.Phase == "" && m.Node != "")
}

// Pool is the name of the Machine's pool in the cluster's topology.
func (m *Machine) Pool() string { return m.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel] }

// Drains reports whether the Machine's node is drained before it is deleted.
func (m *Machine) Drains() bool { return !m.HasAnnotation(clusterv1.ExcludeNodeDrainingAnnotation) }

// Drain returns the condition of a drain that is going on now, with Since set
// to the drain's start.
func (m *Machine) Drain() (api.Condition, bool) {
	c := m.Conditions.Get(clusterv1.DeletingCondition)
	draining := c.Reason == clusterv1.MachineDeletingDrainingNodeReason
	// After a timeout the old condition stays false, so the new one decides.
	if c.Status == "" {
		c = m.Conditions.Get("DrainingSucceeded")
		draining = c.Status == api.False && (c.Reason == "Draining" || c.Reason == "DrainingFailed")
	}
	c.Since = cmp.Or(m.drainStart, c.Since, m.Deleted)
	return c, draining && m.Drains()
}

// Lagging returns the Machines that are not on the desired Kubernetes version.
func (c *Cluster) Lagging() []*Machine {
	var lagging []*Machine
	for _, m := range c.Machines {
		if !m.Version.IsZero() && !c.Desired.IsZero() && !m.Version.Agrees(c.Desired) {
			lagging = append(lagging, m)
		}
	}
	return lagging
}

// Skew is the most minor versions by which a Machine differs from the desired one.
func (c *Cluster) Skew() int {
	skew := 0
	for _, m := range c.Lagging() {
		d := c.Desired.MinorsAbove(m.Version)
		skew = max(skew, d, -d)
	}
	return skew
}

// Chained reports whether Cluster API is taking the cluster through several
// minor versions by itself, so that Machines lag by design.
func (c *Cluster) Chained() bool {
	return c.Header.Annotations[clusterv1.ClusterTopologyUpgradeStepAnnotation] != ""
}

// MachineOn returns the Machine of a node, or nil.
func (c *Cluster) MachineOn(node string) *Machine {
	for _, m := range c.Machines {
		if node != "" && m.Node == node {
			return m
		}
	}
	return nil
}

// Rollout returns the signs that Machines are being replaced, at any version,
// and the objects that show them.
func (c *Cluster) Rollout() (signs []string, objects []api.Ref) {
	var states []string
	names := map[string][]string{}
	for _, m := range c.Machines {
		state := m.change()
		if state == "" {
			continue
		}
		if names[state] == nil {
			states = append(states, state)
		}
		names[state] = append(names[state], m.Name)
		objects = append(objects, m.Ref())
	}
	for _, state := range states {
		n := len(names[state])
		signs = append(signs, fmt.Sprintf("%s %s %s %s", plain.Pick(n, "Machine", "Machines"), plain.ListOf(names[state], 2), plain.Pick(n, "is", "are"), state))
	}
	if len(signs) > 0 {
		return signs, objects
	}
	// Between two Machines, and before the first, only their owners show it.
	note := func(h *api.Header, s api.Rollout) {
		if rolling(h, s) {
			signs, objects = append(signs, fmt.Sprintf("%s %s is not up to date", h.Kind, h.Name)), append(objects, h.Ref())
		}
	}
	if c.ControlPlane != nil {
		note(c.ControlPlane.Head(), c.ControlPlane.Status)
	}
	for _, d := range c.machineDeployments {
		note(d.Head(), d.Status)
	}
	if len(signs) == 0 && c.Conditions.Get(clusterv1.RollingOutCondition).Status == api.True {
		return []string{"the Cluster's RollingOut condition is true"}, []api.Ref{c.Header.Ref()}
	}
	return signs, objects
}

func (m *Machine) change() string {
	switch {
	case m.Deleting():
		return "being deleted"
	case !m.Running():
		return "not Running yet"
	case m.Conditions.Get(clusterv1.MachineUpToDateCondition).Status == api.False:
		return "out of date"
	}
	return ""
}

func rolling(h *api.Header, s api.Rollout) bool {
	updated := cmp.Or(s.UpToDateReplicas, s.UpdatedReplicas)
	return s.ObservedGeneration != 0 && s.ObservedGeneration < h.Generation ||
		updated != nil && s.Replicas != nil && *updated < *s.Replicas ||
		s.Conditions.Get(clusterv1.RollingOutCondition).Status == api.True ||
		s.Conditions.Get("MachinesSpecUpToDate").Status == api.False
}
