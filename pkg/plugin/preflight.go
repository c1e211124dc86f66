package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/waiver"
)

type preflightOptions struct {
	*app
	source     sourceFlags
	output     outputFlag
	run        checks.Options
	only, skip []string
	waivers    string
}

func (a *app) preflightCommand() *cobra.Command {
	o := &preflightOptions{app: a}
	cmd := &cobra.Command{
		Use:   "preflight [CLUSTER...]",
		Short: "Tell whether an upgrade may go ahead, and what is in the way",
		Long: templates.LongDesc(`
			Check clusters for the known causes of stalled upgrades, before one or during one.
			It never writes.

			With no names it checks every cluster in the namespace. Without --to, the target is the
			upgrade under way, else the newest safe release of the next minor version, else the newest safe patch.

			It exits 0 when ready, 3 when blocked, 4 when something could not be read, and 1 when it could not run.`),
		Example: templates.Examples(`
			# Check one cluster for an upgrade to 1.33
			kubectl vks preflight shop -n team-a --to 1.33

			# Check every cluster, from the Supervisor's side only
			kubectl vks preflight -A --no-workload

			# Check the Supervisor before upgrading the VKS service
			kubectl vks preflight --supervisor --vks-version 3.5

			# Write a report for CI, accepting the findings in a waiver file
			kubectl vks preflight -A --waivers waivers.yaml -o junit

			# Check a snapshot or a dump, with no access to the Supervisor
			kubectl vks preflight -f ./snapshot`),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(cmd, args); err != nil {
				return err
			}
			return o.execute(cmd.Context())
		},
	}
	o.source.addScope(cmd)
	o.source.addSupervisor(cmd)
	o.source.addWorkload(cmd)
	o.source.addFiles(cmd)
	o.output.addTo(cmd, formatWide, formatJSON, formatYAML, formatJSONPath, formatGoTemplate, formatJUnit, formatMarkdown)
	flags := cmd.Flags()
	flags.Var(versionFlag{&o.run.To}, "to", "The target, in any spelling. A prefix such as 1.33 means its newest usable release.")
	flags.Var(versionFlag{&o.run.VKSVersion}, "vks-version", "With --supervisor, the VKS version that the service is to be upgraded to.")
	flags.BoolVar(&o.run.ServerCheck, "server-check", false, "Also send the version change as a server dry run, to hear the Supervisor's own admission.")
	flags.StringSliceVar(&o.only, "check", nil, "Run only these checks.")
	flags.StringSliceVar(&o.skip, "skip", nil, "Leave these checks out.")
	flags.StringVar(&o.waivers, "waivers", "", "A file of accepted findings.")
	flags.StringSliceVar(&o.run.FailOn, "fail-on", nil, "Let warnings block: 'warning' for all of them, or the ids of checks.")
	return cmd
}

func (o *preflightOptions) complete(cmd *cobra.Command, args []string) error {
	if err := errors.Join(o.output.validate(), o.source.complete(o.app, cmd, args)); err != nil {
		return err
	}
	var err error
	if o.run.Checks, err = checks.Select(o.only, o.skip); err != nil {
		return err
	}
	for _, id := range o.run.FailOn {
		if _, err := checks.Find(id); err != nil && id != string(report.Warning) {
			return fmt.Errorf("--fail-on takes 'warning' or checks: %w", err)
		}
	}
	for _, c := range o.run.Checks {
		if slices.Contains(o.only, c.ID) && !o.run.Asks(c) {
			return fmt.Errorf("check %s runs only with %s. Add that flag", c.ID, c.OnlyWith)
		}
	}
	switch {
	case o.run.ServerCheck && o.source.fromFiles():
		return errors.New("--server-check needs a live Supervisor. Leave out -f, or --server-check")
	case !o.run.To.IsZero() && !o.source.request.WantsClusters():
		return errors.New("--to is a cluster's target. Name clusters or add -A; for the service's target use --vks-version")
	case !o.source.fromFiles():
		if err := o.checkScope(o.source.request.WantsClusters(), o.source.request.Supervisor); err != nil {
			return err
		}
	}
	if cmd.Flags().Changed("waivers") {
		o.run.Waivers, err = waiver.Load(o.waivers, checks.All().IDs(), time.Now())
	}
	return err
}

// checkScope refuses a run that would say "ready" without having judged what was asked.
func (o *preflightOptions) checkScope(clusters, supervisor bool) error {
	inScope := func(c *checks.Check) bool { return c.Supervisor && supervisor || !c.Supervisor && clusters }
	for _, c := range o.run.Checks {
		switch {
		case inScope(c) || !slices.Contains(o.only, c.ID):
		case c.Supervisor:
			return fmt.Errorf("check %s is one of the Supervisor's own. Add --supervisor", c.ID)
		default:
			return fmt.Errorf("check %s is for clusters. Name some, or add -A", c.ID)
		}
	}
	switch {
	case !o.run.VKSVersion.IsZero() && !supervisor:
		return errors.New("--vks-version is for a service upgrade. Add --supervisor")
	case len(o.run.Checks.Where(inScope).Where(o.run.Asks)) == 0:
		return errors.New("no check is left to run. Loosen --check or --skip")
	}
	return nil
}

func (o *preflightOptions) execute(ctx context.Context) error {
	s, sv, err := o.source.read(ctx, o.app, o.run.Checks.Where(o.run.Asks).Inputs())
	if err != nil {
		return err
	}
	if err := o.checkScope(len(s.Chosen.Clusters) > 0, s.Chosen.Supervisor); err != nil {
		return err
	}
	if o.run.ServerCheck && slices.Contains(o.run.Checks, checks.Admission) {
		o.status.Set("Asking admission")
		o.run.Admissions = s.AskAdmission(ctx, sv, o.run.To)
		o.status.Clear()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r := checks.Preflight(s.Inventory, s.Chosen, &o.run, toolVersion())
	switch o.output.format {
	case formatJUnit:
		err = r.JUnit(o.Out)
	case formatMarkdown:
		err = r.Markdown(o.Out)
	default:
		err = o.output.print(o.Out, r)
	}
	if err != nil {
		return err
	}
	return conclude(r.Verdict)
}
