package live

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
)

// minObjectsPerList is how many objects a namespace must have, on average, to get a list of its own.
const minObjectsPerList = 50

// byNamespace finishes a long list with one request for each namespace that has clusters. Kubernetes 1.31 to 1.33
// serve those requests from the watch cache, but a second page from etcd. It returns false if the list must continue
// by pages, because that is cheaper, or because the objects do not add up to the count that the first page gave.
func (l *lister) byNamespace(ctx context.Context, what listing, apiVersion string, first page) ([]decoded, bool) {
	whole := what.namespace == "" && !what.kind.ClusterScoped && !slices.Contains(input.ClusterKinds, what.kind)
	if !whole || first.remaining == 0 || len(first.items) == 0 {
		return nil, false
	}
	// Objects come in the order of their namespaces, so only the page's last can have more.
	cut := first.items[len(first.items)-1].Head().Namespace
	all := slices.DeleteFunc(slices.Clone(first.items), func(d decoded) bool { return d.Head().Namespace == cut })
	seen := map[string]bool{}
	for _, d := range all {
		seen[d.Head().Namespace] = true
	}
	inUse := l.clusterNamespaces()
	var namespaces []string
	for _, namespace := range append(inUse, cut) {
		if !seen[namespace] {
			namespaces = append(namespaces, namespace)
			seen[namespace] = true
		}
	}
	if len(inUse) == 0 || first.remaining < minObjectsPerList*len(namespaces) {
		return nil, false
	}
	parts := make([][]decoded, len(namespaces))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallelLists / 3) // leaves slots for the other kinds
	for i, namespace := range namespaces {
		g.Go(func() (err error) {
			own := what
			own.namespace = namespace
			parts[i], err = l.pages(ctx, own, apiVersion)
			return err
		})
	}
	err := g.Wait()
	all = append(all, slices.Concat(parts...)...)
	return all, err == nil && len(all) == len(first.items)+first.remaining
}

// clusterNamespaces waits for the lists of clusters.
func (l *lister) clusterNamespaces() (namespaces []string) {
	l.clusterLists.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, cluster := range slices.Concat(l.set.Objects(api.Clusters), l.set.Objects(api.TKCs)) {
		namespaces = append(namespaces, cluster.Head().Namespace)
	}
	return namespaces
}
