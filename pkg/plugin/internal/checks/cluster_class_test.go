package checks

import (
	"testing"

	"kubectl-vks/pkg/plugin/internal/api"
)

func TestClusterClass(t *testing.T) {
	const own = "ClusterClass/team-a/builtin-generic-v3.3.0"
	noRebase := annotate(shop, api.SkipRebaseAnnotation, "")
	custom := all(patch(own, `metadata: {name: ours}`), patch(shop, `spec: {topology: {class: ours, classRef: {name: ours}}}`))
	verify(t, "cluster-class", []scene{
		{name: "healthy: the rebase will find a class", want: "pass"},
		{name: "healthy, in the public namespace", release: "v1.33.1", want: "pass"},
		{name: "vSphere 7", generations: vSphere7, want: "skipped NoTopology"},
		{name: "missing, though another namespace has one", want: "blocker ClassMissing", edit: remove(own), says: []string{"team-a/builtin-generic-v3.3.0"}},
		{
			name: "variables not reconciled", generations: beta1, want: "blocker ClassNotReconciled", says: []string{"extension is down"},
			edit: condition(own, "1h", "VariablesReconciled", "False", "Failed", "extension is down"),
		},
		{name: "variables not ready, in both generations", generations: beta2, want: "blocker ClassNotReconciled", edit: all(
			condition(own, "1h", "VariablesReady", "False", "Failed", ""), otherGeneration(own, "1h", "VariablesReconciled", "False", "Failed"))},
		{name: "look-alike: another condition", want: "pass", edit: condition(own, "1h", "RefVersionsUpToDate", "False", "Outdated", "")},
		{name: "too old, with no rebase", want: "blocker ClassTooOld", edit: all(noRebase, fromArgo), says: []string{"up to v1.32", "skip-auto-cc-rebase-", "Argo CD"}},
		{
			name: "the annotation is on the Cluster of a TanzuKubernetesCluster", release: "v1.31.7", options: asTKC, want: "blocker ClassTooOld", edit: noRebase,
			says: []string{"annotate clusters.cluster.x-k8s.io shop"},
		},
		{
			name: "the annotation is on the TanzuKubernetesCluster", release: "v1.31.7", options: asTKC, want: "blocker ClassTooOld",
			edit: annotate("TanzuKubernetesCluster/shop", api.SkipRebaseAnnotation, ""), says: []string{"annotate tanzukubernetesclusters"},
		},
		{name: "look-alike: no rebase, for a patch", to: "v1.32.7", want: "pass", edit: noRebase},
		{name: "look-alike: no rebase, and no maximum", want: "pass", edit: all(noRebase, patch(own, `metadata: {labels: null}`))},
		{name: "a custom class", want: "warning CustomClassTooOld", edit: custom},
	})
}
