package upgrade

import (
	"fmt"
	"slices"
	"strings"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
)

// Gate is how far a cluster has come towards a version.
type Gate struct {
	// Release is set once the gate is open. Until then, Waiting says what is still to happen.
	Release release.Version
	Waiting string
	// Replaced counts the Machines that run the version, of Total.
	Replaced, Total int
	// Blockers are what waiting cannot clear.
	Blockers []report.Result
	// Gap is the input, if any, without which the gate cannot be judged.
	Gap *inventory.Gap
	// Draining is true while a node is being drained.
	Draining bool
}

// Open reports whether the upgrade has finished.
func (g Gate) Open() bool { return !g.Release.IsZero() }

// GateChecks are those that can stop an upgrade that has been asked for.
func GateChecks() checks.Set {
	return checks.All().ForClusters().Where(func(c *checks.Check) bool {
		return c.OnlyWith == "" && (c.Stage != checks.Start || c == checks.TargetRelease)
	})
}

// Judge looks at a cluster that is to reach a version.
func Judge(inv *inventory.Inventory, c *inventory.Cluster, version release.Version) Gate {
	g := Gate{Total: len(c.Machines)}
	arrived := version.Covers(c.Desired)
	for _, m := range c.Machines {
		if _, draining := m.Drain(); draining {
			g.Draining = true
		}
		if arrived && m.Running() && m.Version.Agrees(c.Desired) {
			g.Replaced++
		}
	}
	for _, in := range []*inventory.Input{inventory.DesiredRelease, inventory.ClusterObject, inventory.Machines, inventory.Rollouts, inventory.Addons, inventory.Installs} {
		gap := inv.Gap(in, c)
		if gap != nil && !gap.NotServed() && (!c.Legacy || in != inventory.Addons && in != inventory.Installs) {
			g.Gap, g.Waiting = gap, "an answer: "+strings.TrimSuffix(gap.Message, ".")
			return g
		}
	}
	if g.Waiting = waitingFor(c, version); g.Waiting == "" {
		g.Release = c.Desired
		return g
	}

	target := inv.Target(c, version)
	if arrived {
		target = inventory.Target{Version: c.Desired, Release: inv.Releases.Exact(c.Desired)}
	}
	controlPlaneDone := arrived && !slices.ContainsFunc(c.Machines, func(m *inventory.Machine) bool {
		return m.ControlPlane && (!m.Running() || !m.Version.Agrees(c.Desired))
	})
	set := GateChecks().Where(func(check *checks.Check) bool {
		return (check.Stage != checks.Start || !arrived) && (check.Stage != checks.ControlPlaneRollout || !controlPlaneDone)
	})
	for _, r := range checks.Cluster(inv, c, target, checks.Options{Checks: set}) {
		if r.Status == report.Blocker && !r.Transient {
			g.Blockers = append(g.Blockers, r)
		}
	}
	return g
}

func waitingFor(c *inventory.Cluster, version release.Version) string {
	if !version.Covers(c.Desired) {
		return fmt.Sprintf("the change to %s to arrive; the cluster still wants %s", version, c.Desired)
	}
	addons := c.AddonRelease()
	signs, _ := c.Rollout()
	behind := slices.DeleteFunc(slices.Clone(c.Machines), func(m *inventory.Machine) bool { return m.Version.Agrees(c.Desired) })
	switch {
	case c.IsPaused():
		return "the cluster to be unpaused"
	case len(signs) > 0:
		return "the rollout: " + strings.Join(signs, "; ")
	case len(behind) > 0:
		return plain.Count(len(behind), "more Machine") + " to be replaced"
	case c.Bootstrap == nil:
		return ""
	case !addons.Agrees(c.Desired):
		return "the add-ons to move to " + c.Desired.String()
	}
	var busy []string
	for _, condition := range c.Bootstrap.Status.Conditions {
		busy = append(busy, condition.Type)
	}
	for _, install := range c.PackageInstalls {
		if _, failed := install.Failure(); failed {
			busy = append(busy, install.Name)
		}
	}
	if c.Conditions.Get("AddonsReconciled").Status == api.False {
		busy = append(busy, "AddonsReconciled")
	}
	if len(busy) > 0 {
		return "the add-ons to reconcile: " + plain.List(busy)
	}
	return ""
}
