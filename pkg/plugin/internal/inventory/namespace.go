package inventory

import (
	"cmp"

	"kubectl-vks/pkg/plugin/internal/api"
)

// MachineTemplates are the cluster's own, without those of its class.
var MachineTemplates = objectsOf[*api.MachineTemplate](Definition{
	Name: "machine templates", Sources: at(ClusterNamespace, api.VSphereTemplates, api.WCPTemplates),
})

// VMClassSet is the VM classes that a vSphere Namespace may use.
type VMClassSet struct {
	// Kind is the one that grants a class on this Supervisor.
	Kind  *api.Kind
	Names []string
}

var vmClassSources = at(ClusterNamespace, api.VMClasses, api.VMClassBindings)

// VMClasses are those of the cluster's namespace.
var VMClasses = Define(Definition{Name: "VM classes", Sources: vmClassSources}, func(v *View) VMClassSet {
	set := VMClassSet{Kind: servedOf(v, vmClassSources)}
	for _, obj := range list[api.Object](v, vmClassSources...) {
		name := obj.Head().Name
		if binding, ok := obj.(*api.VMClassBinding); ok {
			name = cmp.Or(binding.ClassRef.Name, name)
		}
		set.Names = append(set.Names, name)
	}
	return set
})

var vmSizeSource = Source{Kind: api.VMClasses, Revision: 2}

// VMSizes are the VM classes by name, with their hardware. Only a proposal has a use for them.
var VMSizes = Define(Definition{
	Name: "the sizes of VM classes", Sources: []Source{vmSizeSource}, From: Needs{Spec},
	When: func(v *View) bool { return Partial(v, Spec).Proposal != nil },
}, func(v *View) map[string]*api.VMClass {
	sizes := map[string]*api.VMClass{}
	for _, class := range list[*api.VMClass](v, vmSizeSource) {
		sizes[class.Name] = class
	}
	return sizes
})

// QuotaSet is the limits on a vSphere Namespace's storage.
type QuotaSet struct {
	// Kind is the one that assigns a storage class on this Supervisor.
	Kind           *api.Kind
	PolicyQuotas   []*api.StorageQuota
	ResourceQuotas []*api.ResourceQuota
}

var quotaSources = at(ClusterNamespace, api.StorageQuotas, api.ResourceQuotas)

// StorageQuotas are those of the cluster's namespace.
var StorageQuotas = Define(Definition{Name: "storage quotas", Sources: quotaSources}, func(v *View) QuotaSet {
	set := QuotaSet{Kind: servedOf(v, quotaSources)}
	for _, obj := range list[api.Object](v, quotaSources...) {
		switch quota := obj.(type) {
		case *api.StorageQuota:
			set.PolicyQuotas = append(set.PolicyQuotas, quota)
		case *api.ResourceQuota:
			set.ResourceQuotas = append(set.ResourceQuotas, quota)
		}
	}
	return set
})

// servedOf returns the first of two alternatives if it is served, else the second.
func servedOf(v *View, alternatives []Source) *api.Kind {
	if v.served(alternatives[0]) {
		return alternatives[0].Kind
	}
	return alternatives[1].Kind
}
