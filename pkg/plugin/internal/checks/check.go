// Package checks judges an inventory. Each check is one file, which registers
// it; the runner does everything that checks have in common.
package checks

import (
	"cmp"
	"fmt"
	"slices"

	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
)

// Check is one known cause of a stalled upgrade.
type Check struct {
	// ID never changes: scripts and waiver files name it.
	ID string
	// Summary says in a line what it finds.
	Summary string
	Doc     Doc
	// Supervisor checks run once, for a VKS service upgrade, and not for each cluster.
	Supervisor bool
	Stage      Stage

	// If a Required input is unread, the check does not run and is unknown. If it
	// is not served, the check is skipped.
	Required []*inventory.Input
	// If an Optional input is unread, findings stand but the check cannot pass.
	Optional []*inventory.Input
	// A Conditional input counts as Optional only in a run that calls Pass.Read on it.
	Conditional []*inventory.Input
	Target      TargetUse

	// OnlyWith names the flag, if any, without which the check does not run.
	OnlyWith string
	// Skip, if set, runs before the inputs are looked at. It returns why the check
	// does not apply, or nil.
	Skip func(*Pass) []Finding
	// Run returns the findings. With none the check passes, with the message PassMessage.
	Run         func(*Pass) []Finding
	PassMessage string
}

// The flags that checks run only with.
const (
	ServerCheckFlag = "--server-check"
	VKSVersionFlag  = "--vks-version"
)

// Doc explains a check to an operator.
type Doc struct {
	Cause, Evidence, Remedy string
	// Source is the vendor's article, where there is one.
	Source string
}

// Stage is the part of an upgrade that a check's blockers stop.
type Stage int

// The stages.
const (
	AnyStage Stage = iota
	// Start blockers refuse an upgrade, and do nothing to one that has begun.
	Start
	// ControlPlaneRollout blockers are past once the control plane has been replaced.
	ControlPlaneRollout
)

// TargetUse is how a check depends on the target release.
type TargetUse int

// The uses.
const (
	IgnoresTarget TargetUse = iota
	// UsesTarget checks call Pass.HasTarget before they look at it.
	UsesTarget
	// NeedsTarget checks are skipped when there is none.
	NeedsTarget
)

func inputs(in ...*inventory.Input) []*inventory.Input { return in }

// Inputs returns everything that must be read for the check.
func (c *Check) Inputs() []*inventory.Input {
	all := slices.Concat(c.Required, c.Optional, c.Conditional)
	if c.Target != IgnoresTarget {
		all = append(all, inventory.DesiredRelease, inventory.Releases, inventory.Machines, inventory.Addons)
	}
	return all
}

// ReadsWorkload reports whether the check looks inside workload clusters.
func (c *Check) ReadsWorkload() bool {
	return slices.ContainsFunc(c.Inputs(), func(in *inventory.Input) bool { return in.Source == inventory.InsideCluster })
}

// Set is some checks, in the catalogue's order.
type Set []*Check

var catalogue Set

func register(c *Check) *Check {
	catalogue = append(catalogue, c)
	slices.SortFunc(catalogue, func(a, b *Check) int { return cmp.Compare(a.ID, b.ID) })
	return c
}

// All returns the catalogue.
func All() Set { return slices.Clone(catalogue) }

// Find returns the check with an id.
func Find(id string) (*Check, error) {
	i := slices.IndexFunc(catalogue, func(c *Check) bool { return c.ID == id })
	if i < 0 {
		return nil, fmt.Errorf("unknown check %q.%s List them with: kubectl vks checks", id, plain.Suggest(id, catalogue.IDs()))
	}
	return catalogue[i], nil
}

// Select returns the checks named in only, or all if it is empty, less those in skip.
func Select(only, skip []string) (Set, error) {
	for _, id := range slices.Concat(only, skip) {
		if _, err := Find(id); err != nil {
			return nil, err
		}
	}
	return catalogue.Where(func(c *Check) bool {
		return (len(only) == 0 || slices.Contains(only, c.ID)) && !slices.Contains(skip, c.ID)
	}), nil
}

// Where returns the checks that keep accepts.
func (s Set) Where(keep func(*Check) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(c *Check) bool { return !keep(c) })
}

// ForClusters returns the checks that run for each cluster.
func (s Set) ForClusters() Set { return s.Where(func(c *Check) bool { return !c.Supervisor }) }

// ForSupervisor returns the Supervisor's own checks.
func (s Set) ForSupervisor() Set { return s.Where(func(c *Check) bool { return c.Supervisor }) }

// IDs returns the checks' ids.
func (s Set) IDs() []string {
	ids := make([]string, len(s))
	for i, c := range s {
		ids[i] = c.ID
	}
	return ids
}

// Inputs returns what must be read for the checks, each input once.
func (s Set) Inputs() []*inventory.Input {
	var all []*inventory.Input
	for _, c := range s {
		for _, in := range c.Inputs() {
			if !slices.Contains(all, in) {
				all = append(all, in)
			}
		}
	}
	return all
}
