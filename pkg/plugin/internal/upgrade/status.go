package upgrade

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/collect"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/rollout"
	"kubectl-vks/pkg/plugin/internal/vendordata"
	"kubectl-vks/pkg/plugin/internal/waiver"
)

// CheckOptions is what a command judges with.
type CheckOptions struct {
	Catalogue check.Set
	Vendor    *vendordata.Data
	Waivers   *waiver.List
}

func (j CheckOptions) options(set check.Set, to release.Version) *check.Options {
	return &check.Options{Catalogue: set, To: to, Vendor: j.Vendor, Waivers: j.Waivers}
}

// checks are those that can stop an upgrade which has been asked for. One that is still pending can also be the wrong choice.
func (j CheckOptions) checks(pending bool) check.Set {
	return j.Catalogue.ForClusters().Where(func(c *check.Check) bool {
		return c.OnlyWith == "" && c.Stage != check.Start && (pending || c.Stage != check.Choice)
	})
}

var outlineNeeds = slices.Concat(input.Needs{rollout.CurrentProgress}, inventory.TargetNeeds)

func (j CheckOptions) needs() input.Needs { return slices.Concat(outlineNeeds, j.checks(true).Needs()) }

// diagnose runs the checks for the cluster's desired release, or for one that has yet to arrive.
func (j CheckOptions) diagnose(runner *check.Runner, cluster types.NamespacedName, pending release.Version) []report.Result {
	return runner.Run(cluster, j.options(j.checks(!pending.IsZero()), pending))
}

// Status tells where the rollout of each cluster in scope is.
func Status(ctx context.Context, sites []collect.Site, r collect.Request, j CheckOptions, toolVersion string) (*report.Rollouts, error) {
	r.Needs, r.OnlyWhereStuck = j.needs(), true
	answers, err := readClusters(ctx, sites, r)
	if err != nil {
		return nil, err
	}
	all := &report.Rollouts{}
	all.Header, all.Results = begin("StatusReport", answers, toolVersion)
	for _, answer := range answers.Read {
		inv, runner := answer.Index, check.NewRunner(answer.Index)
		// This is before any check has run, as a chain tells what its diagnosis went without.
		all.Remark(check.SupervisorOf(inv), runner.LeftOut(nil), inv.Notes)
		all.Results = append(all.Results, check.ScopeResults(inv)...)
		for _, cluster := range inv.InScope() {
			one := outline(inv, runner, cluster)
			if one.State != report.Idle {
				one.Diagnose(j.diagnose(runner, cluster, release.Version{}))
			}
			if len(inv.DumpErrors(cluster)) > 0 && one.State != report.Stalled {
				one.State = report.Undetermined
			}
			all.Clusters = append(all.Clusters, one)
		}
	}
	return all, ctx.Err()
}

// outline is where a rollout is, without the diagnosis.
func outline(inv *input.Index, runner *check.Runner, cluster types.NamespacedName) report.Rollout {
	state := input.Partial(inv.View(cluster, inventory.TargetNeeds), inventory.RunningRelease)
	p := runner.Progress(cluster)
	r := report.Rollout{
		SupervisorRef: check.SupervisorOf(inv), Now: inv.Time,
		Namespace: plain.Line(cluster.Namespace), Name: plain.Line(cluster.Name), State: report.StateOf(p.Active, nil),
		Release: state.Running.String(), Since: p.Since.UTC().Truncate(time.Second), LastProgress: p.Last.UTC().Truncate(time.Second),
		AwaitsAddons: p.AwaitsAddons,
	}
	if state.Upgrading {
		r.Target = state.Desired.String()
	}
	for _, pool := range p.Pools {
		line := report.PoolProgress{
			Name: plain.Line(pool.Title()), ControlPlane: pool.ControlPlane,
			Wanted: pool.Desired, UpToDate: pool.UpToDate(),
		}
		if m := pool.Awaited(); m != nil {
			line.WaitingFor = plain.Line(m.Name)
		}
		r.Pools = append(r.Pools, line)
	}
	v := inv.View(cluster, outlineNeeds)
	if gap := v.GapsOf(rollout.CurrentProgress).First(input.Unknown); gap != nil {
		why := inv.Explain(gap)
		r.CannotTell(report.Result{Reason: why.Reason, Message: why.Message, Remedy: why.Remedy, Command: why.Command})
	} else if p.Active && p.Last.IsZero() {
		r.CannotTell(report.Result{
			Message: "A rollout is due, but no controller has dated a step of it.",
			Remedy:  "If it has only just begun, run this again in a minute. Otherwise check that Cluster API's controllers run.",
		})
	}
	return r
}
