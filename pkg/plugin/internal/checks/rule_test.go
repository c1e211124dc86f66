package checks

import (
	"fmt"
	"strings"
	"testing"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/rules"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/vendordata"
)

func TestKnownIssues(t *testing.T) {
	const blocks, warns, passes, elsewhere = "blocker KnownIssue", "warning KnownIssue", "pass", "skipped NotApplicable"
	os := func(selector string) edit {
		return set(shop, "/spec/topology/workers/machineDeployments/0/metadata", fmt.Sprintf(`{annotations: {%s: %q}}`, api.OSImageAnnotation, selector))
	}
	volume := func(path string) edit { return variable("volumes", `[{name: v, mountPath: `+path+`, capacity: 10Gi}]`) }
	maxPods := func(n string) edit { return variable("kubernetes", `{kubeletConfiguration: {maxPods: `+n+`}}`) }
	nodeLabel := func(key string) edit { return variable("node", `{labels: {`+key+`: ""}}`) }
	proxy := func(url string) edit { return variable("osConfiguration", `{systemProxy: {https: "`+url+`"}}`) }
	topology := func(message string) edit {
		return condition(shop, "1h", "TopologyReconciled", "False", "ReconcileFailed", message)
	}
	etcdSize, fips := variable("kubernetes", `{etcdConfiguration: {maximumDBSizeGiB: 4}}`), variable("osConfiguration", `{fips: {enabled: true}}`)
	issues := map[string][]scene{
		"containerd-volume": {
			{vksVersion: "3.6.2", edit: os("os-name=ubuntu"), want: warns},
			{vksVersion: "3.6.2", edit: all(os("os-name=ubuntu"), volume("/data")), want: passes},
			{vksVersion: "3.6.3", edit: os("os-name=ubuntu"), want: elsewhere},
		},
		"csi-driver-missing": {{to: "1.35.6", want: warns, says: []string{"fixed in v1.35.8"}}, {to: "1.35.8", want: elsewhere}},
		"etcd-volume":        {{edit: all(etcdSize, volume("/var/lib/etcd/")), want: blocks}, {edit: volume("/var/lib/etcd"), want: passes}},
		"max-pods": {
			{vksVersion: "3.6.0", edit: maxPods("111"), want: blocks, says: []string{"fixed in VKS v3.6.1"}},
			{vksVersion: "3.6.0", edit: maxPods("110"), want: passes},
			{vksVersion: "3.6.1", edit: maxPods("111"), want: elsewhere},
			{vksVersion: "3.6", edit: maxPods("111"), want: warns},
			{edit: all(maxPods("111"), remove(service)), want: warns, says: []string{"version is not known"}},
			{edit: remove(service), want: "skipped NoServiceVersion"},
		},
		"node-label-refused": {
			{edit: nodeLabel("node-role.kubernetes.io/worker"), want: blocks},
			{edit: nodeLabel("node.kubernetes.io/pool"), want: passes},
			{edit: nodeLabel("notk8s.io/pool"), want: passes},
		},
		"proxy-percent": {{edit: proxy("http://me:p%40ss@proxy:3128"), want: blocks}, {edit: proxy("http://me:pass@proxy/%20"), want: passes}},
		"runtime-extension-certificate": {
			{vksVersion: "3.5.0", edit: topology("runtime-extension-webhook-service: x509: unknown authority"), want: blocks},
			{vksVersion: "3.5.0", edit: topology("another-service: x509: unknown authority"), want: passes},
		},
		"stale-ca-bundle": {{to: "1.33.6", want: warns, says: []string{"vks path"}}, {to: "1.33.13", want: elsewhere}},
		"ubuntu-fips": {
			{to: "1.33.1", edit: all(fips, os("os-name=ubuntu,os-version=24.04")), want: blocks},
			{to: "1.33.1", edit: all(fips, os("os-name=ubuntu,os-version=22.04")), want: passes},
		},
		"ubuntu-version": {{edit: os("os-name=ubuntu"), want: warns}, {edit: os("os-name=ubuntu, os-version=22.04"), want: passes}},
		"vault-injector-windows": {
			{vksVersion: "3.8.0", edit: all(os("os-name=windows"), addon("vault-injector", "False")), want: warns},
			{vksVersion: "3.8.0", edit: all(os("os-name=windows"), addon("vault-injector", "True")), want: passes},
		},
	}
	if err := rules.Compile(vendordata.Builtin().Rules); err != nil {
		t.Fatal(err)
	}
	for _, rule := range vendordata.Builtin().Rules {
		id := rule.ID.Text
		scenes := issues[strings.TrimPrefix(id, rules.VendorPrefix)]
		if len(scenes) < 2 || rule.Source == "" {
			t.Errorf("%s lacks a scene that trips it, a near miss, or its source", id)
		}
		for i := range scenes {
			scenes[i].name, scenes[i].generations = fmt.Sprint(i), beta2
		}
		t.Run(id, func(t *testing.T) { verify(t, id, scenes) })
	}
}

func TestSiteRules(t *testing.T) {
	noService := func(snap *snapshot.Snapshot) { forbidden(api.PackageInstalls)(snap) }
	digits := "[0,1,2,3,4,5,6,7,8,9]"
	for _, tc := range []struct {
		rule, want string
		edit       edit
		reading    reading
	}{
		{rule: `require: cluster.controlPlane.replicas >= 3`, want: "blocker RuleBroken"},
		{rule: `require: "cluster.namespace == 'team-a' && cluster.class.startsWith('builtin') && cluster.version.below('1.32.4')"`, want: "pass"},
		{rule: `require: "cluster.pools.all(p, p.os == 'photon' && p.volumes[0].capacityGiB == 50 && p.storageClass == 'gold')"`, want: "pass"},
		{rule: `require: "cluster.pools[0].replicas == 2"`, edit: set(shop, "/spec/topology/workers/machineDeployments/0/replicas", "null"), want: "pass"},
		{rule: `require: "target.version.atLeast('1.33.2') && service.version.atLeast('3.3')"`, want: "pass"},
		{rule: `when: "'env' in cluster.labels", require: "false"`, want: "skipped NotApplicable"},
		{rule: `require: "cluster.labels['env'] == 'prod'"`, want: "unknown RuleFailed"},
		{rule: `require: "` + strings.Repeat(digits+".all(x, ", 6) + "true" + strings.Repeat(")", 6) + `"`, want: "unknown RuleFailed"},
		{rule: `require: "service.version != ''"`, reading: noService, want: "unknown Forbidden"},
		{rule: `require: "cluster.name == 'shop' || service.version != ''"`, reading: noService, want: "pass"},
		{rule: `require: "target.version != ''"`, reading: forbidden(api.TanzuReleases), want: "unknown Forbidden"},
		{rule: `require: "target.version != ''"`, edit: remove("*Release/v1.3[23]*"), want: "skipped NoTarget"},
	} {
		site, err := rules.Parse([]byte(`rules: [{id: site/x, severity: blocker, message: No., `+tc.rule+`}]`), "x.yaml", nil)
		if err != nil {
			t.Fatal(err)
		}
		sc := scene{edit: tc.edit}
		snap := sc.snapshot(madeup.V1beta2)
		if tc.reading != nil {
			tc.reading(snap)
		}
		if results := sc.preflight(Set{checkOf(&site[0])}, snap).Results; summarize(results) != tc.want {
			t.Errorf("%s: got %q, want %q\n%s", tc.rule, summarize(results), tc.want, texts(results))
		}
	}
}
