package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestPodCIDR(t *testing.T) {
	network := func(blocks string) edit {
		return patch(shop, `spec: {clusterNetwork: {pods: {cidrBlocks: [%s]}}}`, blocks)
	}
	four := []madeup.Option{madeup.Sized(1, 3)}
	scaleIn := patch(kcp, `spec: {rolloutStrategy: {rollingUpdate: {maxSurge: 0}}}`)
	verify(t, "pod-cidr", []scene{
		{name: "healthy", generations: every, want: "pass", edit: network("192.168.0.0/16")},
		{name: "four ranges, four nodes", generations: every, options: four, want: "blocker NoPodRangeLeft", edit: network("10.1.0.0/22"), says: []string{"10.1.0.0/22 has 4 ranges", "down by 1"}},
		{name: "dual stack", options: four, want: "blocker NoPodRangeLeft", edit: network(`"fd00::/48", 10.1.0.0/22`)},
		{name: "only the control plane surges", options: four, want: "blocker NoPodRangeLeft", edit: all(network("10.1.0.0/22"), noSurge)},
		{name: "look-alike: one to spare", want: "pass", edit: network("10.1.0.0/22")},
		{name: "look-alike: nothing surges", generations: beta1, options: four, want: "pass", edit: all(network("10.1.0.0/22"), noSurge, scaleIn)},
		{name: "look-alike: smaller ranges", want: "pass", edit: network("10.1.0.0/24")},
	})
}
