package api

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Node is Kubernetes' Node.
type Node struct {
	Header
	Spec struct {
		ProviderID    string         `json:"providerID,omitempty"`
		Unschedulable bool           `json:"unschedulable,omitzero"`
		Taints        []corev1.Taint `json:"taints,omitempty"`
	} `json:"spec"`
}

// Cordon is the taint of a node that is being drained.
var Cordon = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// Pod is Kubernetes' Pod.
type Pod struct {
	Header
	Spec   PodSpec `json:"spec"`
	Status struct {
		Conditioned
		Phase corev1.PodPhase `json:"phase,omitempty"`
	} `json:"status,omitzero"`
}

// PodSpec is where a pod runs, and the ports that it takes there.
type PodSpec struct {
	NodeName       string      `json:"nodeName,omitempty"`
	HostNetwork    bool        `json:"hostNetwork,omitzero"`
	Containers     []Container `json:"containers,omitempty"`
	InitContainers []Container `json:"initContainers,omitempty"`
}

// Container is a container's ports.
type Container struct {
	Ports         []corev1.ContainerPort `json:"ports,omitempty"`
	RestartPolicy string                 `json:"restartPolicy,omitempty"`
}

func (s *PodSpec) trim() {
	for _, list := range []*[]Container{&s.Containers, &s.InitContainers} {
		*list = slices.DeleteFunc(*list, func(c Container) bool {
			return !slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return s.HostNetwork || p.HostPort != 0 })
		})
		if len(*list) == 0 {
			*list = nil
		}
	}
}

func (p *Pod) trim() {
	p.Spec.trim()
	ready := p.Status.Conditions.Get(string(corev1.PodReady))
	p.Status.Conditions = nil
	if ready.Status != "" {
		p.Status.Conditions = Conditions{{Type: ready.Type, Status: ready.Status, Since: ready.Since}}
	}
}

// Finished reports whether the pod has run to its end.
func (p *Pod) Finished() bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

// Readiness returns the pod's Ready condition.
func (p *Pod) Readiness() Condition { return p.Status.Conditions.Get(string(corev1.PodReady)) }

// Workload is a Deployment, a StatefulSet or a ReplicaSet.
type Workload struct {
	Header
	Spec struct {
		Replicas *int32                    `json:"replicas,omitzero"`
		Selector *metav1.LabelSelector     `json:"selector,omitzero"`
		Strategy appsv1.DeploymentStrategy `json:"strategy,omitzero"`
		Template PodTemplate               `json:"template"`
	} `json:"spec"`
	Status struct {
		Conditioned
		ObservedGeneration int64 `json:"observedGeneration,omitzero"`
		Replicas           int32 `json:"replicas,omitzero"`
		UpdatedReplicas    int32 `json:"updatedReplicas,omitzero"`
		AvailableReplicas  int32 `json:"availableReplicas,omitzero"`
	} `json:"status,omitzero"`
}

// PodTemplate is what decides where a controller's pods can run.
type PodTemplate struct {
	Metadata struct {
		Labels map[string]string `json:"labels,omitempty"`
	} `json:"metadata,omitzero"`
	Spec struct {
		PodSpec
		NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
		Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
		Affinity     struct {
			Node *corev1.NodeAffinity `json:"nodeAffinity,omitzero"`
		} `json:"affinity,omitzero"`
	} `json:"spec"`
}

func (c *Workload) trim() {
	c.Spec.Template.Spec.trim()
	c.Status.Conditions = slices.DeleteFunc(c.Status.Conditions, func(c Condition) bool { return c.Status == True })
}

// Replicas is the number of pods wanted.
func (c *Workload) Replicas() int32 {
	if c.Spec.Replicas == nil {
		return 1
	}
	return *c.Spec.Replicas
}

// RolledOut is true once every pod is new and available, as for kubectl rollout status.
func (c *Workload) RolledOut() bool {
	s := c.Status
	return s.ObservedGeneration >= c.Generation && s.UpdatedReplicas >= c.Replicas() &&
		s.Replicas == s.UpdatedReplicas && s.AvailableReplicas >= s.UpdatedReplicas
}

// Selects reports whether a selector matches. As in Kubernetes' own objects, a
// missing or invalid one matches nothing.
func Selects(selector *metav1.LabelSelector, set map[string]string) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && s.Matches(labels.Set(set))
}

// Admits is Selects for a selector that only narrows, so that a missing one
// matches everything.
func Admits(selector *metav1.LabelSelector, set map[string]string) bool {
	return selector == nil || Selects(selector, set)
}
