package api

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

// StatefulSetSpec has the fields that only a StatefulSet has.
type StatefulSetSpec struct {
	PodManagementPolicy appsv1.PodManagementPolicyType   `json:"podManagementPolicy,omitempty"`
	UpdateStrategy      appsv1.StatefulSetUpdateStrategy `json:"updateStrategy,omitzero"`
	Ordinals            appsv1.StatefulSetOrdinals       `json:"ordinals,omitzero"`
}

// StatefulSetStatus has the fields that only a StatefulSet has.
type StatefulSetStatus struct {
	UpdateRevision  string `json:"updateRevision,omitempty"`
	CurrentReplicas int32  `json:"currentReplicas,omitzero"`
}

// CreatesInOrder reports whether the workload creates no pod while one with a lower ordinal is not ready.
func (c *Workload) CreatesInOrder() bool {
	return c.Kind == StatefulSets.Name && c.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
}

// OrdinalOf returns the position of a StatefulSet's pod, counted from zero, or false if its name has none.
func (c *Workload) OrdinalOf(pod string) (int, bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod, c.Name+"-"))
	return ordinal - int(c.Spec.Ordinals.Start), err == nil
}

// PodName is the reverse of OrdinalOf.
func (c *Workload) PodName(ordinal int) string {
	return c.Name + "-" + strconv.Itoa(ordinal+int(c.Spec.Ordinals.Start))
}

// RecreatesFromTemplate reports whether a pod's replacement is created from the workload's present
// template. A StatefulSet creates the pods below its partition from an earlier revision.
func (c *Workload) RecreatesFromTemplate(pod *Pod) bool {
	strategy := c.Spec.UpdateStrategy
	ordinal, _ := c.OrdinalOf(pod.Name)
	switch {
	case c.Kind != StatefulSets.Name, c.Status.UpdateRevision != "" && c.Status.UpdatedReplicas >= c.Replicas():
		return true
	case strategy.RollingUpdate != nil:
		return ordinal >= int(ptr.Deref(strategy.RollingUpdate.Partition, 0))
	}
	return strategy.Type != appsv1.RollingUpdateStatefulSetStrategyType || ordinal >= int(c.Status.CurrentReplicas)
}

// RevisionOf says whether a StatefulSet's pod was created from the present template. It is not known if either has no revision.
func (c *Workload) RevisionOf(pod *Pod) (current, known bool) {
	revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
	return revision == c.Status.UpdateRevision, revision != "" && c.Status.UpdateRevision != ""
}

// TemplateMayDiffer reports whether the template may have changed since a pod was created from it.
func (c *Workload) TemplateMayDiffer(pod *Pod) bool {
	if c.Kind != StatefulSets.Name {
		// A Deployment makes a new ReplicaSet for each template. A ReplicaSet of its own leaves its pods as they are.
		return c.Controller().Kind == "" && c.Generation > 1
	}
	if current, known := c.RevisionOf(pod); known {
		return !current
	}
	strategy := c.Spec.UpdateStrategy
	return strategy.Type == appsv1.OnDeleteStatefulSetStrategyType ||
		(strategy.RollingUpdate != nil && ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0)
}
