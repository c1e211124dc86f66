package oracle

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// The generator draws from few values, so that selectors often match and limits are often reached.
const (
	nodeCount, volumeCount = 6, 8
	driver                 = "csi.example.com"
	gpu                    = "example.com/gpu"
)

var (
	namespaces   = map[string]map[string]string{"red": {"team": "a"}, "green": {"team": "a"}, "blue": {"team": "b"}}
	nodeLabels   = map[string][]string{corev1.LabelTopologyZone: {"a", "b", "c"}, "disk": {"ssd", "hdd"}, "size": {"2", "8"}}
	topologyKeys = []string{corev1.LabelHostname, corev1.LabelTopologyZone, "disk"}
)

type random struct{ *rand.Rand }

func (r random) chance(percent int) bool { return r.IntN(100) < percent }

func oneOf[T any](r random, choices ...T) T { return choices[r.IntN(len(choices))] }

func nodeName(i int) string { return fmt.Sprint("node-", i) }

// volumeLimit is that of the Node with an index. The last has none.
func volumeLimit(i int) (int, bool) { return 1 + i%3, i < nodeCount-1 }

func volumeName(namespace string, i int) string { return fmt.Sprint(namespace, "-", i) }

func newVolume(namespace string, i int) *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volumeName(namespace, i)}}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: volume.Name}
	if zones := nodeLabels[corev1.LabelTopologyZone]; i < len(zones) {
		inZone := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: zones[i : i+1]}
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}},
		}}
	}
	return volume
}

// fixedObjects are the same in every generated cluster.
func fixedObjects() []runtime.Object {
	var objects []runtime.Object
	for namespace, labels := range namespaces {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: labels}})
		for i := range volumeCount {
			volume := newVolume(namespace, i)
			bound := map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
			objects = append(objects, volume, &corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: volume.Name, Annotations: bound},
				Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: volume.Name},
			})
		}
	}
	for i := range nodeCount {
		own := storagev1.CSINodeDriver{Name: driver}
		if limit, limited := volumeLimit(i); limited {
			own.Allocatable = &storagev1.VolumeNodeResources{Count: new(int32(limit))}
		}
		objects = append(objects, &storagev1.CSINode{
			ObjectMeta: metav1.ObjectMeta{Name: nodeName(i)}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{own}},
		})
	}
	return objects
}

func (r random) node(i int) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName(i), Labels: map[string]string{corev1.LabelHostname: nodeName(i)}}}
	for _, key := range []string{corev1.LabelTopologyZone, "disk", "size"} {
		if r.chance(85) {
			node.Labels[key] = oneOf(r, nodeLabels[key]...)
		}
	}
	if r.chance(25) {
		effect := oneOf(r, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
		node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: oneOf(r, "a", "b"), Effect: effect}}
	}
	node.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU: r.quantity("2", "4"), corev1.ResourceMemory: r.quantity("2Gi", "8Gi"), corev1.ResourcePods: r.quantity("3", "110", "110"),
	}
	if r.chance(40) {
		node.Status.Allocatable[gpu] = r.quantity("1", "2")
	}
	return node
}

func (r random) quantity(choices ...string) resource.Quantity {
	return resource.MustParse(oneOf(r, choices...))
}

func (r random) pod(i int) *corev1.Pod {
	name := fmt.Sprint("pod-", i)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name: name, UID: types.UID(name), Namespace: oneOf(r, "red", "red", "red", "green", "blue"),
		Labels: map[string]string{"app": oneOf(r, "web", "db", "cache"), "version": oneOf(r, "1", "2")},
	}}
	spec := &pod.Spec
	spec.Containers = []corev1.Container{r.container()}
	if r.chance(20) {
		spec.InitContainers = []corev1.Container{r.container()}
		spec.InitContainers[0].RestartPolicy = oneOf(r, nil, new(corev1.ContainerRestartPolicyAlways))
	}
	if r.chance(10) {
		spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: r.quantity("500m")}
	}
	if r.chance(15) {
		spec.NodeSelector = map[string]string{"disk": oneOf(r, nodeLabels["disk"]...)}
	}
	if r.chance(40) {
		spec.Tolerations = []corev1.Toleration{oneOf(r,
			corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists},
			corev1.Toleration{Key: "dedicated", Value: "a"},
			corev1.Toleration{Key: "dedicated", Value: "b", Effect: corev1.TaintEffectNoSchedule})}
	}
	for i := range oneOf(r, 0, 0, 0, 1, 2) {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: volumeName(pod.Namespace, r.IntN(volumeCount))}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: fmt.Sprint("v", i), VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
	}
	spec.Affinity = r.affinity()
	for _, i := range r.Perm(len(topologyKeys))[:oneOf(r, 0, 0, 1, 1, 2)] {
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, r.spread(topologyKeys[i]))
	}
	return pod
}

