package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"kubectl-vks/pkg/plugin/internal/fix"
	"kubectl-vks/pkg/plugin/internal/printers"
)

func (a *app) managedFieldsCommand() *cobra.Command {
	return group("managedfields", "Fix the field ownership of a control plane", a.cleanCommand(), a.restoreCommand())
}

type cleanOptions struct {
	clusterFixFlags
	fix.CleanOptions
	cluster, reportFile string
}

func (a *app) cleanCommand() *cobra.Command {
	o := &cleanOptions{}
	o.app = a
	cmd := &cobra.Command{
		Use:   "clean [CLUSTER... | --all | -A]",
		Short: "Let the topology controller remove a control plane's old settings",
		Long: templates.LongDesc(`
			Fix the managedFields of a cluster's KubeadmControlPlane, so that an upgrade can remove cloud-provider, mounts and diskSetup.
			It saves a backup first, and does not change the spec.

			With --allow-rollout it also hands those settings to the topology controller when nobody owns them.
			The controller then removes those that it does not want, which replaces the control plane's nodes.

			It exits 3 if one of the settings is still not the controller's alone.`),
		Example: templates.Examples(`
			# See what is wrong, in every cluster
			kubectl vks managedfields clean -A --dry-run

			# Fix one cluster
			kubectl vks managedfields clean shop -n team-a

			# Release an upgrade that is already stuck
			kubectl vks managedfields clean shop -n team-a --allow-rollout

			# Write a report, with the flags of the vendor's script
			kubectl vks managedfields clean --namespace team-a --cluster shop --dry-run --report report.json`),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("cluster") {
				args = append(args, o.cluster)
			}
			if err := o.complete(cmd, args); err != nil {
				return err
			}
			return o.execute(cmd.Context())
		},
	}
	o.addTo(cmd)
	o.addBackupDir(cmd)
	cmd.Flags().BoolVar(&o.AllowRollout, "allow-rollout", false, "Also make the changes that can replace the control plane's nodes.")
	// It hides kubectl's flag of the same name, as the vendor's script has it.
	cmd.Flags().StringVar(&o.cluster, "cluster", "", "The workload cluster, in place of an argument.")
	cmd.Flags().BoolVar(&o.Verbose, "verbose", false, "List the managedFields entries, before and after.")
	cmd.Flags().StringVar(&o.reportFile, "report", "", "Also write the result to this file, as JSON.")
	return cmd
}

func (o *cleanOptions) execute(ctx context.Context) error {
	env, err := o.connect(ctx)
	if err != nil {
		return err
	}
	work, err := env.Clean(ctx, o.source.request, o.CleanOptions)
	if err != nil {
		return err
	}
	var file *os.File
	if o.reportFile != "" {
		// Before any write, so that a bad path changes nothing.
		file, err = createPrivate(o.reportFile)
		if err != nil {
			return fmt.Errorf("--report: %w. Name a file that can be written", err)
		}
	}
	r, err := o.run(ctx, env, work)
	if file != nil {
		if err := errors.Join(printers.JSON(file, printers.Fix(r)), file.Close()); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
	}
	return err
}

// createPrivate is os.Create for a file that only its owner may read, even if it was there before.
func createPrivate(path string) (*os.File, error) {
	const mode = 0o600
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return nil, err
	}
	// A device such as /dev/stdout is not ours to change.
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Mode().Perm() != mode {
		if err := file.Chmod(mode); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, nil
}

func (a *app) restoreCommand() *cobra.Command {
	o := &fixFlags{app: a}
	cmd := &cobra.Command{
		Use:   "restore BACKUP",
		Short: "Undo a clean, from its backup",
		Long: templates.LongDesc(`
			Put back the claims that clean removed, and withdraw those that it handed over, on the very object that it changed.
			It does not undo a rollout, nor put back a setting that the controller has removed.`),
		Example: templates.Examples(`
			# Undo a clean, with the file that it named
			kubectl vks managedfields restore ./backups/team-a_shop_20260310T144000Z_1234.json`),
		Args: argCount(1, 1, "the path of one backup file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(cmd); err != nil {
				return err
			}
			backup, err := fix.LoadBackup(args[0])
			if err != nil {
				return err
			}
			env, err := o.connect(cmd.Context())
			if err != nil {
				return err
			}
			_, err = o.run(cmd.Context(), env, fix.Work{Tasks: []fix.Task{&fix.Restore{Env: env, Backup: backup}}})
			return err
		},
	}
	o.addTo(cmd)
	o.addBackupDir(cmd)
	return cmd
}
