package files

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// guessSupervisor takes a kind to be whole in each namespace where it has objects,
// unless the other objects show that some are missing.
func guessSupervisor(d *dump, snap *snapshot.Snapshot) {
	g := newGuesser(d, snap.Supervisor)
	if snap.AssumeComplete {
		g.assumeComplete()
	} else {
		g.byNamespace()
		g.acrossNamespaces()
		g.byCluster(input.NewIndex(snap, input.Options{}))
	}
	g.notServedOnVSphere7()
	g.managedFieldsShown()
	g.failures()
}

func (g *guesser) byNamespace() {
	for kind, namespaces := range g.namespaces {
		other := kind.Alternative()
		for namespace := range namespaces {
			g.record(kind, namespace, snapshot.Read, "")
			if other != nil && !g.namespaces[other][namespace] && !g.mustServe(other) {
				g.record(other, namespace, snapshot.NotServed, "")
			}
		}
	}
}

// mustServe is true for a kind that does not replace its alternative but came on top of it, as the versioned classes did.
func (g *guesser) mustServe(kind *api.Kind) bool {
	return kind == api.StorageQuotas && slices.ContainsFunc(g.set.Objects(api.Clusters), func(obj api.Object) bool {
		return strings.HasPrefix(inventory.NewCluster(obj.(*api.Cluster)).Class.Name, "builtin-generic-")
	})
}

// acrossNamespaces guesses at the kinds that the Supervisor's own checks need whole.
func (g *guesser) acrossNamespaces() {
	inUse := map[string]bool{}
	for _, kind := range input.ClusterKinds {
		maps.Copy(inUse, g.namespaces[kind])
	}
	const oneNamespace = "The files have clusters of only one namespace, and cannot show that there are no others. " +
		"If there are none, pass --assume-complete."
	doubts := map[*api.Kind]string{api.Pods: g.notEverywhere(api.Pods), api.Deployments: g.notEverywhere(api.Deployments)}
	if len(inUse) < 2 {
		doubts[api.Clusters], doubts[api.TKCs], doubts[api.Machines] = oneNamespace, oneNamespace, oneNamespace
	}
	if installs := g.namespaces[api.PackageInstalls]; !installs[api.ServicesNamespace] || len(installs) < 2 {
		doubts[api.PackageInstalls] = "The files have the PackageInstalls of too few namespaces, so those were not dumped with -A."
	}
	for _, kind := range []*api.Kind{api.Pods, api.Deployments, api.PackageInstalls, api.Clusters, api.TKCs, api.Machines} {
		switch doubt := doubts[kind]; {
		case !g.has(kind) && (kind != api.TKCs || len(inUse) == 0):
			continue
		case doubt != "":
			g.record(kind, "", snapshot.Missing, doubt)
		default:
			g.record(kind, "", snapshot.Read, "")
		}
		// That is too weak a guess to say that one namespace has none.
		for namespace := range inUse {
			if !g.namespaces[kind][namespace] {
				g.record(kind, namespace, snapshot.Missing, "")
			}
		}
	}
}

// byCluster looks for what each cluster's own objects say that it has.
func (g *guesser) byCluster(index *input.Index) {
	owned := map[types.NamespacedName]map[*api.Kind][]api.Object{}
	for _, cluster := range index.Clusters() {
		owned[cluster] = map[*api.Kind][]api.Object{}
	}
	for key, e := range g.entries {
		if cluster := index.ClusterOf(key.kind, e.object); owned[cluster] != nil {
			owned[cluster][key.kind] = append(owned[cluster][key.kind], e.object)
		}
	}
	for cluster, objects := range owned {
		record := func(kind *api.Kind, state snapshot.State, why string) {
			g.set.Record(snapshot.Reading{
				Kind: kind.Name, Namespace: cluster.Namespace, Clusters: []string{cluster.Name}, State: state,
				Message: why,
			})
		}
		spec := input.Partial(index.View(cluster, input.Needs{inventory.Spec}), inventory.Spec)
		for kind, expected := range map[*api.Kind]bool{
			api.Clusters: true, api.Machines: true, api.ControlPlanes: true, api.ClusterBootstraps: true, api.TKCs: spec.TKC,
			api.MachineDeployments: len(spec.Pools) > 1 || slices.ContainsFunc(objects[api.Machines], isWorker),
		} {
			switch {
			case len(objects[kind]) > 0:
				continue
			case expected:
				record(kind, snapshot.Missing, "The files have no "+kind.Name+" for it.")
			default:
				record(kind, snapshot.Read, "")
			}
		}
		if counted, held := countedMachines(objects), len(objects[api.Machines]); held > 0 && held < counted {
			record(api.Machines, snapshot.Missing,
				fmt.Sprintf("The cluster has %s, and the files hold %d.", plain.Count(counted, "Machine"), held))
		}
	}
}

func isWorker(machine api.Object) bool {
	return !machine.Head().HasLabel(clusterv1.MachineControlPlaneLabel)
}

// countedMachines is how many Machines their owners have seen.
func countedMachines(objects map[*api.Kind][]api.Object) int {
	var count int32
	for _, obj := range slices.Concat(objects[api.ControlPlanes], objects[api.MachineDeployments]) {
		switch owner := obj.(type) {
		case *api.ControlPlane:
			count += ptr.Deref(owner.Status.Replicas, 0)
		case *api.MachineDeployment:
			count += ptr.Deref(owner.Status.Replicas, 0)
		}
	}
	return int(count)
}

func (g *guesser) notServedOnVSphere7() {
	onVSphere7 := func(obj api.Object) bool { return obj.Head().APIVersion == api.Clusters.APIVersion("v1alpha3") }
	if !slices.ContainsFunc(slices.Concat(g.set.Objects(api.Clusters), g.set.Objects(api.Machines)), onVSphere7) {
		return
	}
	for _, kind := range api.Kinds() {
		if kind.SinceVSphere8 && !g.has(kind) {
			g.set.Forget(kind)
			g.record(kind, "", snapshot.NotServed, "")
		}
	}
}

// managedFieldsShown tells a control plane that has no managedFields from one that was dumped without them.
func (g *guesser) managedFieldsShown() {
	for key, e := range g.entries {
		if key.kind != api.ControlPlanes {
			continue
		}
		if !g.managedFields || (e.from.otherKinds && !e.from.hasManagedFields) {
			g.set.Record(snapshot.Reading{Kind: key.kind.Name, Namespace: key.namespace, State: snapshot.Read, NoManagedFields: true})
		}
	}
}
