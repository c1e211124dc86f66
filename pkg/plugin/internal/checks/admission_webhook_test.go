package checks

import (
	"testing"

	"kubectl-vks/internal/madeup"
)

func TestAdmissionWebhook(t *testing.T) {
	const config = "ValidatingWebhookConfiguration/policy"
	hook := func(group, resource, more string) edit {
		return addInside(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: policy}
webhooks:
- {name: check.example.com, clientConfig: {service: {namespace: policy, name: hook}},
   rules: [{apiGroups: [%q], apiVersions: ["*"], resources: [%q], operations: [CREATE]}], %s}`, group, resource, more)
	}
	pods := func(more string) edit { return hook("", "pods", more) }
	change := func(path, value string) edit {
		return func(_ *madeup.Supervisor, c *madeup.Cluster) {
			c.Inside.Edit(config, `[{op: add, path: /webhooks/0/%s, value: %s}]`, path, value)
		}
	}
	endpoint := func(namespace, conditions string) edit {
		return addInside(`{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: policy}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: hook-1, namespace: %s, labels: {kubernetes.io/service-name: hook}}, endpoints: [{conditions: {%s}}]}`, namespace, conditions)
	}
	const down, up = "blocker WebhookDown", "warning WebhookFailsClosed"
	verify(t, "admission-webhook", []scene{
		{name: "healthy", generations: every, want: "pass"},
		{name: "no Service", generations: every, want: down, edit: pods(""), says: []string{"policy/hook", "pods in kube-system", "edit validatingwebhookconfigurations", "--context shop"}},
		{name: "no ready endpoint", want: down, edit: all(pods(""), endpoint("policy", "ready: false"))},
		{name: "another namespace's endpoint", want: down, edit: all(pods(""), endpoint("other", "ready: true"))},
		{name: "down in a rollout", want: down + " transient", edit: all(pods(""), machine("np-3", "v1.32.3", "2m"))},
		{name: "ready", want: up, edit: all(pods(""), endpoint("policy", "ready: true"))},
		{name: "readiness not stated", want: up, edit: all(pods(""), endpoint("policy", ""))},
		{name: "an external name", want: up, edit: all(pods(""), addInside(`{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: policy}, spec: {type: ExternalName}}`))},
		{name: "match conditions", want: up, edit: pods(`matchConditions: [{name: some, expression: "false"}]`), says: []string{"matchConditions"}},
		{name: "nodes", want: down, edit: hook("", "nodes", `namespaceSelector: {matchLabels: {a: b}}`), says: []string{"covers nodes"}},
		{name: "Carvel", want: down, edit: hook("kappctrl.k14s.io", "apps", ""), says: []string{"packages in"}},
		{name: "everything", want: down, edit: hook("*", "*", ""), says: []string{"nodes, and packages and pods in"}},
		{name: "a system pod opts in", want: down, edit: pods(`objectSelector: {matchLabels: {k8s-app: kube-dns}}`), omits: []string{"tkg-system"}},
		{name: "a third party in kube-system", want: down, edit: all(pods(""), change("clientConfig/service/namespace", "kube-system"))},
		{name: "from Flux", want: down, says: []string{"Flux manages", "change it in git"}, edit: all(
			pods(""), patchInside(config, `metadata: {labels: {helm.toolkit.fluxcd.io/name: policy}}`))},
		{name: "look-alike: fails open", generations: every, want: "pass", edit: pods("failurePolicy: Ignore")},
		{name: "look-alike: outside the cluster", want: "pass", edit: all(pods(""), change("clientConfig", `{url: "https://hook.example.com"}`))},
		{name: "look-alike: the vendor's", want: "pass", edit: all(pods(""), change("clientConfig/service/namespace", "vmware-system-csi"))},
		{name: "look-alike: Antrea's", want: "pass", edit: all(pods(""), change("clientConfig/service/namespace", "kube-system"), change("name", "validator.antrea.io"))},
		{name: "look-alike: namespaces opt in", want: "pass", edit: pods(`namespaceSelector: {matchLabels: {mesh: "on"}}`)},
		{name: "look-alike: pods opt in", want: "pass", edit: pods(`objectSelector: {matchLabels: {mesh: "on"}}`)},
		{name: "look-alike: other kinds", want: "pass", edit: hook("cert-manager.io", "*", "")},
		{name: "look-alike: a subresource", want: "pass", edit: hook("", "pods/exec", "")},
		{name: "look-alike: another scope", want: "pass", edit: all(pods(""), change("rules/0/scope", "Cluster"))},
		{name: "no way in", want: "unknown NotInFiles", edit: noWayIn},
	})
}
