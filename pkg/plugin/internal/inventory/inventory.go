// Package inventory turns a snapshot into one model, whatever the API version,
// and says which parts of the model rest on something that was not read.
package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Inventory is a Supervisor and its clusters.
type Inventory struct {
	snapshot.Origin
	// Clusters holds every cluster that was read, in scope or not, in order.
	Clusters []*Cluster
	Releases release.Catalog
	OSImages map[string]*api.Header
	Classes  []*api.ClusterClass

	// The Supervisor's own objects.
	Nodes           []*api.Node
	Pods            []*api.Pod
	Deployments     []*api.Workload
	PackageInstalls []*api.PackageInstall

	set    *snapshot.Set
	byName map[types.NamespacedName]*Cluster
}

// Scope is the part of an Inventory that a run is about.
type Scope struct {
	Clusters   []*Cluster
	Supervisor bool
}

// Namespace holds what the clusters of one vSphere Namespace share.
type Namespace struct {
	DrainRules     []*api.DrainRule
	VMClasses      []string
	StorageQuotas  []*api.StorageQuota
	ResourceQuotas []*api.ResourceQuota
}

// New builds the model.
func New(s *snapshot.Snapshot) *Inventory {
	set := s.Supervisor
	inv := &Inventory{
		Origin:          s.Origin,
		Releases:        catalog(set),
		OSImages:        map[string]*api.Header{},
		Classes:         snapshot.Objects[*api.ClusterClass](set, api.ClusterClasses),
		Nodes:           snapshot.Objects[*api.Node](set, api.Nodes),
		Pods:            snapshot.Objects[*api.Pod](set, api.Pods),
		Deployments:     snapshot.Objects[*api.Workload](set, api.Deployments),
		PackageInstalls: snapshot.Objects[*api.PackageInstall](set, api.PackageInstalls),
		set:             set,
		byName:          map[types.NamespacedName]*Cluster{},
	}
	for _, image := range snapshot.Objects[*api.Header](set, api.OSImages) {
		inv.OSImages[image.Name] = image
	}
	inv.addClusters()
	inv.addParts()
	inv.addNamespaces()
	for _, c := range inv.Clusters {
		c.locate(inv.Releases)
	}
	inv.Attach(s.Workloads)
	return inv
}

// Attach adds the workload clusters, which can be reached only once the
// Supervisor has told of them.
func (inv *Inventory) Attach(workloads map[types.NamespacedName]*snapshot.Workload) {
	for _, c := range inv.Clusters {
		c.Workload = newWorkload(workloads[c.NamespacedName])
	}
}

// Cluster returns the cluster of that name, or nil.
func (inv *Inventory) Cluster(name types.NamespacedName) *Cluster { return inv.byName[name] }

