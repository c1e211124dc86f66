package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubectl/pkg/util/templates"

	"kubectl-vks/pkg/plugin/internal/fix"
)

type drainRuleOptions struct {
	clusterFixFlags
	podNamespaces []string
	wait, remove  bool
	timeout       time.Duration
}

func (a *app) drainRuleCommand() *cobra.Command {
	o := &drainRuleOptions{}
	o.app = a
	cmd := &cobra.Command{
		Use:   "pinniped [CLUSTER... | --all | -A]",
		Short: "Have a cluster's drains skip Pinniped's agents",
		Long: templates.LongDesc(`
			Write one MachineDrainRule for each cluster, which skips Pinniped's certificate agents on that cluster's Machines alone.
			A stuck drain then ends on its next pass.

			With no access to the workload cluster it covers the usual two namespaces, those in the drain's message, and --pod-namespace.
			It exits 3 if an agent is still not skipped.`),
		Example: templates.Examples(`
			# End a stuck drain, and watch it finish
			kubectl vks drainrule pinniped shop -n team-a --wait

			# Print the rules of a whole namespace, to commit them to git
			kubectl vks drainrule pinniped --all -n team-a -o manifest

			# Remove the rule
			kubectl vks drainrule pinniped shop -n team-a --remove`),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(o.complete(cmd, args), o.validate(cmd)); err != nil {
				return err
			}
			return o.execute(cmd.Context())
		},
	}
	o.addTo(cmd)
	o.source.addWorkload(cmd)
	cmd.Flags().StringSliceVar(&o.podNamespaces, "pod-namespace", nil,
		"Also cover agents in these namespaces of the workload cluster. With --remove, remove only their entries.")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "Follow the Machines that are draining until their drain ends.")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 10*time.Minute, "How long --wait waits.")
	cmd.Flags().BoolVar(&o.remove, "remove", false, "Delete the rule that this command wrote, unless someone else has added to it.")
	return group("drainrule", "Fix a drain that never ends", cmd)
}

func (o *drainRuleOptions) validate(cmd *cobra.Command) error {
	for _, namespace := range o.podNamespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("--pod-namespace: %q is not a namespace's name", namespace)
		}
	}
	switch {
	case o.remove && o.wait:
		return errors.New("--remove cannot be used with --wait, because it ends no drain")
	case o.remove && cmd.Flags().Changed("pod-namespace") && len(o.podNamespaces) == 0:
		// An unset variable in a script must not widen --remove to the whole rule.
		return errors.New("--pod-namespace is empty. Give it a value, or leave it out")
	case o.timeout <= 0:
		return errTimeoutNotPositive
	}
	return nil
}

var errTimeoutNotPositive = errors.New("--timeout must be above zero, such as 10m")

func (o *drainRuleOptions) execute(ctx context.Context) error {
	env, err := o.connect(ctx)
	if err != nil {
		return err
	}
	options := fix.DrainRuleOptions{PodNamespaces: o.podNamespaces, Remove: o.remove}
	if o.wait {
		options.Wait = o.timeout
	}
	work, err := env.DrainRule(ctx, o.source.request, options)
	if err == nil {
		_, err = o.run(ctx, env, work)
	}
	return err
}
