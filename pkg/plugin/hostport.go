package plugin

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/kubectl/pkg/util/templates"

	"kubectl-vks/pkg/plugin/internal/fix"
)

func (a *app) hostPortCommand() *cobra.Command {
	o := &fixFlags{app: a}
	var release fix.HostPort
	cmd := &cobra.Command{
		Use:   "release",
		Short: "Free a host port until a stuck rollout of the VKS service has finished",
		Long: templates.LongDesc(`
			Scale the Deployment that holds the port to zero, wait for the rollout, and scale it back:
			also after a timeout, an error or a signal. If the command is killed, its next run restores the holder.

			Only Velero is scaled down without --holder. It exits 3 if the rollout is still stuck.`),
		Example: templates.Examples(`
			# Release a service upgrade that is stuck
			kubectl vks hostport release

			# Stand by during a service upgrade, and act when it stalls
			kubectl vks hostport release --wait --timeout 1h --yes

			# Scale down a holder that is not Velero
			kubectl vks hostport release --holder monitoring/exporter`),
		Args: argCount(0, 0, "no arguments; name a holder with --holder"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch err := o.complete(cmd); {
			case err != nil:
				return err
			case release.Timeout <= 0:
				return errTimeoutNotPositive
			case release.Wait && o.mode == fix.Apply && !o.yes && !printers.IsTerminal(a.In):
				return errNoTerminal // now, and not when the stall has come
			}
			var err error
			release.Env, err = o.connect(cmd.Context())
			if err != nil {
				return err
			}
			work, err := release.Work(cmd.Context())
			if err == nil {
				_, err = o.run(cmd.Context(), release.Env, work)
			}
			return err
		},
	}
	o.addTo(cmd)
	cmd.Flags().StringVar(&release.Holder, "holder", "", "The Deployment to scale down, as NAMESPACE/NAME, if it is not Velero.")
	cmd.Flags().BoolVar(&release.Wait, "wait", false, "If no rollout is stuck yet, wait for one to stall.")
	cmd.Flags().DurationVar(&release.Timeout, "timeout", 15*time.Minute, "How long to wait for the rollout, and with --wait for the stall.")
	return group("hostport", "Fix a service upgrade that is stuck on a host port", cmd)
}
