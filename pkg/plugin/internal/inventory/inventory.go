// Package inventory turns a snapshot into one model, whatever the API version.
// The model is made of inputs, and an input is the only way to the data: it
// comes with its gaps, so that nothing unread can be taken for nothing there.
package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Inventory is a Supervisor and its clusters. It is not safe for concurrent use.
type Inventory struct {
	snapshot.Origin

	snap       *snapshot.Snapshot
	supervisor *subject
	clusters   map[types.NamespacedName]*subject
	damage     map[damageKey]*snapshot.Damage
	// vms are the VirtualMachines, whose names need not tell their clusters.
	vms map[types.NamespacedName]api.Object
	// perNamespace has the values of the inputs that a namespace's clusters share.
	perNamespace map[namespaceKey]any
}

type namespaceKey struct{ input, namespace string }

type damageKey struct{ kind, namespace, cluster string }

// subject is a cluster, or the Supervisor.
type subject struct {
	name types.NamespacedName
	// head is that of the TanzuKubernetesCluster if there is one, else of the Cluster.
	head      *api.Header
	objects   map[*api.Kind][]api.Object
	evaluated map[*Definition]evaluated
	// targets has the answers of ChooseTarget, which many checks ask for.
	targets  map[release.Version]chosenTarget
	proposal *Proposal
}

func newSubject(name types.NamespacedName) *subject {
	s := &subject{name: name, head: &api.Header{}, objects: map[*api.Kind][]api.Object{}}
	s.forget()
	return s
}

func (s *subject) forget() {
	s.evaluated, s.targets = map[*Definition]evaluated{}, map[release.Version]chosenTarget{}
}

// Forget frees the inputs that were worked out for a cluster. They are worked out again if they are read.
func (inv *Inventory) Forget(cluster types.NamespacedName) { inv.subjectNamed(cluster).forget() }

// ClusterKinds are those that make a cluster. A TanzuKubernetesCluster and the Cluster that it owns are one.
var ClusterKinds = []*api.Kind{api.Clusters, api.TKCs}

// New indexes a snapshot.
func New(snap *snapshot.Snapshot) *Inventory {
	set := snap.Supervisor
	inv := &Inventory{
		Origin: snap.Origin, snap: snap, supervisor: newSubject(types.NamespacedName{}),
		clusters: map[types.NamespacedName]*subject{}, damage: map[damageKey]*snapshot.Damage{},
		perNamespace: map[namespaceKey]any{},
	}
	for _, kind := range ClusterKinds {
		for _, d := range set.Damaged {
			if d.Object.Kind == kind.Name {
				inv.addCluster(d.Object)
			}
		}
		for _, obj := range set.Objects(kind) {
			inv.addCluster(obj.Head())
		}
	}
	inv.vms = map[types.NamespacedName]api.Object{}
	for _, vm := range set.Objects(api.VirtualMachines) {
		inv.vms[types.NamespacedName{Namespace: vm.Head().Namespace, Name: vm.Head().Name}] = vm
	}
	for _, kind := range api.Kinds() {
		for _, obj := range set.Objects(kind) {
			if s := inv.clusters[inv.ClusterOf(kind, obj)]; s != nil {
				s.objects[kind] = append(s.objects[kind], obj)
			}
		}
	}
	for i, d := range slices.Backward(set.Damaged) {
		owner := inv.ClusterOf(api.KindNamed(d.Object.Kind), d.Object)
		inv.damage[damageKey{d.Object.Kind, d.Object.Namespace, owner.Name}] = &set.Damaged[i]
	}
	inv.addNew(snap.Proposed)
	for _, m := range snap.Proposed {
		inv.propose(m)
	}
	return inv
}

func (inv *Inventory) addCluster(h *api.Header) {
	name := types.NamespacedName{Namespace: h.Namespace, Name: h.Name}
	if inv.clusters[name] == nil {
		inv.clusters[name] = newSubject(name)
	}
	inv.clusters[name].head = h
}

func (inv *Inventory) subjectNamed(name types.NamespacedName) *subject {
	if name.Name == "" {
		return inv.supervisor
	}
	if s := inv.clusters[name]; s != nil {
		return s
	}
	return newSubject(name)
}

// Clusters names every cluster that was read, in scope or not, in order.
func (inv *Inventory) Clusters() []types.NamespacedName {
	return slices.SortedFunc(maps.Keys(inv.clusters), func(a, b types.NamespacedName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// InScope names the clusters that are to be judged, in order.
func (inv *Inventory) InScope() []types.NamespacedName {
	chosen := map[string]bool{}
	for _, name := range inv.Scope.Clusters {
		chosen[name] = true
	}
	return slices.DeleteFunc(inv.Clusters(), func(name types.NamespacedName) bool { return !chosen[name.String()] })
}

// ClusterOf returns the cluster that an object belongs to: by what it says, by its
// owner, by its label, or else by the longest prefix of its name. It may be none.
func (inv *Inventory) ClusterOf(kind *api.Kind, obj api.Object) types.NamespacedName {
	h := obj.Head()
	if !kind.PerCluster || h.OwnerName(api.ClusterClasses.Name) != "" {
		return types.NamespacedName{}
	}
	var stated string
	switch obj := obj.(type) {
	case *api.Machine:
		stated = obj.Spec.ClusterName
	case *api.Event:
		if vm := inv.vms[types.NamespacedName{Namespace: h.Namespace, Name: obj.About.Name}]; vm != nil {
			return inv.ClusterOf(api.VirtualMachines, vm)
		}
		h = &api.Header{Meta: api.Meta{Namespace: h.Namespace, Name: obj.About.Name}}
	case *api.MachineHealthCheck:
		stated = obj.Spec.ClusterName
	case *api.MachineDeployment:
		stated = obj.Spec.ClusterName
	case *api.ClusterAddon:
		stated = obj.Spec.ClusterName
	}
	if kind == api.ClusterBootstraps || slices.Contains(ClusterKinds, kind) {
		stated = h.Name
	}
	stated = cmp.Or(stated, h.OwnerName(api.Clusters.Name), h.OwnerName(api.TKCs.Name), h.Labels[clusterv1.ClusterNameLabel])
	for name := cmp.Or(stated, h.Name); name != ""; name = name[:max(strings.LastIndexByte(name, '-'), 0)] {
		if s := inv.clusters[types.NamespacedName{Namespace: h.Namespace, Name: name}]; s != nil {
			return s.name
		}
		if stated != "" {
			break
		}
	}
	return types.NamespacedName{}
}

// Inside is the destination of a command for a workload cluster. It names only a context that
// was used: another may not exist, and with none the command would act on whichever is current.
func (inv *Inventory) Inside(cluster types.NamespacedName) command.Destination {
	w := cmp.Or(inv.snap.Workloads[cluster], &snapshot.Workload{})
	d := command.Destination{Kubeconfig: inv.Destination.Kubeconfig, Context: w.Context}
	if d.Context == "" {
		d.AskForContext = true
	}
	return d
}

// DumpErrors returns the errors that kubectl left in the files that bear on a cluster, or on the Supervisor.
func (inv *Inventory) DumpErrors(cluster types.NamespacedName) []string {
	if w := inv.snap.Workloads[cluster]; w != nil && w.Set != nil {
		return slices.Concat(inv.snap.Supervisor.Errors, w.Set.Errors)
	}
	return inv.snap.Supervisor.Errors
}
