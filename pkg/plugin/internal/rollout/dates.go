package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
)

func rollingSince(pool *inventory.Pool) time.Time {
	conditions := pool.Status.Conditions
	return cmp.Or(since(conditions, clusterv1.RollingOutCondition, api.True), since(conditions, "MachinesSpecUpToDate", api.False))
}

func since(conditions api.Conditions, conditionType string, status api.Status) time.Time {
	if c := conditions.Get(conditionType); c.Status == status {
		return c.Since
	}
	return time.Time{}
}

// times are dates, of which a zero one is unknown.
type times []time.Time

func (ts times) known() times { return slices.DeleteFunc(slices.Clone(ts), time.Time.IsZero) }

func (ts times) first() time.Time {
	if ts = ts.known(); len(ts) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(ts, time.Time.Compare)
}

func (ts times) last() time.Time {
	return slices.MaxFunc(append(ts.known(), time.Time{}), time.Time.Compare)
}

// date works out Since and Last.
func (p *Progress) date(v *input.View, cluster inventory.ClusterObject) {
	starts := times{
		since(cluster.Conditions, clusterv1.RollingOutCondition, api.True),
		since(cluster.Conditions, clusterv1.ClusterTopologyReconciledCondition, api.False),
	}
	if cluster.PausedByUpgrade() {
		starts = append(starts, since(cluster.Conditions, clusterv1.PausedCondition, api.True))
	}
	// The end of a pause is when the add-ons moved, or when the rollout could go on.
	steps := times{since(cluster.Conditions, clusterv1.PausedCondition, api.False)}
	var traces times
	upgrading := UnderWay(v, release.Version{})
	for _, pool := range p.Pools {
		starts = append(starts, pool.Since)
		steps = append(steps, since(pool.Status.Conditions, clusterv1.PausedCondition, api.False))
		for _, m := range pool.Outdated {
			traces = append(traces, m.OutOfDateSince(), m.Deleted)
		}
		for _, m := range pool.Coming {
			traces = append(traces, m.ComingSince())
		}
		for _, m := range pool.Done {
			if steps = append(steps, m.ReadySince); upgrading {
				traces = append(traces, m.Created)
			}
		}
	}
	// Older versions of Cluster API date nothing but the Machines.
	if p.Since = cmp.Or(starts.first(), traces.first(), cluster.VersionSet); p.Since.IsZero() {
		return
	}
	p.Last = slices.Concat(starts, steps, times{p.Since}).last()
	if p.Front != nil {
		// Each hop of a chained upgrade replaces all the Machines, so its start dates no pool's.
		if busy := len(p.Front.Busy()) > 0; busy && !cluster.Chained() {
			p.Front.Since = cmp.Or(p.Front.Since, starts.first())
		}
		p.dateFront(v)
	}
}

// dateFront counts what the Machines that are coming and going tell of progress.
func (p *Progress) dateFront(v *input.View) {
	front := p.Front
	var made, went, due times
	for _, m := range front.Machines {
		went = append(went, m.StageSince)
		switch coming := slices.Contains(front.Coming, m); {
		case m.Node != "" && !m.Running() && !m.Deleting():
			went = append(went, m.ComingSince())
		case coming, m.Deleting() && m.Created.After(p.Last):
			made = append(made, m.Created)
		}
		due = append(due, GraceEnds(v, m), m.TimesOut())
	}
	p.Due = due.last()
	events := input.Partial(v, inventory.Events)
	for _, e := range events.Objects {
		marked := e.Reason == "MachineMarkedUnhealthy" && e.About.Kind == api.Machines.Name
		if marked && e.LastSeen().After(p.Last) && front.named(e.About.Name) {
			p.Remediated = append(p.Remediated, e)
		}
	}
	p.Replacing = len(made) > 0 && (len(p.Remediated) > 0 || p.looksReplaced(v, made.last(), events.Gap == nil))
	if !p.Replacing {
		if v.Clock().Recent(made.last()) && made.last().Sub(p.Last) > 2*v.Clock().StallAfter && len(front.Done) == 0 {
			events.Require(v) // only they could show that it is not the first
		}
		// A Machine that went leaves no time behind, but the next one's creation.
		p.Last = slices.Concat(went, made, times{p.Last}).last()
	}
}

// named reports whether a Machine that may be gone by now was the pool's.
func (p *Pool) named(machine string) bool {
	stem := func(name string) string { return name[:max(strings.LastIndexByte(name, '-'), 0)] }
	return (p.Owner != nil && strings.HasPrefix(machine, p.Owner.Name+"-")) ||
		slices.ContainsFunc(p.Machines, func(m *inventory.Machine) bool { return stem(m.Name) == stem(machine) })
}

// looksReplaced tells without Events whether the Front's newest Machine took a new one's place, and not an old one's.
func (p *Progress) looksReplaced(v *input.View, made time.Time, haveEvents bool) bool {
	checks, front := input.Partial(v, inventory.HealthCheckDiagnostics), p.Front
	timeout := api.DefaultStartupTimeout
	if check := checks.Find(front.WatchedBy); check != nil {
		timeout = check.StartupTimeout()
	} else if checks.Gap == nil {
		return false
	}
	// A health check that replaced the others would have replaced this one by now.
	outlived := v.Clock().Age(made) > timeout+input.DefaultStallAfter
	if timeout == 0 || made.Sub(p.Last) < timeout || outlived {
		return false
	}
	dated := !front.Since.IsZero() || slices.ContainsFunc(front.Outdated, (*inventory.Machine).OutOfDate)
	noneWent := len(front.Outdated.Where((*inventory.Machine).Running)) >= front.Desired
	return (noneWent && dated) || (!haveEvents && checks.Gap == nil && !noneWent)
}

// WatchedBy reports whether a health check selects the pool's Machines.
func (p *Pool) WatchedBy(check *api.MachineHealthCheck) bool {
	selected := func(m *inventory.Machine) bool { return api.Selects(check.Spec.Selector, m.Labels) }
	return (p.Owner != nil && p.Owner.Name == check.Name) || slices.ContainsFunc(p.Machines, selected)
}

// GraceEnds is when the grace period of the slowest pod that a Machine's drain has evicted is over,
// or zero. It reads PodDiagnostics.
func GraceEnds(v *input.View, m *inventory.Machine) time.Time {
	drain, draining := m.Drain()
	if !draining {
		return time.Time{}
	}
	var ends times
	for _, pod := range input.Partial(v, inventory.PodDiagnostics).Objects {
		// One that came later is of a controller that keeps putting it back.
		if pod.Spec.NodeName == m.Node && pod.Created.Before(drain.Since) && len(pod.Finalizers) == 0 {
			ends = append(ends, pod.Deleted)
		}
	}
	return ends.last()
}
