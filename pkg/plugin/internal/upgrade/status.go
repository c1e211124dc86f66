package upgrade

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/check"
	"kubectl-vks/pkg/plugin/internal/collect"
	"kubectl-vks/pkg/plugin/internal/diagnose"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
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
		return c.OnlyWith == "" && c.Stage != diagnose.Start && (pending || c.Stage != diagnose.Choice)
	})
}

var outlineNeeds = slices.Concat(input.Needs{diagnose.CurrentProgress}, inventory.TargetNeeds)

func (j CheckOptions) needs() input.Needs { return slices.Concat(outlineNeeds, j.checks(true).Needs()) }

// run runs the checks for the cluster's desired release, or for one that has yet to arrive.
func (j CheckOptions) run(runner *check.Runner, cluster types.NamespacedName, pending release.Version) []report.Result {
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
				results := j.run(runner, cluster, release.Version{})
				addDiagnosis(&one, results)
				all.Remark(check.SupervisorOf(inv), nil, waivedCauses(results))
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
		Release: state.Running.String(), Since: p.Since.UTC().Truncate(time.Second),
		LastProgress: p.LastProgress.UTC().Truncate(time.Second),
		AwaitsAddons: p.WaitsForAddons,
	}
	if state.Upgrading {
		r.Target = state.Desired.String()
	}
	for _, pool := range p.Pools {
		line := report.PoolProgress{
			Name: plain.Line(pool.Title()), ControlPlane: pool.ControlPlane,
			Wanted: pool.Desired, UpToDate: pool.UpToDate(),
		}
		if m := pool.WaitingFor(); m != nil {
			line.WaitingFor = plain.Line(m.Name)
		}
		r.Pools = append(r.Pools, line)
	}
	v := inv.View(cluster, outlineNeeds)
	if gap := v.GapsOf(diagnose.CurrentProgress).First(input.Unknown); gap != nil {
		why := inv.Explain(gap)
		r.CannotTell(report.Result{Reason: why.Reason, Message: why.Message, Remedy: why.Remedy, Command: why.Command})
	} else if p.Active && p.LastProgress.IsZero() {
		r.CannotTell(report.Result{
			Message: "A rollout is due, but no controller has dated a step of it.",
			Remedy:  "If it has only just begun, run this again in a minute. Otherwise check that Cluster API's controllers run.",
		})
	}
	return r
}

// addDiagnosis adds the root cause, if there is one, and the lasting blockers that nothing else explains.
func addDiagnosis(r *report.Rollout, results []report.Result) {
	for _, result := range report.SortResults(report.Obstacles(results)) {
		switch {
		case result.Role == report.RootCause:
			r.State = report.Stalled
			r.Cause = result.Chain
			r.Check, r.Reason = result.Check, result.Reason
			r.Message, r.Remedy, r.Command = result.Message, result.Remedy, result.Command
		case result.Lasting() && len(result.CausedBy) == 0:
			r.Others = append(r.Others, result)
		}
	}
}

// waivedCauses returns a note for each waived blocker that holds a rollout, because the state does not show it.
func waivedCauses(results []report.Result) []string {
	var notes []string
	for _, r := range results {
		if r.Status == report.Waived && r.Role == report.Holding && !r.Transient {
			notes = append(notes, fmt.Sprintf("The rollout of %s/%s is held by a waived finding of %s: %s",
				r.Namespace, r.Cluster, r.Check, r.Message))
		}
	}
	return notes
}
