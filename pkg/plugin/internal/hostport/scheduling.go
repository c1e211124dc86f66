package hostport

import (
	"cmp"
	"fmt"
	"kubectl-vks/pkg/plugin/internal/api"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulingcorev1 "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

const anyAddress = "0.0.0.0"

// Port is a port on a node.
type Port struct {
	Number   int32
	Protocol corev1.Protocol
	address  string
}

func (p Port) String() string {
	if p.Protocol == corev1.ProtocolTCP {
		return fmt.Sprint(p.Number)
	}
	return fmt.Sprintf("%d/%s", p.Number, p.Protocol)
}

func portsOf(spec api.PodSpec) []Port {
	containers := slices.Clone(spec.Containers)
	for _, c := range spec.InitContainers {
		// Of the init containers only sidecars keep their ports.
		if c.RestartPolicy == string(corev1.ContainerRestartPolicyAlways) {
			containers = append(containers, c)
		}
	}
	var ports []Port
	for _, c := range containers {
		for _, p := range c.Ports {
			// A template on the host's network does not show the hostPort that its pods get.
			if spec.HostNetwork {
				p.HostPort = cmp.Or(p.HostPort, p.ContainerPort)
			}
			if p.HostPort > 0 {
				ports = append(ports, Port{p.HostPort, cmp.Or(p.Protocol, corev1.ProtocolTCP), cmp.Or(p.HostIP, anyAddress)})
			}
		}
	}
	return ports
}

// conflicts returns the wanted ports that cannot share a node with the held ones.
func conflicts(wanted, held []Port) []Port {
	return slices.DeleteFunc(slices.Clone(wanted), func(w Port) bool {
		return !slices.ContainsFunc(held, func(h Port) bool {
			return w.Number == h.Number && w.Protocol == h.Protocol &&
				(w.address == h.address || w.address == anyAddress || h.address == anyAddress)
		})
	})
}

func eligibleNodes(t api.PodTemplate, nodes []*api.Node) map[string]bool {
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: corev1.PodSpec{
		NodeSelector: t.Spec.NodeSelector, Affinity: &corev1.Affinity{NodeAffinity: t.Spec.Affinity.Node},
	}})
	eligible := map[string]bool{}
	for _, n := range nodes {
		taints := n.Spec.Taints
		if n.Spec.Unschedulable {
			taints = append(slices.Clone(taints), api.Cordon)
		}
		_, repelled := schedulingcorev1.FindMatchingUntoleratedTaint(logr.Discard(), taints, t.Spec.Tolerations,
			func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, true)
		// An affinity that does not parse matches no node, for the scheduler too.
		matches, _ := affinity.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels}})
		if matches && !repelled && cmp.Or(t.Spec.NodeName, n.Name) == n.Name {
			eligible[n.Name] = true
		}
	}
	return eligible
}
