package plugin

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/survey"
)

func (a *app) snapshotCommand() *cobra.Command {
	var source sourceFlags
	var dir string
	cmd := &cobra.Command{
		Use:   "snapshot [CLUSTER...] --output-dir DIR",
		Short: "Save what the checks read, in a directory that is safe to send to support",
		Long: templates.LongDesc(`
			Save the objects that preflight and path read, cut down to the fields that they use.
			With -f, both give on any later day what they would have given now.

			The directory has no Secrets, environment values, file contents, inline values or last-applied annotations.
			It must be new or empty. The command exits 4 if something could not be read.`),
		Example: templates.Examples(`
			# Collect one cluster for a support case
			kubectl vks snapshot shop -n team-a --output-dir shop-snapshot

			# Collect every cluster, and the Supervisor itself
			kubectl vks snapshot -A --supervisor --output-dir sv1-snapshot`),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dir == "" {
				return usageError(cmd, "snapshot needs --output-dir DIR")
			}
			if err := source.complete(a, cmd, args); err != nil {
				return err
			}
			if err := snapshot.CheckDirectory(dir); err != nil {
				return err
			}
			s, _, err := source.read(cmd.Context(), a, checks.All().Inputs())
			if err != nil {
				return err
			}
			s.Prune()
			if err := s.Snapshot.Write(dir, toolVersion()); err != nil {
				return err
			}
			return a.describeSnapshot(s, dir)
		},
	}
	source.addScope(cmd)
	source.addSupervisor(cmd)
	source.addWorkload(cmd)
	cmd.Flags().StringVar(&dir, "output-dir", "", "The directory to write. It must be new or empty.")
	return cmd
}

func (a *app) describeSnapshot(s *survey.Survey, dir string) error {
	var holds []string
	if n := len(s.Chosen.Clusters); n > 0 {
		holds = append(holds, plain.Count(n, "cluster"))
	}
	if s.Chosen.Supervisor {
		holds = append(holds, "the Supervisor")
	}
	page := newPage(a.Out, false)
	page.Text(0, fmt.Sprintf("Saved %s of %s. To read it:", plain.List(holds), s.Server))
	page.Command(2, command.Join("kubectl", "vks", "preflight", "-f", dir))
	if leftOut := checks.LeftOut(s.Inventory, checks.All()); len(leftOut) > 0 {
		page.Text(0, "Partial: "+plain.List(leftOut)+".")
	}
	verdict := report.Ready
	if gaps := slices.Concat(checks.Unlisted(s.Inventory), checks.Unread(s.Inventory, s.Chosen)); len(gaps) > 0 {
		verdict = report.Incomplete
		report.Findings(page, gaps)
		page.BlankLine()
		page.Verdict(verdict, "The snapshot is partial, and records what could not be read.")
	}
	if err := page.Flush(a.Out); err != nil {
		return err
	}
	return conclude(verdict)
}
