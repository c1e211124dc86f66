package api

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
)

// Pod is Kubernetes' Pod.
type Pod struct {
	Header
	Spec   PodSpec `json:"spec"`
	Status struct {
		Conditioned
		Phase          corev1.PodPhase   `json:"phase,omitempty"`
		Containers     []ContainerStatus `json:"containerStatuses,omitempty"`
		InitContainers []ContainerStatus `json:"initContainerStatuses,omitempty"`
	} `json:"status,omitzero"`
}

// ContainerStatus is kept only for a container that is waiting.
type ContainerStatus struct {
	Name  string `json:"name"`
	State struct {
		Waiting *struct {
			Reason  string  `json:"reason,omitempty"`
			Message Message `json:"message,omitempty"`
		} `json:"waiting,omitzero"`
	} `json:"state"`
}

// PodSpec is what decides whether a pod is admitted, and where it can run.
type PodSpec struct {
	NodeName     string                            `json:"nodeName,omitempty"`
	NodeSelector map[string]string                 `json:"nodeSelector,omitempty"`
	Tolerations  []corev1.Toleration               `json:"tolerations,omitempty"`
	Affinity     Affinity                          `json:"affinity,omitzero"`
	Spread       []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	Containers     []Container  `json:"containers,omitempty"`
	InitContainers []Container  `json:"initContainers,omitempty"`
	Resources      Requirements `json:"resources,omitzero"`
	Overhead       Resources    `json:"overhead,omitempty"`
	Volumes        []PodVolume  `json:"volumes,omitempty"`

	ServiceAccount   string `json:"serviceAccountName,omitempty"`
	PriorityClass    string `json:"priorityClassName,omitempty"`
	RuntimeClass     string `json:"runtimeClassName,omitempty"`
	Scheduler        string `json:"schedulerName,omitempty"`
	RestartPolicy    string `json:"restartPolicy,omitempty"`
	PreemptionPolicy string `json:"preemptionPolicy,omitempty"`
	Priority         int32  `json:"priority,omitzero"`

	HostNetwork     bool                       `json:"hostNetwork,omitzero"`
	HostPID         bool                       `json:"hostPID,omitzero"`
	HostIPC         bool                       `json:"hostIPC,omitzero"`
	HostUsers       *bool                      `json:"hostUsers,omitzero"`
	OS              *corev1.PodOS              `json:"os,omitzero"`
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitzero"`
}

// Affinity has only the rules that a pod cannot go without.
type Affinity struct {
	Node RequiredAffinity[*corev1.NodeSelector]     `json:"nodeAffinity,omitzero"`
	Pod  RequiredAffinity[[]corev1.PodAffinityTerm] `json:"podAffinity,omitzero"`
	Anti RequiredAffinity[[]corev1.PodAffinityTerm] `json:"podAntiAffinity,omitzero"`
}

// RequiredAffinity is the required part of one kind of affinity.
type RequiredAffinity[T any] struct {
	Required T `json:"requiredDuringSchedulingIgnoredDuringExecution,omitzero"`
}

// Container is what a container takes of its node.
type Container struct {
	Name            string                  `json:"name,omitempty"`
	Ports           []corev1.ContainerPort  `json:"ports,omitempty"`
	RestartPolicy   string                  `json:"restartPolicy,omitempty"`
	Resources       Requirements            `json:"resources,omitzero"`
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitzero"`
}

// Requirements are a container's or a pod's requests.
type Requirements struct {
	Requests Resources `json:"requests,omitempty"`
}

// PodVolume is a volume's type, and its claim if it has one. The rest may name secrets and paths.
type PodVolume struct {
	// Type is the volume's key, such as hostPath.
	Type string
	// Name is the claim's, or that of an ephemeral volume.
	Name string
}

// The types of volume that have a claim.
const (
	ClaimVolume     = "persistentVolumeClaim"
	EphemeralVolume = "ephemeral"
)

type claimSource struct {
	ClaimName string `json:"claimName,omitempty"`
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (v *PodVolume) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var fields struct {
		Name  string              `json:"name"`
		Claim *claimSource        `json:"persistentVolumeClaim"`
		Other map[string]struct{} `json:",inline"`
	}
	err := json.UnmarshalDecode(dec, &fields)
	for v.Type = range fields.Other {
		if v.Type == EphemeralVolume {
			v.Name = fields.Name
		}
	}
	if fields.Claim != nil {
		v.Type, v.Name = ClaimVolume, fields.Claim.ClaimName
	}
	return err
}

// MarshalJSON implements json.Marshaler.
func (v PodVolume) MarshalJSON() ([]byte, error) {
	fields := map[string]jsontext.Value{v.Type: []byte("{}")}
	switch v.Type {
	case ClaimVolume:
		fields[v.Type] = MustMarshal(claimSource{v.Name})
	case EphemeralVolume:
		fields["name"] = MustMarshal(v.Name)
	}
	return MustMarshal(fields), nil
}

