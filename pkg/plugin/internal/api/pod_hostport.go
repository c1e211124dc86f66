package api

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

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
