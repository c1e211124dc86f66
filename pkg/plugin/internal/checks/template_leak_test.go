package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestTemplateLeak(t *testing.T) {
	// The cluster has two pools, and starts with a template for each.
	more := func(count int) edit { return func(_ *madeup.Supervisor, c *madeup.Cluster) { c.AddTemplates(count) } }
	const templates, piling = "*MachineTemplate/shop-*", "warning TemplatesPilingUp"
	unowned := patch(templates, `metadata: {ownerReferences: null}`)
	verify(t, "template-leak", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "look-alike: 19 spare", generations: every, want: "pass", edit: more(19)},
		{name: "20 spare", generations: every, want: piling, edit: more(20), says: []string{"has 22 ", "2 pools"}},
		{name: "with a skew of one minor", want: piling, edit: all(more(20), upgrade("v1.33.1"))},
		{name: "with a skew of two", release: "v1.31.7", want: "blocker TemplatesLeaking", edit: all(more(20), upgrade("v1.33.1")), says: []string{"VSphereMachineTemplates"}},
		{name: "with a skew of two on vSphere 7", generations: vSphere7, release: "v1.21.6", want: "blocker TemplatesLeaking", edit: all(more(20), desire("v1.23.8")), says: []string{"WCPMachineTemplates"}},
		{name: "tied by name", generations: every, want: piling, edit: all(more(20), unowned)},
		{name: "look-alike: labelled for another cluster", want: "pass", edit: all(more(20), unowned, label(templates, "cluster.x-k8s.io/cluster-name", "other"))},
		{name: "look-alike: a class's", want: "pass", edit: all(more(20), patch(templates, `metadata: {ownerReferences: [{kind: ClusterClass, name: shop}]}`))},
		{name: "look-alike: a longer name's", want: "pass", edit: all(func(s *madeup.Supervisor, _ *madeup.Cluster) {
			s.AddCluster("team-a", "shop-eu", "v1.32.3").AddTemplates(30)
		}, unowned)},
	})
}