// plainVolumes are allowed at every Pod Security level, and tie a pod to no node.
var plainVolumes = []string{"", "configMap", "downwardAPI", "emptyDir", "image", "projected", "secret"}

func (s *PodSpec) trim() {
	for _, containers := range [][]Container{s.Containers, s.InitContainers} {
		for i := range containers {
			c := &containers[i]
			c.Ports = keep(c.Ports, func(p corev1.ContainerPort) bool { return s.HostNetwork || p.HostPort != 0 })
			if c.SecurityContext != nil {
				dropCredentialSpec(c.SecurityContext.WindowsOptions)
			}
		}
	}
	if s.SecurityContext != nil {
		dropCredentialSpec(s.SecurityContext.WindowsOptions)
	}
	s.Volumes = keep(s.Volumes, func(v PodVolume) bool { return !slices.Contains(plainVolumes, v.Type) })
	s.Spread = keep(s.Spread, func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable != corev1.ScheduleAnyway })
	// Admission gives every pod these, which do not bear on scheduling to a sound node.
	s.Tolerations = keep(s.Tolerations, func(t corev1.Toleration) bool {
		return t.TolerationSeconds == nil || (t.Key != corev1.TaintNodeNotReady && t.Key != corev1.TaintNodeUnreachable)
	})
}

func dropCredentialSpec(options *corev1.WindowsSecurityContextOptions) {
	if options != nil {
		options.GMSACredentialSpec = nil
	}
}

// keep filters a list, and lets go of one that is left empty.
func keep[S ~[]T, T any](list S, wanted func(T) bool) S {
	if list = slices.DeleteFunc(list, func(item T) bool { return !wanted(item) }); len(list) == 0 {
		return nil
	}
	return list
}

func (p *Pod) trim() {
	p.Spec.trim()
	ready, scheduled := p.Readiness(), p.Status.Conditions.Get(string(corev1.PodScheduled))
	p.Status.Conditions = nil
	if ready.Status != "" {
		p.Status.Conditions = Conditions{{Type: ready.Type, Status: ready.Status, Since: ready.Since}}
	}
	if scheduled.Status == False {
		p.Status.Conditions = append(p.Status.Conditions, scheduled)
	}
	waiting := func(c ContainerStatus) bool { return c.State.Waiting != nil }
	p.Status.Containers, p.Status.InitContainers = keep(p.Status.Containers, waiting), keep(p.Status.InitContainers, waiting)
}

// Finished reports whether the pod has run to its end.
func (p *Pod) Finished() bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

// Readiness returns the pod's Ready condition.
func (p *Pod) Readiness() Condition { return p.Status.Conditions.Get(string(corev1.PodReady)) }

// Healthy reports whether a PodDisruptionBudget counts the pod.
func (p *Pod) Healthy() bool { return p.Readiness().Status == True && !p.Deleting() }

// UnhealthySince is when a pod that is not Healthy ceased to be, as far as it tells.
func (p *Pod) UnhealthySince() time.Time { return cmp.Or(p.Deleted, p.Readiness().Since, p.Created) }

// OfNode reports whether the pod comes and goes with its node: a DaemonSet's, or a static one.
func (p *Pod) OfNode() bool {
	return p.Controller().Kind == "DaemonSet" || p.HasAnnotation(corev1.MirrorPodAnnotationKey)
}

var builtinControllers = []string{"", "ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController", "Job", "Node"}

// OfOperator reports whether the pod's controller is none of Kubernetes' own.
func (p *Pod) OfOperator() bool { return !slices.Contains(builtinControllers, p.Controller().Kind) }

// Trouble is a clause that says why the pod does not run, if it tells.
func (p *Pod) Trouble() string {
	if scheduled := p.Status.Conditions.Get(string(corev1.PodScheduled)); scheduled.Status == False {
		return "is not scheduled: " + scheduled.Why()
	}
	for _, c := range slices.Concat(p.Status.InitContainers, p.Status.Containers) {
		if w := c.State.Waiting; w != nil && w.Reason != "PodInitializing" {
			return strings.TrimSuffix("waits in "+w.Reason+": "+w.Message.Quoted(), `: ""`)
		}
	}
	return ""
}

// Claims returns the namespace/name of each of the pod's claims.
func (p *Pod) Claims() []string {
	var claims []string
	for _, v := range p.Spec.Volumes {
		switch v.Type {
		case ClaimVolume:
			claims = append(claims, p.Namespace+"/"+v.Name)
		case EphemeralVolume:
			claims = append(claims, p.Namespace+"/"+p.Name+"-"+v.Name)
		}
	}
	return claims
}
