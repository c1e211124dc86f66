// Package upgrade does what the commands that only read are for: preflight, the
// route to a version, the wait between two hops, and a snapshot.
package upgrade

import (
	"context"
	"errors"

	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/source"
)

// Preflight reads what the chosen checks need, and runs them.
func Preflight(ctx context.Context, from source.Reader, r source.Request, o checks.Options, toolVersion string) (*report.Preflight, error) {
	live, isLive := from.(source.Live)
	if o.ServerCheck && !isLive {
		return nil, errors.New("--server-check needs a live Supervisor. Leave out -f, or --server-check")
	}
	r.Needs = o.Running().Needs()
	if !r.WantsClusters() {
		r.Needs = o.Running().ForSupervisor().Needs()
	}
	inv, err := source.Inventory(ctx, from, r)
	if err != nil {
		return nil, err
	}
	if err := o.ValidateScope(len(inv.Scope.Clusters)+len(r.Proposed) > 0, inv.Scope.Supervisor); err != nil {
		return nil, err
	}
	if o.AsksAdmission() {
		o.Admissions = live.AskAdmission(ctx, inv, o.To)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return checks.Preflight(inv, &o, toolVersion), nil
}
