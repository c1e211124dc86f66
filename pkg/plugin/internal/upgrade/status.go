package upgrade

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/rollout"
	"kubectl-vks/pkg/plugin/internal/source"
	"kubectl-vks/pkg/plugin/internal/vendordata"
	"kubectl-vks/pkg/plugin/internal/waiver"
)

// Judge is what a command judges with.
type Judge struct {
	Catalogue checks.Set
	Vendor *vendordata.Data
	Waivers   *waiver.List
}

func (j Judge) options(set checks.Set, to release.Version) *checks.Options {
	return &checks.Options{Catalogue: set, To: to, Vendor: j.Vendor, Waivers: j.Waivers}
}

// checks are those that can stop an upgrade which has been asked for. One that is still pending can also be the wrong choice.
func (j Judge) checks(pending bool) checks.Set {
	return j.Catalogue.ForClusters().Where(func(c *checks.Check) bool {
		return c.OnlyWith == "" && c.Stage != checks.Start && (pending || c.Stage != checks.Choice)
	})
}

var outlineNeeds = slices.Concat(inventory.Needs{rollout.CurrentProgress}, inventory.TargetNeeds)

func (j Judge) needs() inventory.Needs { return slices.Concat(outlineNeeds, j.checks(true).Needs()) }

// diagnose runs the checks for the cluster's desired release, or for one that has yet to arrive.
func (j Judge) diagnose(runner *checks.Runner, cluster types.NamespacedName, pending release.Version) []report.Result {
	return runner.Run(cluster, j.options(j.checks(!pending.IsZero()), pending))
}

// Status tells where the rollout of each cluster in scope is.
func Status(ctx context.Context, from source.Reader, r source.Request, j Judge, toolVersion string) (*report.Rollouts, error) {
	r.Needs, r.OnlyWhereStuck = j.needs(), true
	inv, err := source.Inventory(ctx, from, r)
	if err != nil {
		return nil, err
	}
	if len(inv.Scope.Clusters) == 0 {
		return nil, errors.New("the files hold no cluster. Take a snapshot with clusters' names, or with -A")
	}
	inv.Scope.Supervisor = false
	all := &report.Rollouts{Header: report.NewHeader("StatusReport", inv.Server, inv.Time, toolVersion), Results: checks.ScopeResults(inv)}
	runner := checks.NewRunner(inv)
	for _, cluster := range inv.InScope() {
		one := outline(inv, runner, cluster)
		if one.State != report.Idle {
			one.Diagnose(j.diagnose(runner, cluster, release.Version{}))
		}
		if lines := inv.DumpErrors(cluster); len(lines) > 0 && one.State != report.Stalled {
			one.State = report.Undetermined
		}
		all.Clusters = append(all.Clusters, one)
	}
	// What a diagnosis went without, its chain tells.
	all.LeftOut = checks.NewRunner(inv).LeftOut(nil)
	all.Partial, all.Notes = len(all.LeftOut) > 0, inv.Notes
	return all, ctx.Err()
}

// outline is where a rollout is, without the diagnosis.
func outline(inv *inventory.Inventory, runner *checks.Runner, cluster types.NamespacedName) report.Rollout {
	state := inventory.Partial(inv.View(cluster, inventory.TargetNeeds), inventory.RunningRelease)
	p := runner.Progress(cluster)
	r := report.Rollout{
		Supervisor: plain.Line(cmp.Or(inv.Destination.Context, inv.Server)), Now: inv.Time,
		Namespace: plain.Line(cluster.Namespace), Name: plain.Line(cluster.Name), State: report.StateOf(p.Active, nil),
		Release: state.Running.String(), Since: p.Since.UTC().Truncate(time.Second), LastProgress: p.Last.UTC().Truncate(time.Second),
		AwaitsAddons: p.AwaitsAddons,
	}
	if state.Upgrading {
		r.Target = state.Desired.String()
	}
	for _, pool := range p.Pools {
		line := report.PoolProgress{Name: plain.Line(pool.Title()), ControlPlane: pool.ControlPlane, Wanted: pool.Wanted, UpToDate: pool.UpToDate()}
		if m := pool.Awaited(); m != nil {
			line.WaitingFor = plain.Line(m.Name)
		}
		r.Pools = append(r.Pools, line)
	}
	v := inv.View(cluster, outlineNeeds)
	if gap := v.GapsOf(rollout.CurrentProgress).First(inventory.Unknown); gap != nil {
		r.CannotTell(report.Unread(inv, gap))
	} else if p.Active && p.Last.IsZero() {
		r.CannotTell(report.Result{
			Message: "A rollout is due, but no controller has dated a step of it.",
			Remedy:  "If it has only just begun, run this again in a minute. Otherwise check that Cluster API's controllers run.",
		})
	}
	return r
}
