package api

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
)

// Core converts the spec for Kubernetes' own helpers.
func (s *PodSpec) Core() *corev1.Pod {
	spec := corev1.PodSpec{
		NodeSelector: s.NodeSelector, Tolerations: s.Tolerations, Overhead: s.Overhead.List(),
		Containers: coreContainers(s.Containers), InitContainers: coreContainers(s.InitContainers),
		HostNetwork: s.HostNetwork, HostPID: s.HostPID, HostIPC: s.HostIPC, HostUsers: s.HostUsers,
		OS: s.OS, SecurityContext: s.SecurityContext,
		Affinity: &corev1.Affinity{
			NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: s.Affinity.Node.Required},
		},
	}
	if s.Resources.Requests != nil {
		spec.Resources = &corev1.ResourceRequirements{Requests: s.Resources.Requests.List()}
	}
	for _, v := range s.Volumes {
		volume := corev1.Volume{Name: v.Type}
		_ = json.Unmarshal(MustMarshal(v), &volume.VolumeSource, Lenient) // an unknown type stays empty, as for admission
		spec.Volumes = append(spec.Volumes, volume)
	}
	return &corev1.Pod{Spec: spec}
}

func coreContainers(containers []Container) []corev1.Container {
	core := make([]corev1.Container, len(containers))
	for i, c := range containers {
		core[i] = corev1.Container{Name: c.Name, Ports: c.Ports, SecurityContext: c.SecurityContext}
		core[i].Resources.Requests = c.Resources.Requests.List()
		if c.RestartPolicy != "" {
			core[i].RestartPolicy = new(corev1.ContainerRestartPolicy(c.RestartPolicy))
		}
	}
	return core
}

const anyAddress = "0.0.0.0"

// HostPort is a port on a node.
type HostPort struct {
	Number   int32
	Protocol corev1.Protocol
	address  string
}

func (p HostPort) String() string {
	if p.Protocol == corev1.ProtocolTCP {
		return fmt.Sprint(p.Number)
	}
	return fmt.Sprintf("%d/%s", p.Number, p.Protocol)
}

// Conflicts reports whether two pods cannot both have their port on one node.
func (p HostPort) Conflicts(o HostPort) bool {
	return p.Number == o.Number && p.Protocol == o.Protocol &&
		(p.address == o.address || p.address == anyAddress || o.address == anyAddress)
}

// HostPorts returns the ports that the pod takes on its node.
func (s *PodSpec) HostPorts() []HostPort {
	var ports []HostPort
	add := func(c Container) {
		for _, p := range c.Ports {
			// A template on the host's network does not show the hostPort that its pods get.
			if s.HostNetwork {
				p.HostPort = cmp.Or(p.HostPort, p.ContainerPort)
			}
			if p.HostPort > 0 {
				ports = append(ports, HostPort{p.HostPort, cmp.Or(p.Protocol, corev1.ProtocolTCP), cmp.Or(p.HostIP, anyAddress)})
			}
		}
	}
	for _, c := range s.Containers {
		add(c)
	}
	for _, c := range s.InitContainers {
		// Of the init containers only sidecars keep their ports.
		if c.RestartPolicy == string(corev1.ContainerRestartPolicyAlways) {
			add(c)
		}
	}
	return ports
}
