package rehearsal

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulingcorev1 "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/inventory"
)

// constraints are what pods ask of nodes and of each other. Equal ones are kept once,
// which is what makes a play cost little more than a step for each pod.
type constraints struct {
	templates  map[string]*template
	nodeSets   map[string]*nodeSet
	terms      map[termKey]*term
	topologies map[topologyKey]*topology
	resources  []corev1.ResourceName
	// labelsUsed are the keys of the node labels that any of them goes by.
	labelsUsed map[string]bool
	// volumesByClaim is nil until a pod has a claim.
	volumesByClaim map[string]*api.PersistentVolume
}

func newConstraints() constraints {
	return constraints{
		templates: map[string]*template{}, nodeSets: map[string]*nodeSet{}, terms: map[termKey]*term{},
		topologies: map[topologyKey]*topology{}, labelsUsed: map[string]bool{},
		resources: []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory},
	}
}

// template is what the scheduler asks on behalf of a pod.
type template struct {
	requests amounts
	ports    []api.HostPort
	// selected are the nodes that it may go to, and tolerated those whose taints let it.
	selected, tolerated *nodeSet
	affinity, anti      []*term
	spread              []spread
}

// amounts are indexed as constraints.resources, and may be shorter.
type amounts []int64

func (a amounts) of(resource int) int64 {
	if resource >= len(a) {
		return 0
	}
	return a[resource]
}

func (c *constraints) amountsOf(list corev1.ResourceList) amounts {
	var a amounts
	for _, name := range slices.Sorted(maps.Keys(list)) {
		i := slices.Index(c.resources, name)
		if i < 0 {
			i, c.resources = len(c.resources), append(c.resources, name)
		}
		a = append(a, make(amounts, max(i+1-len(a), 0))...)
		quantity := list[name]
		if a[i] = quantity.Value(); name == corev1.ResourceCPU {
			a[i] = quantity.MilliValue()
		}
	}
	return a
}

// nodeSet is the nodes that pass a test, each tried once.
type nodeSet struct {
	test func(*node) bool
	// keys are the labels that the test goes by.
	keys  []string
	known []verdict
}

type verdict uint8

const (
	untried verdict = iota
	in
	out
)

// has takes a nil set for every node.
func (s *nodeSet) has(n *node) bool {
	if s == nil {
		return true
	}
	if n.id >= len(s.known) {
		s.known = append(s.known, make([]verdict, n.id+1-len(s.known))...)
	}
	if s.known[n.id] == untried {
		if s.known[n.id] = out; s.test(n) {
			s.known[n.id] = in
		}
	}
	return s.known[n.id] == in
}

func intern[K comparable, T any](all map[K]*T, key K, build func() *T) *T {
	if all[key] == nil {
		all[key] = build()
	}
	return all[key]
}

func (c *constraints) selectedBy(selector map[string]string, required *corev1.NodeSelector) *nodeSet {
	if len(selector) == 0 && required == nil {
		return nil
	}
	spec := api.PodSpec{NodeSelector: selector}
	spec.Affinity.Node.Required = required
	return intern(c.nodeSets, string(api.MustMarshal(spec)), func() *nodeSet {
		affinity := nodeaffinity.GetRequiredNodeAffinity(spec.Core())
		s := &nodeSet{keys: slices.Sorted(maps.Keys(selector)), test: func(n *node) bool {
			matches, _ := affinity.Match(n.Node) // one that does not parse matches no node, for the scheduler too
			return matches
		}}
		for _, t := range ptr.Deref(required, corev1.NodeSelector{}).NodeSelectorTerms {
			for _, e := range t.MatchExpressions {
				s.keys = append(s.keys, e.Key)
			}
		}
		for _, key := range s.keys {
			c.labelsUsed[key] = true
		}
		return s
	})
}

func (c *constraints) toleratedBy(tolerations []corev1.Toleration) *nodeSet {
	return intern(c.nodeSets, string(api.MustMarshal(tolerations)), func() *nodeSet {
		return &nodeSet{test: func(n *node) bool {
			_, repelled := untolerated(n, tolerations)
			return !repelled
		}}
	})
}

func untolerated(n *node, tolerations []corev1.Toleration) (corev1.Taint, bool) {
	hard := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	return schedulingcorev1.FindMatchingUntoleratedTaint(logr.Discard(), n.Spec.Taints, tolerations, hard, true)
}

func (c *cluster) templateOf(p *api.Pod) *template {
	s := &p.Spec
	if len(c.pods) > 0 {
		last := c.pods[len(c.pods)-1]
		if last.Namespace == p.Namespace && last.OfNode() == p.OfNode() && maps.Equal(last.Labels, p.Labels) && s.Alike(&last.Spec) {
			return last.template
		}
	}
	spec := api.PodSpec{
		Containers: s.Containers, InitContainers: s.InitContainers, Resources: s.Resources, Overhead: s.Overhead,
		HostNetwork: s.HostNetwork,
		Affinity:    api.Affinity{Anti: s.Affinity.Anti},
	}
	// A node's own pods are never scheduled, and each names its node.
	if !p.OfNode() {
		spec.NodeSelector, spec.Tolerations, spec.Affinity, spec.Spread = s.NodeSelector, s.Tolerations, s.Affinity, s.Spread
	}
	key := p.Namespace + string(api.MustMarshal(spec))
	for _, constraint := range spec.Spread {
		key += spreadSelector(constraint, p).String()
	}
	return intern(c.templates, key, func() *template {
		requests := resourcehelper.PodRequests(spec.Core(), resourcehelper.PodResourcesOptions{})
		requests[corev1.ResourcePods] = one
		t := &template{
			requests: c.amountsOf(requests), ports: spec.HostPorts(),
			selected: c.selectedBy(spec.NodeSelector, spec.Affinity.Node.Required), tolerated: c.toleratedBy(spec.Tolerations),
			affinity: c.affinityTerms(spec.Affinity.Pod.Required, p), anti: c.affinityTerms(spec.Affinity.Anti.Required, p),
		}
		for _, constraint := range spec.Spread {
			t.spread = append(t.spread, c.spreadOf(constraint, p, t))
		}
		return t
	})
}

var one = resource.MustParse("1")

// volume is a claim whose volume can be used on some nodes only.
type volume struct {
	*api.PersistentVolume
	nodes *nodeSet
}

func (c *cluster) volumesOf(p *api.Pod) []volume {
	var volumes []volume
	for _, claim := range lastingClaims(p) {
		if c.volumesByClaim == nil {
			c.volumesByClaim = map[string]*api.PersistentVolume{}
			for _, pv := range input.Partial(c.view, inventory.PersistentVolumes) {
				if pv.Status.Phase != corev1.VolumeReleased && pv.Status.Phase != corev1.VolumeFailed {
					c.volumesByClaim[pv.Claim()] = pv
				}
			}
		}
		if pv := c.volumesByClaim[claim]; pv != nil && pv.Spec.NodeAffinity.Required != nil {
			volumes = append(volumes, volume{pv, c.selectedBy(nil, pv.Spec.NodeAffinity.Required)})
		}
	}
	return volumes
}

// lastingClaims leaves out the ephemeral ones, which a replacement gets anew.
func lastingClaims(p *api.Pod) []string {
	var claims []string
	for _, v := range p.Spec.Volumes {
		if v.Type == api.ClaimVolume {
			claims = append(claims, p.Namespace+"/"+v.ClaimName)
		}
	}
	return claims
}