// addClusters makes one Cluster of a TanzuKubernetesCluster and the Cluster that it owns.
func (inv *Inventory) addClusters() {
	entry := func(h *api.Header) *Cluster {
		name := types.NamespacedName{Namespace: h.Namespace, Name: h.Name}
		if inv.byName[name] == nil {
			inv.byName[name] = &Cluster{NamespacedName: name, Object: h, Header: &api.Header{}}
		}
		return inv.byName[name]
	}
	for _, obj := range snapshot.Objects[*api.Cluster](inv.set, api.Clusters) {
		entry(obj.Head()).readCluster(obj)
	}
	for _, obj := range snapshot.Objects[*api.TKC](inv.set, api.TKCs) {
		entry(obj.Head()).readTKC(obj)
	}
	for _, d := range inv.set.Damaged {
		if d.Object.Kind == api.Clusters.Name || d.Object.Kind == api.TKCs.Name {
			entry(d.Object)
		}
	}
	inv.Clusters = slices.SortedFunc(maps.Values(inv.byName), func(a, b *Cluster) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func (inv *Inventory) addParts() {
	for _, kind := range partKinds {
		for _, obj := range snapshot.Objects[api.Object](inv.set, kind) {
			c := inv.ClusterOf(obj)
			if c == nil {
				continue
			}
			switch obj := obj.(type) {
			case *api.Machine:
				c.Machines = append(c.Machines, newMachine(obj))
			case *api.MachineDeployment:
				c.machineDeployments = append(c.machineDeployments, obj)
			case *api.ControlPlane:
				if c.controlPlaneName == "" || c.controlPlaneName == obj.Name {
					c.ControlPlane = obj
				}
			case *api.ClusterBootstrap:
				c.Bootstrap = obj
			case *api.PackageInstall:
				c.PackageInstalls = append(c.PackageInstalls, obj)
			case *api.MachineTemplate:
				c.Templates = append(c.Templates, obj)
			}
		}
	}
}

// partKinds are the kinds whose objects belong to one cluster.
var partKinds = []*api.Kind{
	api.Machines, api.MachineDeployments, api.ControlPlanes, api.ClusterBootstraps,
	api.PackageInstalls, api.VSphereTemplates, api.WCPTemplates,
}

// BelongsToCluster reports whether each object of a kind is one cluster's.
func BelongsToCluster(kind *api.Kind) bool {
	return kind == api.Clusters || kind == api.TKCs || slices.Contains(partKinds, kind)
}

// ClusterOf returns the cluster that an object belongs to: by what it says, by
// its owner, by its label, or else by the longest prefix of its name.
func (inv *Inventory) ClusterOf(obj api.Object) *Cluster {
	h := obj.Head()
	var stated string
	switch obj := obj.(type) {
	case *api.Machine:
		stated = obj.Spec.ClusterName
	case *api.MachineDeployment:
		stated = obj.Spec.ClusterName
	}
	switch h.Kind {
	case api.Clusters.Name, api.TKCs.Name, api.ClusterBootstraps.Name:
		stated = h.Name
	}
	named := func(name string) *Cluster {
		return inv.byName[types.NamespacedName{Namespace: h.Namespace, Name: name}]
	}
	if h.OwnerName(api.ClusterClasses.Name) != "" {
		return nil
	}
	if name := cmp.Or(stated, h.OwnerName(api.Clusters.Name), h.OwnerName(api.TKCs.Name), h.Labels[clusterv1.ClusterNameLabel]); name != "" {
		return named(name)
	}
	for name := h.Name; name != ""; name = name[:max(strings.LastIndexByte(name, '-'), 0)] {
		if c := named(name); c != nil {
			return c
		}
	}
	return nil
}

func (inv *Inventory) addNamespaces() {
	namespaces := map[string]*Namespace{}
	in := func(name string) *Namespace {
		if namespaces[name] == nil {
			namespaces[name] = &Namespace{}
		}
		return namespaces[name]
	}
	for _, r := range snapshot.Objects[*api.DrainRule](inv.set, api.DrainRules) {
		in(r.Namespace).DrainRules = append(in(r.Namespace).DrainRules, r)
	}
	for _, class := range snapshot.Objects[*api.Header](inv.set, api.VMClasses) {
		in(class.Namespace).VMClasses = append(in(class.Namespace).VMClasses, class.Name)
	}
	for _, b := range snapshot.Objects[*api.VMClassBinding](inv.set, api.VMClassBindings) {
		in(b.Namespace).VMClasses = append(in(b.Namespace).VMClasses, cmp.Or(b.ClassRef.Name, b.Name))
	}
	for _, q := range snapshot.Objects[*api.StorageQuota](inv.set, api.StorageQuotas) {
		in(q.Namespace).StorageQuotas = append(in(q.Namespace).StorageQuotas, q)
	}
	for _, q := range snapshot.Objects[*api.ResourceQuota](inv.set, api.ResourceQuotas) {
		in(q.Namespace).ResourceQuotas = append(in(q.Namespace).ResourceQuotas, q)
	}
	for _, c := range inv.Clusters {
		c.Shared = in(c.Namespace)
	}
}

// Serves reports whether the Supervisor is known to serve a kind in a namespace.
func (inv *Inventory) Serves(kind *api.Kind, namespace string) bool {
	return inv.set.Reading(kind, namespace).State == snapshot.Read
}
