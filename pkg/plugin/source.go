package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/survey"
)

// sourceFlags say what a command is about, and where to read it. A command adds
// only the groups that it has.
type sourceFlags struct {
	request  survey.Request
	selector string
	files    snapshot.Files
}

func (f *sourceFlags) addScope(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.request.AllNamespaces, "all-namespaces", "A", false, "Take the clusters of every namespace. If listing across namespaces is forbidden, those of the kubeconfig's contexts.")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "Take the clusters that match this label selector.")
}

func (f *sourceFlags) addSupervisor(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.request.Supervisor, "supervisor", false, "Take the Supervisor itself, for a VKS service upgrade: alone, or with the clusters that names, -l or -A choose.")
}

func (f *sourceFlags) addWorkload(cmd *cobra.Command) {
	w := &f.request.Workload
	cmd.Flags().StringArrayVar(&w.Contexts, "workload-context", nil, "The context of a workload cluster, as [[NAMESPACE/]CLUSTER=]CONTEXT. May be repeated. By default it is found by address or name.")
	cmd.Flags().BoolVar(&w.FromSecret, "workload-from-secret", false, "Where no context works, use the inline credentials in the cluster's kubeconfig Secret.")
	cmd.Flags().DurationVar(&w.Timeout, "workload-timeout", connect.DefaultWorkloadTimeout, "How long to wait for each answer of a workload cluster.")
	cmd.Flags().BoolVar(&f.request.NoWorkload, "no-workload", false, "Do not look inside workload clusters.")
}

func (f *sourceFlags) addFiles(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.files.Paths, "filename", "f", nil, "Read a dump or a snapshot in place of a Supervisor: a file, a directory, or - for standard input. May be repeated.")
	cmd.Flags().BoolVar(&f.files.AssumeComplete, "assume-complete", false, "With -f, take a kind that a hand-made dump lacks to have no objects, rather than to be unread.")
}

func (f *sourceFlags) fromFiles() bool { return len(f.files.Paths) > 0 }

// complete checks the flags, and takes the arguments as the clusters' names.
func (f *sourceFlags) complete(a *app, cmd *cobra.Command, names []string) error {
	r, w := &f.request, f.request.Workload
	r.Names, r.Namespace, f.files.Stdin = names, *a.config.Namespace, a.In
	reaches := len(w.Contexts) > 0 || w.FromSecret
	switch {
	case slices.Contains(names, ""), cmd.Flags().Changed("selector") && f.selector == "", cmd.Flags().Changed("namespace") && r.Namespace == "",
		cmd.Flags().Changed("context") && *a.config.Context == "":
		// An unset variable in a script must not choose something else.
		return errors.New("a cluster's name, -l, -n or --context is empty. Give it a value, or leave it out")
	case f.files.AssumeComplete && !f.fromFiles():
		return errors.New("--assume-complete is for files. Add -f, or leave it out")
	case reaches && (r.NoWorkload || f.fromFiles()):
		return errors.New("--workload-context and --workload-from-secret do not go with --no-workload or -f. Leave one out")
	case cmd.Flags().Changed("workload-timeout") && w.Timeout <= 0:
		return errors.New("--workload-timeout must be above zero, such as 10s")
	case f.selector == "":
		return nil
	}
	var err error
	if r.Selector, err = labels.Parse(f.selector); err != nil {
		return fmt.Errorf("-l %s: %w. Write it like env=prod", f.selector, err)
	}
	return nil
}

// read reads the inputs for the scope. The Supervisor is nil for files.
func (f *sourceFlags) read(ctx context.Context, a *app, inputs []*inventory.Input) (*survey.Survey, *connect.Supervisor, error) {
	defer a.status.Clear()
	r := f.request
	r.Inputs = inputs
	if f.fromFiles() {
		if !slices.Contains(f.files.Paths, "-") {
			a.status.Set("Reading the files")
		}
		s, err := interruptible(ctx, func() (*survey.Survey, error) { return survey.FromFiles(f.files, r, time.Now()) })
		// Files cannot tell which context the reader has for their Supervisor.
		if err == nil && *a.config.Context != "" {
			s.Destination = command.Destination{Kubeconfig: *a.config.KubeConfig, Context: *a.config.Context}
		}
		return s, nil, err
	}
	sv, err := a.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	s, err := survey.Live(ctx, sv, r, a.status)
	return s, sv, err
}

func (a *app) dial(ctx context.Context) (*connect.Supervisor, error) {
	a.status.Set("Connecting to the Supervisor")
	return connect.Dial(ctx, a.config)
}

// versionFlag is a flag whose value is a version.
type versionFlag struct{ *release.Version }

func (v versionFlag) Type() string { return "version" }

func (v versionFlag) Set(s string) (err error) {
	*v.Version, err = release.ParseVersion(s)
	return err
}
