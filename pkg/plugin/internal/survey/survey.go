// Package survey works out what a command is about, and reads just what it
// needs, from a Supervisor or from files.
package survey

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Request is a scope, and what to read for it.
type Request struct {
	Names []string
	// Namespace is that of -n. Without it, a live run takes the context's.
	Namespace     string
	AllNamespaces bool
	// Selector is nil when there is none.
	Selector   labels.Selector
	Supervisor bool

	Inputs     []*inventory.Input
	NoWorkload bool
	Workload   connect.WorkloadOptions
}

// WantsClusters is false for --supervisor alone.
func (r Request) WantsClusters() bool {
	return !r.Supervisor || r.AllNamespaces || len(r.Names) > 0 || r.Selector != nil
}

// Survey is what was read, and the part of it that is in scope.
type Survey struct {
	*inventory.Inventory
	Chosen   inventory.Scope
	Snapshot *snapshot.Snapshot
}

// ErrNoSuchCluster marks the error for a cluster that is known not to be there.
var ErrNoSuchCluster = errors.New("there is no cluster")

// choose narrows candidates to the request's namespace, selector and names.
// where completes a sentence such as "there is no cluster x".
func (r Request) choose(candidates []*inventory.Cluster, where string) ([]*inventory.Cluster, error) {
	var chosen []*inventory.Cluster
	var names []string
	for _, c := range candidates {
		if !r.AllNamespaces && r.Namespace != "" && c.Namespace != r.Namespace {
			continue
		}
		names = append(names, c.Name)
		selected := r.Selector == nil || r.Selector.Matches(labels.Merge(c.Header.Labels, c.Object.Labels))
		if selected && (len(r.Names) == 0 || slices.Contains(r.Names, c.Name)) {
			chosen = append(chosen, c)
		}
	}
	for _, name := range r.Names {
		switch {
		case slices.Contains(names, name):
		case len(names) == 0:
			return nil, fmt.Errorf("%w %q %s, nor any other. Check the namespace", ErrNoSuchCluster, name, where)
		default:
			return nil, fmt.Errorf("%w %q %s.%s Those there: %s", ErrNoSuchCluster, name, where, plain.Suggest(name, names), plain.List(plain.Sorted(names)))
		}
	}
	switch {
	case len(chosen) > 0:
		return chosen, nil
	case len(names) > 0:
		return nil, fmt.Errorf("%w with the labels %s %s. Check -l", ErrNoSuchCluster, r.Selector, where)
	}
	return nil, fmt.Errorf("%w %s. Check the namespace", ErrNoSuchCluster, where)
}

// FromFiles reads the input of -f.
func FromFiles(files snapshot.Files, r Request, now time.Time) (*Survey, error) {
	snap, err := files.Load(now)
	if err != nil {
		return nil, err
	}
	if r.NoWorkload {
		snap.NoWorkload, snap.Workloads = true, map[types.NamespacedName]*snapshot.Workload{}
	}
	s := &Survey{Inventory: inventory.New(snap), Snapshot: snap}
	if namespace, cluster := workloadIdentity(s.Nodes); cluster != "" {
		return nil, fmt.Errorf("the files hold the Nodes of workload cluster %s/%s, and loose objects are taken to be the Supervisor's. Move that cluster's files to workload/%[1]s/%[2]s/ in a directory, and give -f the directory", namespace, cluster)
	}

	candidates, hasSupervisor := s.Clusters, len(s.Nodes) > 0
	if taken := snap.Scope; taken != nil {
		inScope := map[string]bool{}
		for _, name := range taken.Clusters {
			inScope[name] = true
		}
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(c *inventory.Cluster) bool { return !inScope[c.String()] })
		hasSupervisor = taken.Supervisor
		taken.Unlisted = slices.DeleteFunc(taken.Unlisted, func(u snapshot.Reading) bool {
			return len(r.Names) > 0 || !r.WantsClusters() || r.Namespace != "" && u.Namespace != "" && u.Namespace != r.Namespace
		})
	}
	narrowed := len(r.Names) > 0 || r.Selector != nil || r.Namespace != "" && !r.AllNamespaces
	s.Chosen.Supervisor = r.Supervisor || hasSupervisor && !narrowed
	switch {
	case !r.WantsClusters(), len(candidates) == 0 && hasSupervisor && !narrowed:
		return s, nil
	case len(candidates) == 0:
		return nil, errors.New("the files hold no Cluster or TanzuKubernetesCluster. Add what this prints:\n  kubectl get clusters.cluster.x-k8s.io -A -o yaml")
	}
	where := "in the files"
	if r.Namespace != "" && !r.AllNamespaces {
		where = fmt.Sprintf("in namespace %q of the files", r.Namespace)
	}
	s.Chosen.Clusters, err = r.choose(candidates, where)
	return s, err
}

// workloadIdentity returns the cluster that Nodes say they belong to. A
// Supervisor's say nothing.
func workloadIdentity(nodes []*api.Node) (namespace, cluster string) {
	for _, n := range nodes {
		if name := n.Annotations[clusterv1.ClusterNameAnnotation]; name != "" {
			return n.Annotations[clusterv1.ClusterNamespaceAnnotation], name
		}
	}
	return "", ""
}

// Prune drops from the Snapshot what belongs to clusters that are out of scope.
// The Supervisor's own checks look at every cluster, so then all stay.
func (s *Survey) Prune() {
	if s.Chosen.Supervisor {
		return
	}
	chosen := map[*inventory.Cluster]bool{}
	for _, c := range s.Chosen.Clusters {
		chosen[c] = true
	}
	s.Snapshot.Supervisor.Keep(func(kind *api.Kind, obj api.Object) bool {
		if !inventory.BelongsToCluster(kind) {
			return true
		}
		owner := s.ClusterOf(obj)
		// A damaged object may have lost what tied it to its cluster.
		_, damaged := obj.(*api.Header)
		return chosen[owner] || owner == nil && damaged
	})
}
