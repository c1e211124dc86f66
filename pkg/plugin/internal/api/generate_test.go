package api_test

import (
	"encoding/json"
	"maps"
	"math/rand"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"
)

func oneOf[T any](values ...T) func(*T, randfill.Continue) {
	return func(v *T, c randfill.Continue) { *v = values[c.Intn(len(values))] }
}

// newFiller fills every field, including those of future Kubernetes versions. It takes strings
// from a short list, so that selectors often match labels and tolerations often match taints.
func newFiller(seed int64) *randfill.Filler {
	return randfill.New().RandSource(rand.NewSource(seed)).Funcs(
		oneOf("a", "b", "1", corev1.TaintNodeNotReady),
		oneOf[int32](0, 1, 80), oneOf[int64](0, 1, 300),
		oneOf(resource.MustParse("100m"), resource.MustParse("2"), resource.MustParse("1Gi")),
		oneOf(intstr.FromInt32(80), intstr.FromString("http")),
		oneOf(metav1.Unix(1e9, 0)), oneOf(metav1.FieldsV1{}),
		oneOf(corev1.ResourceCPU, corev1.ResourceMemory, "hugepages-2Mi", "example.com/gpu"),
		oneOf(corev1.ProtocolTCP, corev1.ProtocolUDP),
		oneOf(corev1.Linux, corev1.Windows),
		oneOf(corev1.ConditionTrue, corev1.ConditionFalse),
		oneOf(corev1.ContainerRestartPolicyAlways, corev1.ContainerRestartPolicyNever),
		oneOf(corev1.DefaultProcMount, corev1.UnmaskedProcMount),
		oneOf(corev1.SeccompProfileTypeRuntimeDefault, corev1.SeccompProfileTypeUnconfined),
		oneOf(corev1.AppArmorProfileTypeRuntimeDefault, corev1.AppArmorProfileTypeUnconfined),
		oneOf[corev1.Capability]("ALL", "CHOWN", "NET_BIND_SERVICE", "SYS_ADMIN"),
		oneOf(corev1.DoNotSchedule, corev1.ScheduleAnyway),
		oneOf(corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpGt),
		oneOf(corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute),
		oneOf(corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpExists),
		oneOf(metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn),
		func(s *metav1.LabelSelector, c randfill.Continue) {
			// An empty selector matches everything, and a missing one nothing.
			if c.Bool() {
				c.FillNoCustom(s)
			}
		},
		func(m *metav1.ObjectMeta, c randfill.Continue) {
			c.FillNoCustom(m)
			m.Annotations = map[string]string{}
			//nolint:staticcheck // Older versions of Pod Security read the seccomp annotations.
			for _, key := range []string{
				corev1.SeccompPodAnnotationKey, corev1.SeccompContainerAnnotationKeyPrefix + "a",
				corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix + "a", corev1.LastAppliedConfigAnnotation,
			} {
				var value string
				c.Fill(&value)
				if c.Bool() {
					m.Annotations[key] = value
				}
			}
		},
		func(v *corev1.VolumeSource, c randfill.Continue) {
			sources := reflect.ValueOf(v).Elem()
			source := sources.Field(c.Intn(sources.NumField()))
			source.Set(reflect.New(source.Type().Elem()))
			c.Fill(source.Interface())
		},
	)
}

// restrictedPod passes every Pod Security check and fits on any node without taints.
const restrictedPod = `{"spec": {
	"securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
	"containers": [{"name": "a", "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}}],
	"initContainers": [{"name": "b", "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}}]}}`

// generatePods returns pods with anything from a few to all of their fields set. It also returns,
// for every field, restrictedPod with only that field changed, so that no violation hides another.
func generatePods(t *testing.T) []*corev1.Pod {
	var pods []*corev1.Pod
	for seed := range int64(300) {
		pod := &corev1.Pod{}
		newFiller(seed).NilChance(float64(seed%10)/10).NumElements(1, 3).Fill(pod)
		pods = append(pods, pod)
	}
	seen := map[string]bool{}
	for seed := range int64(200) {
		var full corev1.Pod
		filler := newFiller(seed).NilChance(0).NumElements(1, 1)
		filler.Fill(&full.Spec.Volumes)
		if seed < 6 {
			filler.Fill(&full.ObjectMeta)
			filler.Fill(&full.Spec)
		}
		for _, leaf := range leavesOf(recode[any](t, &full)) {
			if text := string(marshal(t, leaf)); !seen[text] {
				seen[text] = true
				pods = append(pods, recode[*corev1.Pod](t, merge(recode[any](t, json.RawMessage(restrictedPod)), leaf)))
			}
		}
	}
	for _, pod := range pods {
		applyDefaults(&pod.Spec)
	}
	return pods
}

// applyDefaults sets what the API server sets on every stored pod.
func applyDefaults(spec *corev1.PodSpec) {
	for i, v := range spec.Volumes {
		if v.VolumeSource == (corev1.VolumeSource{}) {
			spec.Volumes[i].EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	}
	for _, c := range slices.Concat(spec.Containers, spec.InitContainers) {
		for i, port := range c.Ports {
			if spec.HostNetwork && port.HostPort == 0 {
				c.Ports[i].HostPort = port.ContainerPort
			}
			if port.Protocol == "" {
				c.Ports[i].Protocol = corev1.ProtocolTCP
			}
		}
	}
}

// leavesOf splits a JSON value into values that each have just one of its leaves.
func leavesOf(value any) []any {
	var leaves []any
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			for _, leaf := range leavesOf(value[key]) {
				leaves = append(leaves, map[string]any{key: leaf})
			}
		}
	case []any:
		for _, item := range value {
			for _, leaf := range leavesOf(item) {
				leaves = append(leaves, []any{leaf})
			}
		}
	}
	if leaves == nil {
		return []any{value}
	}
	return leaves
}

// merge writes one of the values that leavesOf returns over base.
func merge(base, leaf any) any {
	switch base := base.(type) {
	case map[string]any:
		for key, value := range leaf.(map[string]any) {
			base[key] = merge(base[key], value)
		}
		return base
	case []any:
		if items, ok := leaf.([]any); ok {
			base[0] = merge(base[0], items[0])
		}
		return base
	}
	return leaf
}

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	raw, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func recode[T any](t testing.TB, value any) T {
	t.Helper()
	var out T
	if err := json.Unmarshal(marshal(t, value), &out); err != nil {
		t.Fatal(err)
	}
	return out
}
