package rules

import (
	"cmp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// The types of this file are what a rule sees. Users' files depend on their tags, so a field is never renamed or removed.

// Cluster is the variable cluster.
type Cluster struct {
	Name         string            `cel:"name"`
	Namespace    string            `cel:"namespace"`
	Labels       map[string]string `cel:"labels"`
	Version      string            `cel:"version"`
	Class        string            `cel:"class"`
	ControlPlane Pool              `cel:"controlPlane"`
	Pools        []Pool            `cel:"pools"`
	AllPools     []Pool            `cel:"allPools"`
	Conditions   []Condition       `cel:"conditions"`
	Addons       []Addon           `cel:"addons"`
}

// Pool is the control plane, or a pool of workers.
type Pool struct {
	Name             string            `cel:"name"`
	Replicas         int               `cel:"replicas"`
	VMClass          string            `cel:"vmClass"`
	StorageClass     string            `cel:"storageClass"`
	OS               string            `cel:"os"`
	OSVersion        string            `cel:"osVersion"`
	Volumes          []Volume          `cel:"volumes"`
	NodeLabels       map[string]string `cel:"nodeLabels"`
	MaxPods          int               `cel:"maxPods"`
	EtcdSizeGiB      int               `cel:"etcdSizeGiB"`
	FIPS             bool              `cel:"fips"`
	ProxyLoginEscape bool              `cel:"percentInProxyLogin"`
}

// Volume is an extra disk of each node in a pool.
type Volume struct {
	Name         string `cel:"name"`
	MountPath    string `cel:"mountPath"`
	StorageClass string `cel:"storageClass"`
	CapacityGiB  int    `cel:"capacityGiB"`
}

// Condition is one of the Cluster's.
type Condition struct {
	Type    string `cel:"type"`
	Status  string `cel:"status"`
	Reason  string `cel:"reason"`
	Message string `cel:"message"`
}

// Addon is a ClusterAddon.
type Addon struct {
	Name  string `cel:"name"`
	Ready bool   `cel:"ready"`
}

// Versioned is the variable target, or service.
type Versioned struct {
	Version string `cel:"version"`
}

var (
	newerSpec = inventory.Spec.WithFields(input.ClusterDetails)
	// fieldNeeds are the inputs behind the fields that Spec does not give, or did not in the first release.
	fieldNeeds = map[string]input.Need{
		"os": inventory.OSSelectors, "osVersion": inventory.OSSelectors, "addons": inventory.ClusterAddons,
		"volumes": newerSpec, "nodeLabels": newerSpec, "maxPods": newerSpec, "etcdSizeGiB": newerSpec, "fips": newerSpec,
		"percentInProxyLogin": newerSpec, "conditions": newerSpec,
	}
)

// Needs are all the inputs of the variable cluster.
var Needs = input.Needs{inventory.Spec, newerSpec, inventory.Pools, inventory.OSSelectors, inventory.ClusterAddons}

// clusterOf fills in only the fields that an expression names, so that only their gaps count.
func clusterOf(v *input.View, names map[string]bool) *Cluster {
	spec := input.Partial(v, inventory.Spec)
	c := &Cluster{
		Name: v.Cluster().Name, Namespace: v.Cluster().Namespace, Labels: spec.Labels(),
		Version: spec.Version.String(), Class: spec.Cluster.Class.Name,
	}
	if p := spec.Proposal; p != nil {
		c.Version = cmp.Or(p.Version, spec.Version).String()
	}
	for name := range names {
		if fieldNeeds[name] == newerSpec {
			input.Read(v, newerSpec)
		}
	}
	for i, pool := range spec.Pools {
		if pool.Change.Removed {
			continue
		}
		p := poolOf(pool)
		if pool.Replicas == nil && names["replicas"] {
			p.Replicas = input.Partial(v, inventory.Pools)[i].Desired
		}
		if names["os"] || names["osVersion"] {
			os := osOf(input.Partial(v, inventory.OSSelectors)[i])
			p.OS, p.OSVersion = os.name, os.version
		}
		c.AllPools = append(c.AllPools, p)
	}
	if len(c.AllPools) > 0 {
		c.ControlPlane, c.Pools = c.AllPools[0], c.AllPools[1:]
	}
	for _, condition := range spec.Cluster.Conditions {
		c.Conditions = append(c.Conditions,
			Condition{condition.Type, string(condition.Status), condition.Reason, string(condition.Message)})
	}
	if names["addons"] {
		for _, addon := range input.Partial(v, inventory.ClusterAddons) {
			_, troubled := addon.Trouble()
			c.Addons = append(c.Addons, Addon{strings.TrimPrefix(addon.Name, c.Name+"-"), !troubled})
		}
	}
	return c
}

// only leaves out what tells one cluster from the next, unless it is named.
func (c Cluster) only(names map[string]bool) Cluster {
	if !names["name"] {
		c.Name = ""
	}
	if !names["namespace"] {
		c.Namespace = ""
	}
	if !names["labels"] {
		c.Labels = nil
	}
	if !names["conditions"] {
		c.Conditions = nil
	}
	c.ControlPlane, c.Pools = Pool{}, nil // AllPools has them
	return c
}

func poolOf(spec inventory.PoolSpec) Pool {
	p := Pool{
		Name: spec.Title(), Replicas: int(ptr.Deref(spec.Replicas, 0)), VMClass: spec.VMClass, StorageClass: spec.StorageClass,
		NodeLabels: spec.NodeLabels, MaxPods: spec.Kubernetes.Kubelet.MaxPods, EtcdSizeGiB: spec.Kubernetes.Etcd.SizeGiB,
		FIPS: spec.OS.FIPS.Enabled, ProxyLoginEscape: spec.OS.Proxy.HTTP.HasPercent() || spec.OS.Proxy.HTTPS.HasPercent(),
	}
	for _, v := range spec.Volumes {
		p.Volumes = append(p.Volumes, Volume{
			Name: v.Name, MountPath: strings.TrimSuffix(v.MountPath, "/"),
			StorageClass: cmp.Or(v.StorageClass, spec.StorageClass), CapacityGiB: int(v.Capacity.Value() >> 30),
		})
	}
	return p
}

type operatingSystem struct{ name, version string }

// systems has each selector's, as a fleet has thousands of pools and a handful of selectors.
var systems sync.Map

func osOf(selector string) (os operatingSystem) {
	if known, ok := systems.Load(selector); ok {
		return known.(operatingSystem)
	}
	if parsed, err := labels.Parse(selector); err == nil {
		os.name, _ = parsed.RequiresExactMatch("os-name")
		os.version, _ = parsed.RequiresExactMatch("os-version")
	}
	systems.Store(selector, os)
	return os
}
