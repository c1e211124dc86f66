package integration

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

func TestChecksAdmissionAsksTheRealServer(t *testing.T) {
	t.Parallel()
	s := madeup.New(madeup.V1beta2, time.Now())
	for _, name := range []string{"open", "frozen", "rebased", "unanswered"} {
		s.AddCluster("team-a", name, "v1.32.3")
	}
	s.AddCluster("team-a", "open-tkc", "v1.31.7", madeup.AsTKC)
	s.AddCluster("team-a", "frozen-tkc", "v1.31.7", madeup.AsTKC)
	server := loadSupervisor(t, s)

	// These stand in for the vendor's admission. The refusals show what was sent.
	for name, policy := range map[string][3]string{
		"frozen":     {"cluster.x-k8s.io", "clusters", "object.spec.topology.version"},
		"frozen-tkc": {"run.tanzu.vmware.com", "tanzukubernetesclusters", "object.spec.topology.controlPlane.tkr.reference.name"},
	} {
		server.LoadYAML(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [%s], apiVersions: ["*"], resources: [%s], resourceNames: [%[1]s], operations: [UPDATE]}]}
  validations: [{expression: "false", messageExpression: "'no move to ' + %[4]s"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, name, policy[0], policy[1], policy[2]))
	}
	port, ca := serveWebhook(t, `[{"op": "replace", "path": "/spec/topology/classRef/name", "value": "builtin-generic-v3.4.0"}]`)
	for name, clientConfig := range map[string]string{
		"rebased":    fmt.Sprintf(`{url: "https://127.0.0.1:%d", caBundle: %s}`, port, ca),
		"unanswered": deadService,
	} {
		server.LoadYAML(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %s}
webhooks:
- {name: %[1]s.example.com, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 30, clientConfig: %s,
   objectSelector: {matchLabels: {cluster.x-k8s.io/cluster-name: %[1]s}},
   rules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], resources: [clusters], operations: [UPDATE]}]}`, name, clientConfig))
	}
	stored := func() any {
		return slices.Concat(server.List(t, "cluster.x-k8s.io/v1beta2", "Cluster", ""), server.List(t, "run.tanzu.vmware.com/v1alpha3", "TanzuKubernetesCluster", ""))
	}
	before := stored()

	args := []string{"--check", "admission", "--server-check"}
	editor := server.AddUser(t, testbed.Read(""), testbed.Edit("team-a"))
	kubeconfig := testbed.Kubeconfig(t, editor.Context("sv", "team-a"))
	var r preflightReport
	testbed.Eventually(t, "the policies and webhooks to be in force", func() error {
		r = decode[preflightReport](t, testbed.Run(t, kubeconfig, append([]string{"preflight", "-o", "json"}, args...)...).Stdout)
		want := []string{"frozen admission Refused", "frozen-tkc admission Refused", "open admission OK", "open-tkc admission OK", "rebased admission ClassRebase", "unanswered admission Refused"}
		got := slices.Sorted(slices.Values(slices.Concat(r.with("blocker"), r.with("warning"), r.with("pass"), r.with("unknown"))))
		if !slices.Equal(got, want) {
			return fmt.Errorf("got %q", got)
		}
		return nil
	})
	mustContain(t, r.of(t, "admission", "frozen").Message, "no move to v1.33.13+vmware.1-fips")
	mustContain(t, r.of(t, "admission", "frozen-tkc").Message, "no move to v1.32.7---vmware.3-fips-vkr.1")
	mustContain(t, r.of(t, "admission", "unanswered").Message, "failed calling webhook")
	mustContain(t, r.of(t, "admission", "rebased").Message, "from class builtin-generic-v3.3.0 to builtin-generic-v3.4.0")
	mustContain(t, runFindingCommand(t, kubeconfig, r.of(t, "admission", "rebased")), "name: builtin-generic-v3.4.0")

	viewer := server.AddUser(t, testbed.Read(""))
	asViewer := testbed.Kubeconfig(t, viewer.Context("sv", "team-a"))
	preflight(t, asViewer, 0, "open", "--no-workload")
	if sent := viewer.Requests(t).Matching(testbed.DryRuns); len(sent) > 0 {
		t.Errorf("without --server-check it sent %v", sent)
	}
	for _, result := range preflight(t, asViewer, 4, args...).Results {
		if result.Check == "admission" && (result.Status != "unknown" || result.Reason != "Forbidden") {
			t.Errorf("with no right to patch: %+v", result)
		}
	}

	if writes := editor.Requests(t).Matching(testbed.Writes); len(writes) > 0 {
		t.Errorf("it wrote: %v", writes)
	}
	if diff := cmp.Diff(before, stored()); diff != "" {
		t.Errorf("the clusters changed:\n%s", diff)
	}
}