func (r random) container() corev1.Container {
	c := corev1.Container{Name: "main"}
	c.Resources.Requests = corev1.ResourceList{
		corev1.ResourceCPU: r.quantity("0", "100m", "250m", "1"), corev1.ResourceMemory: r.quantity("0", "256Mi", "1Gi"),
	}
	if r.chance(8) {
		c.Resources.Requests[gpu] = r.quantity("1")
	}
	if r.chance(40) {
		c.Ports = []corev1.ContainerPort{{
			HostPort: oneOf[int32](r, 80, 443), HostIP: oneOf(r, "", "", "192.0.2.1", "192.0.2.2"),
			Protocol: oneOf(r, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP),
		}}
	}
	return c
}

func (r random) affinity() *corev1.Affinity {
	affinity := &corev1.Affinity{}
	if r.chance(20) {
		required := &corev1.NodeSelector{}
		for range 1 + r.IntN(2) {
			required.NodeSelectorTerms = append(required.NodeSelectorTerms, r.nodeTerm())
		}
		affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
	}
	if r.chance(20) {
		affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: r.podTerms()}
	}
	if r.chance(15) {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: r.podTerms()}
	}
	return affinity
}

func (r random) nodeTerm() corev1.NodeSelectorTerm {
	if r.chance(10) {
		byName := corev1.NodeSelectorRequirement{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{nodeName(r.IntN(nodeCount))}}
		return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{byName}}
	}
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{oneOf(r,
		corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{"a", "b"}},
		corev1.NodeSelectorRequirement{Key: "disk", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"hdd"}},
		corev1.NodeSelectorRequirement{Key: "disk", Operator: corev1.NodeSelectorOpExists},
		corev1.NodeSelectorRequirement{Key: "size", Operator: corev1.NodeSelectorOpGt, Values: []string{"4"}},
	)}}
}

func (r random) podSelector() *metav1.LabelSelector {
	return oneOf(r, nil, &metav1.LabelSelector{},
		&metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
		&metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
		&metav1.LabelSelector{MatchLabels: map[string]string{"version": "1"}},
		&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"cache"}},
		}})
}

func (r random) podTerms() []corev1.PodAffinityTerm {
	var terms []corev1.PodAffinityTerm
	for range oneOf(r, 1, 1, 2) {
		terms = append(terms, corev1.PodAffinityTerm{
			TopologyKey: oneOf(r, topologyKeys...), LabelSelector: r.podSelector(),
			Namespaces:        oneOf(r, nil, nil, nil, []string{"blue"}),
			NamespaceSelector: oneOf(r, nil, nil, nil, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: map[string]string{"team": "a"}}),
		})
	}
	return terms
}

func (r random) spread(key string) corev1.TopologySpreadConstraint {
	policies := []*corev1.NodeInclusionPolicy{nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore)}
	constraint := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: oneOf[int32](r, 1, 1, 2), LabelSelector: r.podSelector(),
		WhenUnsatisfiable:  oneOf(r, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway),
		MinDomains:         oneOf(r, nil, nil, new(int32(3))),
		NodeAffinityPolicy: oneOf(r, policies...), NodeTaintsPolicy: oneOf(r, policies...),
	}
	if constraint.LabelSelector != nil && r.chance(20) {
		constraint.MatchLabelKeys = []string{"version"}
	}
	return constraint
}
