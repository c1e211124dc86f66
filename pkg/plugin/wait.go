package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/survey"
	"kubectl-vks/pkg/plugin/internal/upgrade"
)

// refusalsTolerated is how many looks in a row may be forbidden before it is
// clear that waiting will not help.
const refusalsTolerated = 5

type waitOptions struct {
	*app
	source            sourceFlags
	version           release.Version
	timeout, interval time.Duration

	// supervisor is nil when it must be dialled again.
	supervisor *connect.Supervisor
	// subject is empty until the cluster has been seen.
	subject string
}

func (a *app) waitCommand() *cobra.Command {
	o := &waitOptions{app: a}
	cmd := &cobra.Command{
		Use:   "wait CLUSTER --for VERSION",
		Short: "Wait until an upgrade has really finished",
		Long: templates.LongDesc(`
			The gate between two hops. It exits 0 only when the version is the cluster's desired release,
			every Machine runs it, none is being replaced, and the add-ons have followed.

			It exits 3 at the timeout, or as soon as there is a blocker that waiting cannot clear.
			It rides out API errors, and picks up a new login from the kubeconfig.`),
		Example: templates.Examples(`
			# Wait for the change to arrive from git, and to finish
			kubectl vks wait shop -n team-a --for v1.33.1+vmware.1-fips-vkr.2

			# Wait for any release of 1.33, for four hours at most
			kubectl vks wait shop -n team-a --for 1.33 --timeout 4h`),
		Args: argCount(1, 1, "the name of one cluster"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case o.version.IsZero():
				return usageError(cmd, "wait needs --for VERSION")
			case o.timeout <= 0 || o.interval <= 0:
				return errors.New("--timeout and --interval must be above zero, such as 90m and 5s")
			}
			if err := o.source.complete(a, cmd, args); err != nil {
				return err
			}
			return o.execute(cmd.Context())
		},
	}
	o.source.addWorkload(cmd)
	cmd.Flags().Var(versionFlag{&o.version}, "for", "The version to wait for, in any spelling. A prefix is satisfied by any of its releases.")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 2*time.Hour, "How long to wait.")
	cmd.Flags().DurationVar(&o.interval, "interval", 5*time.Second, "How often to look.")
	return cmd
}

func (o *waitOptions) execute(parent context.Context) error {
	ctx, cancel := context.WithTimeout(parent, o.timeout)
	defer cancel()
	var last upgrade.Gate
	refusals := 0
	for {
		gate, err := o.look(ctx)
		if parent.Err() != nil {
			return parent.Err()
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
		// One look is several lists, which need not be of the same instant. So an
		// ending counts only when the next look agrees.
		switch {
		case ctx.Err() != nil:
			return o.timedOut(last)
		case gate.Open() && last.Open():
			return o.finish(report.Ready, nil, fmt.Sprintf("%s runs %s on %s, and its add-ons have followed.", o.subject, gate.Release, plain.Count(gate.Total, "Machine")))
		case len(gate.Blockers) > 0 && len(last.Blockers) > 0:
			return o.finish(report.Blocked, gate.Blockers, "Waiting will not clear this. Fix it, then wait again.")
		}
		if refusals++; gate.Gap == nil || gate.Gap.Reason != string(snapshot.Forbidden) {
			refusals = 0
		} else if refusals == refusalsTolerated {
			return o.finish(report.Incomplete, nil, gate.Gap.Message+" "+gate.Gap.Remedy)
		}
		last = gate
		pause := o.interval
		if gate.Open() || len(gate.Blockers) > 0 || refusals > 0 {
			pause = min(pause, time.Second, o.timeout/4)
		} else {
			o.show(gate)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// look judges the gate once. An error that may pass is something to wait for.
func (o *waitOptions) look(ctx context.Context) (upgrade.Gate, error) {
	gate, err := o.judge(ctx, false)
	// What is inside the cluster matters only to a drain, and is costly to read.
	if err == nil && gate.Draining && !o.source.request.NoWorkload {
		gate, err = o.judge(ctx, true)
	}
	if err == nil {
		return gate, nil
	}
	o.supervisor = nil // so that the kubeconfig is read again
	if _, retryable := errors.AsType[connect.RetryableError](err); errors.Is(err, survey.ErrNoSuchCluster) || o.subject == "" && !retryable {
		return gate, err
	}
	return upgrade.Gate{Waiting: "the Supervisor: " + err.Error()}, nil
}

func (o *waitOptions) judge(ctx context.Context, inside bool) (gate upgrade.Gate, err error) {
	if o.supervisor == nil {
		if o.supervisor, err = connect.Dial(ctx, o.config); err != nil {
			return gate, err
		}
		// The operator may switch contexts while this waits. It must not follow.
		*o.config.Context = o.supervisor.Destination.Context
		*o.config.Namespace = o.supervisor.Namespace
	}
	r := o.source.request
	r.Inputs = slices.DeleteFunc(upgrade.GateChecks().Inputs(), func(in *inventory.Input) bool {
		return in == inventory.DeprecatedAPIs || in.Source == inventory.InsideCluster && !inside
	})
	s, err := survey.Live(ctx, o.supervisor, r, nil)
	if err != nil {
		return gate, err
	}
	o.subject = s.Chosen.Clusters[0].String()
	return upgrade.Judge(s.Inventory, s.Chosen.Clusters[0], o.version), nil
}

func (o *waitOptions) show(gate upgrade.Gate) {
	if gate.Total == 0 {
		o.status.Report("", "Waiting for "+gate.Waiting)
		return
	}
	const cells = 10
	full := cells * gate.Replaced / gate.Total
	o.status.Report("["+strings.Repeat("#", full)+strings.Repeat(".", cells-full)+"] ",
		fmt.Sprintf("%d of %d machines replaced; waiting for %s", gate.Replaced, gate.Total, gate.Waiting))
}

func (o *waitOptions) timedOut(last upgrade.Gate) error {
	text := fmt.Sprintf("Timed out after %s", o.timeout)
	if last.Waiting != "" {
		text += ", waiting for " + last.Waiting
	}
	return o.finish(report.Blocked, last.Blockers, text+".")
}

func (o *waitOptions) finish(verdict report.Verdict, blockers []report.Result, text string) error {
	o.status.Clear()
	page := newPage(o.Out, false)
	report.Findings(page, blockers)
	page.BlankLine()
	page.Verdict(verdict, text)
	if err := page.Flush(o.Out); err != nil {
		return err
	}
	return conclude(verdict)
}
