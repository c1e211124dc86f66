package live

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

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/collect"
	"kubectl-vks/pkg/plugin/internal/collect/query"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

const (
	parallelWorkloads = 64
	// readingTimeouts is the time for all the lists of one cluster, as a multiple of --workload-timeout.
	readingTimeouts = 6
)

var errTooSlow = errors.New("no answer in the time that --workload-timeout allows")

// workloads reads workload clusters, and keeps a client for each that it has confirmed.
type workloads struct {
	Reader
	options connect.WorkloadOptions

	mu      sync.Mutex
	clients map[types.NamespacedName]*connect.Client
}

func (w *workloads) read(
	ctx context.Context, index *input.Index, clusters []types.NamespacedName, queries []query.Query,
) map[types.NamespacedName]*snapshot.Workload {
	// Confirming a cluster lists its Nodes.
	queries = slices.DeleteFunc(queries, func(q query.Query) bool { return q.Kind == api.Nodes })
	all := map[types.NamespacedName]*snapshot.Workload{}
	w.clients = map[types.NamespacedName]*connect.Client{}
	w.Status.Set(fmt.Sprintf("Reading workload clusters: 0 of %d", len(clusters)))
	var g errgroup.Group
	g.SetLimit(parallelWorkloads)
	for _, cluster := range clusters {
		expected := collect.IdentityOf(index, cluster)
		g.Go(func() error {
			workload, client := w.connect(ctx, expected)
			if client != nil {
				w.list(ctx, client, queries, workload.Set)
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			all[cluster] = workload
			w.clients[cluster] = client
			w.Status.Set(fmt.Sprintf("Reading workload clusters: %d of %d", len(all), len(clusters)))
			return nil
		})
	}
	_ = g.Wait() // the goroutines return no errors
	return all
}

// readMore runs further queries in clusters that were reached.
func (w *workloads) readMore(ctx context.Context, snap *snapshot.Snapshot, queries map[types.NamespacedName][]query.Query) {
	var g errgroup.Group
	g.SetLimit(parallelWorkloads)
	for cluster, own := range queries {
		g.Go(func() error {
			w.list(ctx, w.clients[cluster], own, snap.Workloads[cluster].Set)
			return nil
		})
	}
	_ = g.Wait() // the goroutines return no errors
}

func (w *workloads) list(ctx context.Context, client *connect.Client, queries []query.Query, into *snapshot.Set) {
	ctx, cancel := context.WithTimeoutCause(ctx, readingTimeouts*w.options.Timeout, errTooSlow)
	defer cancel()
	into.Merge(List(ctx, client, queries, nil))
	into.Sort()
}

// connect tries each context or Secret that may lead to a cluster. The client is nil if none does.
func (w *workloads) connect(ctx context.Context, expected collect.Identity) (*snapshot.Workload, *connect.Client) {
	unreached := &snapshot.Unreached{
		Reason: "NoContext", Message: "The kubeconfig has no context for the cluster.",
		Command: w.WorkloadLoginCommand(expected.Namespace, expected.Name),
	}
	var failures []string
	candidates := w.Candidates(w.options, expected.NamespacedName, expected.Endpoint)
	// The candidates share one deadline, so a dead cluster costs only that.
	deadline := time.Now().Add(w.options.Timeout)
	for i, candidate := range candidates {
		client, nodes, failure := confirm(ctx, candidate, expected, time.Until(deadline)/time.Duration(len(candidates)-i))
		if failure == nil {
			return &snapshot.Workload{Context: candidate.Context, Set: nodes}, client
		}
		if failures == nil {
			unreached.Reason = failure.Reason
		}
		failures = append(failures, candidate.String()+" "+failure.Message)
	}
	if failures != nil {
		unreached.Message = "The cluster was not read: " + strings.Join(failures, "; ") + "."
	}
	return &snapshot.Workload{Unreached: unreached}, nil
}

// confirm returns a client and the Nodes if the candidate leads to the expected cluster, else why it does not.
func confirm(
	ctx context.Context, candidate connect.Candidate, expected collect.Identity, limit time.Duration,
) (*connect.Client, *snapshot.Set, *snapshot.Unreached) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTooSlow)
	defer cancel()
	client, err := candidate.Dial(ctx)
	if err != nil {
		return nil, nil, &snapshot.Unreached{Reason: "Unreachable", Message: "cannot be used: " + connect.Describe(err)}
	}
	nodes := List(ctx, client, []query.Query{{Kind: api.Nodes}}, nil)
	reading := nodes.Reading(api.Nodes, "", "")
	failure := &snapshot.Unreached{Reason: string(reading.State)}
	switch reading.State {
	case snapshot.Read:
		confirmed, why := expected.Matches(nodes)
		if confirmed {
			return client, nodes, nil
		}
		failure.Reason = collect.WrongCluster
		failure.Message = "leads to a cluster whose Nodes do not say which it is"
		if why != "" {
			failure.Message = "leads to " + why
		}
	case snapshot.Expired:
		failure.Message = "has credentials that have expired"
	case snapshot.Forbidden:
		failure.Message = "may not list Nodes"
	default:
		failure.Reason = "Unreachable"
		failure.Message = "fails: " + reading.Message
	}
	return nil, nil, failure
}
