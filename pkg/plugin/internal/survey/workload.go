package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/progress"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

const (
	parallelWorkloads = 64
	// readingTimeouts is how many of its timeouts a cluster that answers has for
	// all its lists together.
	readingTimeouts = 6
)

func (r Request) workloadQueries() []snapshot.Query {
	var queries []snapshot.Query
	for _, in := range r.Inputs {
		for _, kind := range in.Kinds {
			if in.Source == inventory.InsideCluster && !r.NoWorkload {
				queries = append(queries, snapshot.Query{Kind: kind, Everywhere: true})
			}
		}
	}
	return queries
}

func (s *Survey) readWorkloads(ctx context.Context, sv *connect.Supervisor, r Request, status *progress.Line) error {
	names := make([]types.NamespacedName, len(s.Clusters))
	for i, c := range s.Clusters {
		names[i] = c.NamespacedName
	}
	if err := sv.CheckWorkloadContexts(r.Workload, names); err != nil {
		return err
	}
	queries := r.workloadQueries()
	if len(queries) == 0 {
		return nil
	}
	workloads := map[types.NamespacedName]*snapshot.Workload{}
	var mu sync.Mutex
	var g errgroup.Group
	g.SetLimit(parallelWorkloads)
	total := len(s.Chosen.Clusters)
	status.Set(fmt.Sprintf("Reading workload clusters: 0 of %d", total))
	for _, c := range s.Chosen.Clusters {
		g.Go(func() error {
			w := readWorkload(ctx, sv, r.Workload, c, queries)
			mu.Lock()
			defer mu.Unlock()
			workloads[c.NamespacedName] = w
			status.Set(fmt.Sprintf("Reading workload clusters: %d of %d", len(workloads), total))
			return nil
		})
	}
	err := g.Wait()
	s.Snapshot.Workloads = workloads
	s.Attach(workloads)
	return err
}

func readWorkload(ctx context.Context, sv *connect.Supervisor, o connect.WorkloadOptions, c *inventory.Cluster, queries []snapshot.Query) *snapshot.Workload {
	unreached := &snapshot.Unreached{
		Reason: "NoContext", Message: "The kubeconfig has no context for the cluster.",
		Command: sv.WorkloadLoginCommand(c.Namespace, c.Name),
	}
	var failures []string
	candidates := sv.Candidates(o, c.NamespacedName, c.Endpoint)
	// The candidates share one deadline, so a dead cluster costs only that.
	deadline := time.Now().Add(o.Timeout)
	for i, candidate := range candidates {
		client, reason, why := confirm(ctx, candidate, c, time.Until(deadline)/time.Duration(len(candidates)-i))
		if client != nil {
			ctx, cancel := context.WithTimeoutCause(ctx, readingTimeouts*o.Timeout, errTooSlow)
			set := snapshot.List(ctx, client, queries, nil)
			cancel()
			return &snapshot.Workload{Context: candidate.Context, Set: set}
		}
		if failures == nil {
			unreached.Reason = reason
		}
		failures = append(failures, candidate.String()+" "+why)
	}
	if failures != nil {
		unreached.Message = "The cluster was not read: " + strings.Join(failures, "; ") + "."
	}
	return &snapshot.Workload{Unreached: unreached}
}

var errTooSlow = errors.New("no answer in the time that --workload-timeout allows")

// confirm returns a client if the candidate leads to c, else why it does not.
func confirm(ctx context.Context, candidate connect.Candidate, c *inventory.Cluster, limit time.Duration) (client *connect.Client, reason, why string) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTooSlow)
	defer cancel()
	client, err := candidate.Dial(ctx)
	if err != nil {
		return nil, "Unreachable", "cannot be used: " + connect.Describe(err)
	}
	nodes, reading := listNodes(ctx, client)
	switch reading.State {
	case snapshot.Read:
	case snapshot.Expired:
		return nil, string(reading.State), "has a login that has expired"
	case snapshot.Forbidden:
		return nil, string(reading.State), "may not list Nodes"
	default:
		return nil, "Unreachable", "fails: " + reading.Message
	}
	if why := mismatch(nodes, c); why != "" {
		return nil, "WrongCluster", why
	}
	return client, "", ""
}

// mismatch says why Nodes cannot be taken for those of c, or returns "".
func mismatch(nodes []*api.Node, c *inventory.Cluster) string {
	var named, withID, sameID bool
	for _, n := range nodes {
		name, namespace := n.Annotations[clusterv1.ClusterNameAnnotation], n.Annotations[clusterv1.ClusterNamespaceAnnotation]
		if name != "" && name != c.Name || namespace != "" && namespace != c.Namespace {
			return fmt.Sprintf("leads to another cluster, %s/%s", namespace, name)
		}
		named = named || name != "" && namespace != ""
		if n.Spec.ProviderID != "" {
			withID = true
			sameID = sameID || slices.ContainsFunc(c.Machines, func(m *inventory.Machine) bool { return strings.EqualFold(m.ProviderID, n.Spec.ProviderID) })
		}
	}
	switch {
	case sameID:
		return ""
	case withID && slices.ContainsFunc(c.Machines, func(m *inventory.Machine) bool { return m.ProviderID != "" }):
		// Another Supervisor can have a cluster of the same name and namespace.
		return "leads to a cluster whose Nodes are not this one's Machines"
	case named:
		return ""
	}
	return "leads to a cluster whose Nodes do not say which it is"
}
