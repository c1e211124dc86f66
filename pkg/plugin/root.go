// Package plugin is the command tree of kubectl vks.
package plugin

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
	"k8s.io/kubectl/pkg/util/templates"

	"kubectl-vks/pkg/plugin/internal/progress"
)

// Run runs one command line, and returns its exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	// client-go logs what it also returns as an error, and does not escape it.
	klog.SetLogger(logr.Discard())
	a := newApp(streams)
	root := a.command()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	a.status.Clear()
	return a.exit(err, args)
}

// app is what every command shares.
type app struct {
	genericiooptions.IOStreams
	config *genericclioptions.ConfigFlags
	status *progress.Line
}

func newApp(streams genericiooptions.IOStreams) *app {
	// Not persistent, so that a command can read the kubeconfig again.
	return &app{streams, genericclioptions.NewConfigFlags(false), progress.New(streams.ErrOut, terminalWidth(streams.ErrOut))}
}

func (a *app) command() *cobra.Command {
	root := group("kubectl-vks", "Check, fix and script upgrades of vSphere Kubernetes Service clusters",
		a.preflightCommand(), a.pathCommand(), a.waitCommand(), a.snapshotCommand(), a.checksCommand(),
		a.drainRuleCommand(), a.managedFieldsCommand(), a.hostPortCommand(), a.versionCommand())
	root.Long = templates.LongDesc(`
		Tell beforehand what will stall an upgrade of a vSphere Kubernetes Service (VKS) cluster,
		name the cause when one is stuck, and apply the safe fixes.

		Run it against the Supervisor's context. Only the fixes write, and they show their plan and ask first.`)
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl vks"}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err.Error()) })
	a.config.AddFlags(root.PersistentFlags())
	return root
}

// group returns a command that only holds others. Cobra's own would answer a
// mistyped subcommand with its help and exit 0.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !cmd.HasParent() {
				return cmd.Help()
			}
			if len(args) == 0 {
				return usageError(cmd, fmt.Sprintf("%s needs a subcommand, such as %q", cmd.Name(), commands[0].Name()))
			}
			problem := fmt.Sprintf("unknown command %q", args[0])
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				problem += fmt.Sprintf(". Did you mean %q?", near[0])
			}
			return usageError(cmd, problem)
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s\nSee '%s --help' for usage", problem, cmd.CommandPath())
}

// argCount accepts from least to most arguments, which want describes.
func argCount(least, most int, want string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError(cmd, cmd.Name()+" takes "+want)
		}
		return nil
	}
}
