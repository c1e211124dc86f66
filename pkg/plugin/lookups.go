package plugin

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// lookup finds candidates for completion, each with an optional description after a tab. When
// it fails it finds none: a shell is no place for an error.
type lookup func(context.Context, *cobra.Command) []string

func fixed(candidates ...string) lookup {
	return func(context.Context, *cobra.Command) []string { return slices.Clone(candidates) }
}

func checkIDs() []string {
	var ids []string
	for _, c := range checks.All() {
		ids = append(ids, cobra.CompletionWithDesc(c.ID, c.Summary))
	}
	return ids
}

func inKubeconfig[T any](a *app, entries func(clientcmdapi.Config) map[string]T) lookup {
	return func(context.Context, *cobra.Command) []string {
		kubeconfig, err := a.config.ToRawKubeConfigLoader().RawConfig()
		if err != nil {
			return nil
		}
		return slices.Sorted(maps.Keys(entries(kubeconfig)))
	}
}

// listForCompletion reads some kinds from where the command would read them: the files of
// -f, or else the Supervisor. Its namespace is the one in scope, or "" for all.
func (a *app) listForCompletion(ctx context.Context, cmd *cobra.Command, kinds []*api.Kind) (inv *inventory.Inventory, namespace string) {
	everywhere, _ := cmd.Flags().GetBool("all-namespaces") // false for a command without the flag
	if !everywhere {
		namespace = *a.config.Namespace
	}
	if paths := filesOf(cmd); len(paths) > 0 {
		snap, err := snapshot.Files{Paths: paths, Stdin: strings.NewReader("")}.Load(time.Now())
		if err != nil {
			return &inventory.Inventory{}, ""
		}
		return inventory.New(snap), namespace
	}
	sv, err := connect.Dial(ctx, a.config)
	if err != nil {
		return &inventory.Inventory{}, ""
	}
	namespaces := []string{sv.Namespace}
	if everywhere {
		namespaces = sv.KnownNamespaces()
	}
	var queries []snapshot.Query
	for _, kind := range kinds {
		queries = append(queries, snapshot.Query{Kind: kind, Everywhere: everywhere, Namespaces: namespaces})
	}
	return inventory.New(&snapshot.Snapshot{Supervisor: snapshot.List(ctx, sv.Client, queries, nil)}), namespace
}

func filesOf(cmd *cobra.Command) []string {
	paths, _ := cmd.Flags().GetStringArray("filename") // none for a command without the flag
	return plain.Sorted(paths)                         // cobra parses twice, and so has each path twice
}

func (a *app) clusterNames(ctx context.Context, cmd *cobra.Command) []string {
	inv, namespace := a.listForCompletion(ctx, cmd, inventory.DesiredRelease.Kinds)
	var names []string
	for _, c := range inv.Clusters {
		if namespace == "" || c.Namespace == namespace {
			names = append(names, c.Name)
		}
	}
	return harmless(names)
}

func (a *app) releaseNames(ctx context.Context, cmd *cobra.Command) []string {
	inv, _ := a.listForCompletion(ctx, cmd, inventory.Releases.Kinds)
	var names []string
	for _, r := range inv.Releases {
		if r.Unusable == nil {
			names = append(names, r.Version.String())
		}
	}
	return harmless(names)
}

// namespaceNames includes the kubeconfig's, since a tenant may not list namespaces.
func (a *app) namespaceNames(ctx context.Context, cmd *cobra.Command) []string {
	var names []string
	if len(filesOf(cmd)) > 0 {
		inv, _ := a.listForCompletion(ctx, cmd, nil)
		for _, c := range inv.Clusters {
			names = append(names, c.Namespace)
		}
	} else if sv, err := connect.Dial(ctx, a.config); err == nil {
		names = sv.KnownNamespaces()
		set := snapshot.List(ctx, sv.Client, []snapshot.Query{{Kind: api.Namespaces}}, nil)
		for _, namespace := range snapshot.Objects[*api.Header](set, api.Namespaces) {
			names = append(names, namespace.Name)
		}
	}
	return harmless(names)
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+_-]*$`)

// harmless drops what a shell might expand: a dump can hold any name.
func harmless(names []string) []string {
	return slices.DeleteFunc(plain.Sorted(names), func(name string) bool { return !plainName.MatchString(name) })
}
