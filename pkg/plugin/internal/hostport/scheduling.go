package hostport

import (
	"cmp"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulingcorev1 "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"kubectl-vks/pkg/plugin/internal/api"
)

// conflicts returns the wanted ports that cannot share a node with the held ones.
func conflicts(wanted, held []api.HostPort) []api.HostPort {
	return slices.DeleteFunc(slices.Clone(wanted), func(w api.HostPort) bool { return !slices.ContainsFunc(held, w.Conflicts) })
}

func eligibleNodes(t api.PodTemplate, nodes []*api.Node) map[string]bool {
	affinity := nodeaffinity.GetRequiredNodeAffinity(t.Spec.Core())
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
