package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/progress"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// WrongContextError says that the chosen context is a workload cluster's.
type WrongContextError struct {
	Context, Namespace, Cluster string
	// Supervisor is the context that is likely to be right, if one is.
	Supervisor string
}

func (e *WrongContextError) Error() string {
	return fmt.Sprintf("context %q is the workload cluster %s/%s, not its Supervisor", e.Context, e.Namespace, e.Cluster)
}

var clusterKinds = inventory.DesiredRelease.Kinds

// Live reads a Supervisor, and the workload clusters that are in scope.
func Live(ctx context.Context, sv *connect.Supervisor, r Request, status *progress.Line) (*Survey, error) {
	if !slices.ContainsFunc(clusterKinds, func(k *api.Kind) bool {
		versions, err := sv.Versions(k)
		return len(versions) > 0 || err != nil
	}) {
		return nil, cmp.Or(wrongContext(ctx, sv), fmt.Errorf("%s is not a Supervisor: it serves no Cluster or TanzuKubernetesCluster. Name the Supervisor's context with --context", sv.Server))
	}
	r.Namespace = sv.Namespace
	namespaces := []string{sv.Namespace}
	if r.AllNamespaces {
		namespaces = sv.KnownNamespaces()
	} else if len(validation.IsDNS1123Label(sv.Namespace)) > 0 {
		return nil, fmt.Errorf("%q is not a namespace's name. Check -n", sv.Namespace)
	}

	var read atomic.Int64
	status.Set("Reading " + sv.Server)
	snap := &snapshot.Snapshot{Origin: snapshot.Origin{
		Time: time.Now().UTC().Truncate(time.Second), Server: sv.Server, Destination: sv.Destination,
		NoWorkload: r.NoWorkload, Scope: &snapshot.Scope{Supervisor: r.Supervisor},
	}}
	snap.Supervisor = snapshot.List(ctx, sv.Client, r.queries(namespaces), func(objects int) {
		status.Set(fmt.Sprintf("Reading %s: %d objects", sv.Server, read.Add(int64(objects))))
	})
	if late := r.classQueries(snap.Supervisor); late != nil {
		snap.Supervisor.Merge(snapshot.List(ctx, sv.Client, late, nil))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(snap.Supervisor.Readings, func(r snapshot.Reading) bool { return r.State == snapshot.Expired }) {
		return nil, sv.LoginExpired()
	}

	s := &Survey{Inventory: inventory.New(snap), Snapshot: snap, Chosen: inventory.Scope{Supervisor: r.Supervisor}}
	if !r.WantsClusters() {
		return s, nil
	}
	if err := s.chooseLive(ctx, sv, r, namespaces); err != nil {
		return nil, err
	}
	if err := s.readWorkloads(ctx, sv, r, status); err != nil {
		return nil, err
	}
	return s, ctx.Err()
}

// queries has one entry for each kind, however many clusters there are.
func (r Request) queries(namespaces []string) []snapshot.Query {
	inputs := append(slices.Clone(r.Inputs), inventory.DesiredRelease)
	if len(r.workloadQueries()) > 0 {
		inputs = append(inputs, inventory.Machines) // to confirm a workload cluster by
	}
	byKind := map[*api.Kind]snapshot.Query{}
	for _, in := range inputs {
		for _, kind := range in.Kinds {
			q := byKind[kind]
			switch {
			case in.Source == inventory.WholeSupervisor && r.Supervisor:
				q.Everywhere = true
			case in.Source == inventory.ClusterNamespace && r.WantsClusters():
				q.Everywhere, q.Namespaces = q.Everywhere || r.AllNamespaces, namespaces
				if kind == api.ClusterClasses {
					q.Namespaces = plain.Sorted(append(slices.Clone(namespaces), api.PublicClassNamespace))
				}
				if kind.Labelled {
					q.Selector = r.byClusterName()
				}
			default:
				continue
			}
			q.Kind = kind
			byKind[kind] = q
		}
	}
	return slices.Collect(maps.Values(byKind))
}

func (r Request) byClusterName() string {
	if len(r.Names) == 0 || slices.ContainsFunc(r.Names, func(name string) bool { return name == "" || len(validation.IsValidLabelValue(name)) > 0 }) {
		return ""
	}
	return fmt.Sprintf("%s in (%s)", clusterv1.ClusterNameLabel, strings.Join(r.Names, ","))
}

// classQueries asks for classes in the namespaces that only the clusters could name.
func (r Request) classQueries(set *snapshot.Set) []snapshot.Query {
	if !slices.Contains(r.Inputs, inventory.OwnClass) || !r.WantsClusters() {
		return nil
	}
	var namespaces []string
	for _, c := range snapshot.Objects[*api.Cluster](set, api.Clusters) {
		t := c.Spec.Topology
		if t == nil || !r.AllNamespaces && c.Namespace != r.Namespace {
			continue
		}
		namespace := cmp.Or(t.ClassRef.Namespace, t.ClassNamespace, c.Namespace)
		reading := set.Reading(api.ClusterClasses, namespace)
		untried := reading.State == snapshot.Missing || reading.State == snapshot.Forbidden && reading.Namespace == ""
		if untried && len(validation.IsDNS1123Label(namespace)) == 0 {
			namespaces = append(namespaces, namespace)
		}
	}
	if namespaces == nil {
		return nil
	}
	return []snapshot.Query{{Kind: api.ClusterClasses, Namespaces: plain.Sorted(namespaces)}}
}

func (s *Survey) chooseLive(ctx context.Context, sv *connect.Supervisor, r Request, namespaces []string) error {
	set, scope := s.Snapshot.Supervisor, s.Scope
	where := fmt.Sprintf("in namespace %q of %s", r.Namespace, sv.Server)
	if r.AllNamespaces {
		where = "on " + sv.Server
	}
	for _, kind := range clusterKinds {
		tried := namespaces
		if r.AllNamespaces && set.Reading(kind, "").State == snapshot.Forbidden && len(namespaces) > 0 {
			scope.Fallback = namespaces
			where = "in the kubeconfig's " + plain.Named("namespace", namespaces)
		} else if r.AllNamespaces {
			tried = []string{""}
		}
		for _, namespace := range tried {
			if reading := set.Reading(kind, namespace); !reading.State.Known() {
				reading.Namespace = namespace
				scope.Unlisted = append(scope.Unlisted, reading)
			}
		}
	}

	var err error
	if s.Chosen.Clusters, err = r.choose(s.Clusters, where); err != nil {
		return s.explainEmpty(ctx, sv, r, err)
	}
	if len(r.Names) > 0 && !r.AllNamespaces {
		scope.Unlisted = nil // nothing that was asked for is missing
	}
	for _, c := range s.Chosen.Clusters {
		scope.Clusters = append(scope.Clusters, c.String())
	}
	return nil
}

// explainEmpty looks for a better reason than "no such cluster".
func (s *Survey) explainEmpty(ctx context.Context, sv *connect.Supervisor, r Request, err error) error {
	hint := ""
	if known := sv.KnownNamespaces(); !r.AllNamespaces && len(known) > 0 && !slices.Contains(known, r.Namespace) {
		hint = "." + plain.Suggest(r.Namespace, known) + " The kubeconfig has contexts for " + plain.List(known)
	}
	if len(s.Scope.Unlisted) > 0 {
		reading := s.Scope.Unlisted[0]
		g := s.Failure(reading, reading.Namespace, nil)
		if reading.State == snapshot.Forbidden {
			return fmt.Errorf("cannot find the clusters on %s. %s Name a vSphere Namespace of yours with -n%s", sv.Server, g.Message, hint)
		}
		return connect.Retryable(fmt.Errorf("cannot find the clusters on %s. %s %s", sv.Server, g.Message, strings.TrimSuffix(g.Remedy, ".")))
	}
	if len(s.Clusters) > 0 {
		return err
	}
	return cmp.Or(wrongContext(ctx, sv), fmt.Errorf("%w%s", err, hint))
}

func wrongContext(ctx context.Context, sv *connect.Supervisor) error {
	nodes, _ := listNodes(ctx, sv.Client)
	namespace, cluster := workloadIdentity(nodes)
	if cluster == "" {
		return ctx.Err()
	}
	return &WrongContextError{sv.Destination.Context, namespace, cluster, sv.ContextFor(namespace)}
}

func listNodes(ctx context.Context, client *connect.Client) ([]*api.Node, snapshot.Reading) {
	set := snapshot.List(ctx, client, []snapshot.Query{{Kind: api.Nodes}}, nil)
	return snapshot.Objects[*api.Node](set, api.Nodes), set.Reading(api.Nodes, "")
}

// GapError words an unread input as the reason that a command cannot go on.
func GapError(g *inventory.Gap) error {
	text := strings.TrimSpace(g.Message + " " + g.Remedy)
	if g.Command != "" {
		text += "\n  " + g.Command
	}
	return errors.New(text)
}
