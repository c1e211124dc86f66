package rehearsal

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// fate is what becomes of a node's label or taint when the node is replaced.
type fate int

const (
	kept fate = iota
	// setByHand is lost.
	setByHand
	inDoubt
	// namesNode and namesRelease get another value.
	namesNode
	namesRelease
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

var (
	releaseLabels = []string{api.ReleaseLabel, "run.tanzu.vmware.com/kubernetesDistributionVersion"}
	// platformPrefixes start the labels and taints that Kubernetes or VKS gives a new node.
	platformPrefixes = []string{
		"kubernetes.io/", "beta.kubernetes.io/", "node.kubernetes.io/", "topology.kubernetes.io/", "failure-domain.beta.kubernetes.io/",
		"topology.csi.vmware.com/", "vks.vmware.com/", controlPlaneRole, "node-role.kubernetes.io/master",
	}
	// passingPrefixes start the taints that tell of a node's state.
	passingPrefixes = []string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.cluster.x-k8s.io/", "node.cilium.io/agent-not-ready",
		"ToBeDeletedByClusterAutoscaler",
	}
	// scriptManagers are tools that may or may not be run again for a new node. Cluster API
	// copies a Machine's labels, which may be its pool's or its own.
	scriptManagers = []string{"k9s", "node-fetch", "Mozilla", "curl", "Terraform", "HashiCorp", "OpenAPI-Generator", "capi-machine"}
)

func hasAnyPrefix(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func passing(t corev1.Taint) bool {
	return t.Effect == corev1.TaintEffectPreferNoSchedule || hasAnyPrefix(t.Key, passingPrefixes)
}

func isKubectl(manager string) bool { return strings.HasPrefix(manager, "kubectl") }

// heritage is what a pool's new nodes get.
type heritage struct {
	inventory.PoolSpec
	// lacking are the labels that some of its nodes have not.
	lacking map[string]bool
}

func newHeritage(spec inventory.PoolSpec, nodes []*node) heritage {
	h := heritage{spec, map[string]bool{}}
	have := map[string]int{}
	for _, n := range nodes {
		for key := range n.Labels {
			have[key]++
		}
	}
	for key, n := range have {
		h.lacking[key] = n < len(nodes)
	}
	return h
}

// labels returns those of a node like model, and why it has not the others.
func (h heritage) labels(model *node, name string, o outlook) (map[string]string, map[string]fate) {
	set, changed := map[string]string{}, map[string]fate{}
	managers, _ := model.source.Managers()
	for key, value := range model.Labels {
		f := h.labelFate(key, managers[key])
		if key == corev1.LabelHostname || value == model.Name {
			f = namesNode
		}
		switch {
		case f == kept, f == inDoubt && o == hoped:
			set[key] = value
			continue
		case f == namesNode:
			set[key] = name
		case f == namesRelease:
			set[key] = "another release"
		}
		changed[key] = f
	}
	for _, key := range h.Change.DroppedLabels {
		delete(set, key)
	}
	for key, value := range labels.Merge(h.SyncedLabels, h.NodeLabels) {
		// Not every class gives the control plane the cluster's own.
		if !h.ControlPlane || model.source.HasLabel(key) {
			set[key] = value
			delete(changed, key)
		}
	}
	return set, changed
}

func (h heritage) labelFate(key string, managers []string) fate {
	others := slices.DeleteFunc(slices.Clone(managers), isKubectl)
	controllers := slices.DeleteFunc(slices.Clone(others), func(m string) bool { return hasAnyPrefix(m, scriptManagers) })
	switch {
	case slices.Contains(releaseLabels, key):
		return namesRelease
	case len(managers) > 0 && len(others) == 0:
		return setByHand
	case hasAnyPrefix(key, platformPrefixes), slices.Contains(managers, "kubelet"), len(controllers) > 0 && !h.lacking[key]:
		return kept
	}
	return inDoubt
}

// taints returns those of a node like model.
func (h heritage) taints(model *node, o outlook) []corev1.Taint {
	own := slices.DeleteFunc(slices.Clone(model.source.Spec.Taints), passing)
	taints := slices.DeleteFunc(slices.Clone(h.NodeTaints), func(t corev1.Taint) bool { return h.ControlPlane && !hasTaint(own, t) })
	var undeclared []corev1.Taint
	for _, t := range own {
		switch {
		case hasTaint(taints, t):
		case h.ControlPlane && hasAnyPrefix(t.Key, platformPrefixes):
			taints = append(taints, t)
		default:
			undeclared = append(undeclared, t)
		}
	}
	// The list is owned whole by whoever last wrote it, which tells of one taint at most.
	_, managers := model.source.Managers()
	byHand := len(undeclared) == 1 && slices.ContainsFunc(managers, isKubectl)
	if slices.Contains(managers, "kubelet") || (o == feared && !byHand) {
		taints = append(taints, undeclared...)
	}
	return taints
}

func hasTaint(taints []corev1.Taint, t corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(other corev1.Taint) bool { return other.MatchTaint(&t) })
}

// lostLabel returns a label that a pod goes by, and that its node's successor has not.
func lostLabel(keys []string, n *node) (key string, f fate) {
	for _, key := range slices.Sorted(maps.Keys(n.changed)) {
		if slices.Contains(keys, key) {
			return key, n.changed[key]
		}
	}
	return "", kept
}
