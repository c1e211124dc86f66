package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

func (a *fixServer) specificTests() map[string]func(*testing.T) {
	return map[string]func(*testing.T){
		"rule with a hand-added entry": a.handAddedEntry, "secrets": a.secretsStayHidden,
		"rule grows and goes": a.ruleGrowsAndGoes, "foreign rule": a.foreignRule, "unseen agents": a.unseenAgents, "drain goes on": a.drainGoesOn,
		"vendor's command lines": a.vendorLines, "backups": a.backups, "one of many fails": a.oneOfManyFails,
		"plan changes": a.planChanges, "hand-over undone": a.handOverUndone, "seed": a.seed, "holder changes": a.holderChanges,
	}
}

func (a *fixServer) ruleGrowsAndGoes(t *testing.T) {
	c := a.drainRule(t)
	c.addCluster(t, "docs", func(*madeup.Cluster) {})
	mustContain(t, testbed.Run(t, c.kubeconfig, "drainrule", "pinniped", "--yes").Expect(t, 1).Stderr, "say which clusters")
	mustContain(t, c.run(t, "--yes", "--pod-namespace", "Not/One").Expect(t, 1).Stderr, "not a namespace's name")
	runFix(t, c.kubeconfig, 0, "drainrule", "pinniped", "--all", "--pod-namespace", "auth")
	c.run(t, "--yes", "--pod-namespace", "login").Expect(t, 0)
	all := []string{"auth", "pinniped-concierge", "vmware-system-tmc", "login"}
	expectEqual(t, "the namespaces", coveredNamespaces(t, a.Get(t, c.object)), all)

	// Git must get the rules that are in place too, or it would prune them.
	printed := testbed.ParseYAML(t, testbed.Run(t, c.kubeconfig, "drainrule", "pinniped", "--all", "-o", "manifest").Expect(t, 0).Stdout)
	expectEqual(t, "manifests", len(printed), 2)
	for _, rule := range printed {
		expectEqual(t, "the manifest", rule.Object["spec"], a.Get(t, rule).Object["spec"])
	}

	removed := runFix(t, c.kubeconfig, 0, append(c.args, "--remove")...).only(t, "changed")
	expectEqual(t, "rules", len(a.List(t, c.object.GetAPIVersion(), "MachineDrainRule", c.namespace)), 1)
	runInShell(t, c.kubeconfig, removed.Undo+" --yes").Expect(t, 0)
	expectEqual(t, "namespaces after the undo", len(coveredNamespaces(t, a.Get(t, c.object))), len(all))
}

func (c *fixCase) addRule(t *testing.T, name, spec string) {
	c.LoadYAML(t, fmt.Sprintf("{apiVersion: %s, kind: MachineDrainRule, metadata: {namespace: %s, name: %s}, spec: %s}", c.rule("").GetAPIVersion(), c.namespace, name, spec))
}

func (a *fixServer) handAddedEntry(t *testing.T) {
	c := a.drainRule(t)
	c.run(t, "--yes").Expect(t, 0)
	ours := a.Get(t, c.object).Object["spec"].(map[string]any)["pods"]

	// The undo of a patch takes back that patch alone.
	grown := runFix(t, c.kubeconfig, 0, append(c.args, "--pod-namespace", "login")...).only(t, "changed")
	runInShell(t, c.kubeconfig, grown.Undo+" --yes").Expect(t, 0)
	expectEqual(t, "the entries after the undo", a.Get(t, c.object).Object["spec"].(map[string]any)["pods"], ours)

	a.Patch(t, c.object, `metadata: {labels: null}`)
	mustContain(t, c.run(t, "--yes", "--remove").Expect(t, 1).Stderr, "lacks the label")
	byHand := a.Get(t, c.object)
	entry := map[string]any{"selector": map[string]any{"matchLabels": map[string]any{"app": "storage"}}}
	must(t, unstructured.SetNestedSlice(byHand.Object, append(ours.([]any), entry), "spec", "pods"))
	must(t, a.Client.Update(t.Context(), byHand))
	mustContain(t, c.run(t, "--yes", "--remove").Expect(t, 1).Stderr, "someone else wrote entry 3", "storage")
	c.run(t, "--yes", "--remove", "--pod-namespace", "pinniped-concierge,vmware-system-tmc").Expect(t, 0)
	expectEqual(t, "what is left", a.Get(t, c.object).Object["spec"].(map[string]any)["pods"], any([]any{entry}))
}

func (a *fixServer) secretsStayHidden(t *testing.T) {
	c := a.newCase(t)
	c.addCluster(t, "shop", func(m *madeup.Cluster) {
		removeOwner(m)
		m.Supervisor.Patch(m.Ref("KubeadmControlPlane", "-cp"),
			`spec: {kubeadmConfigSpec: {mounts: [[//nas/share, /mnt, cifs, "username=bob,password=%s"]]}}`, planted)
	})
	report := filepath.Join(t.TempDir(), "report.json")
	must(t, os.WriteFile(report, nil, 0o644))
	got := testbed.Run(t, c.kubeconfig, "managedfields", "clean", "shop", "--allow-rollout", "--dry-run", "--report", report).Expect(t, 0)
	shown := got.String() + readFile(t, report)
	mustContain(t, shown, "//nas/share")
	expectEqual(t, "the password is shown", strings.Contains(shown, planted), false)
	info, err := os.Stat(report)
	must(t, err)
	expectEqual(t, "the report's mode", info.Mode(), 0o600)
}

func (a *fixServer) foreignRule(t *testing.T) {
	c := a.drainRule(t)
	// Someone takes the name while the operator is thinking.
	_, answer := c.ask(t)
	c.addRule(t, c.object.GetName(), "{drain: {behavior: Drain}}")
	for _, result := range []testbed.Result{answer("y\n"), c.run(t, "--yes", "--remove")} {
		mustContain(t, result.Expect(t, 1).Stderr, "is not the rule that this command writes")
	}
	a.Delete(t, c.object)

	c.addRule(t, "by-hand", "{drain: {behavior: Skip}, pods: [{selector: {matchLabels: {kube-cert-agent.pinniped.dev: v3}}}]}")
	mustContain(t, runFix(t, c.kubeconfig, 0, c.args...).only(t, "unchanged").Message, "skipped already")
	runFix(t, c.kubeconfig, 0, append(c.args, "--remove")...).only(t, "unchanged")
	expectEqual(t, "writes", c.written(), 0)
}

// Without the workload cluster, what may be hidden is unknown and not done.
func (a *fixServer) unseenAgents(t *testing.T) {
	c := a.newCase(t)
	c.addCluster(t, "crowded", func(m *madeup.Cluster) {
		m.Drain("cp-1", "20m", "* Pods auth/x-kube-cert-agent-1, web/a, web/b, ... (2 more): deletionTimestamp set, but still not removed from the Node")
	})
	mustContain(t, runFix(t, c.kubeconfig, 4, "drainrule", "pinniped", "crowded").only(t, "changed").Unknown, "does not name every pod")
	expectEqual(t, "the namespaces", coveredNamespaces(t, a.Get(t, c.rule("crowded"))), []string{"auth", "pinniped-concierge", "vmware-system-tmc"})

	c = a.drainRule(t)
	const byLabel = "{drain: {behavior: Drain}, pods: [{namespaceSelector: {matchLabels: {tier: gold}}}]}"
	c.addRule(t, "x-after-ours", byLabel)
	c.run(t, "--yes").Expect(t, 0)
	c.addRule(t, "before-ours", byLabel)
	mustContain(t, c.run(t).Expect(t, 4).Stdout, "before-ours selects by Namespace labels", "Incomplete:")
}

func (a *fixServer) drainGoesOn(t *testing.T) {
	c := a.drainRule(t)
	result := runFix(t, c.kubeconfig, 3, append(c.args, "--wait", "--timeout", "1s")...).only(t, "changed")
	mustContain(t, result.Remains, "shop-cp-1 has not ended")
	mustContain(t, result.Command, "preflight shop")
}

func (a *fixServer) vendorLines(t *testing.T) {
	c := a.clean(t)
	c.kubeconfig = testbed.Kubeconfig(t, c.proxy.Context("sv", "elsewhere"))
	c.args = []string{"managedfields", "clean", "--namespace", c.namespace, "--cluster", "shop"}
	mustContain(t, c.run(t, "--dry-run").Expect(t, 0).Stdout, "cloud-provider, diskSetup and mounts are co-owned")
	mustContain(t, c.run(t, "--dry-run", "--verbose").Expect(t, 0).Stdout, "now: capi-topology/Apply", "then: capi-topology/Apply")
	dir := t.TempDir()
	testbed.Command{Kubeconfig: c.kubeconfig, Dir: dir}.Run(t, append(c.args, "--dry-run", "--report", "report.json")...).Expect(t, 0)
	text, err := os.ReadFile(filepath.Join(dir, "report.json"))
	must(t, err)
	decode[fixReport](t, string(text)).only(t, "pending")
	mustContain(t, c.run(t, "--yes", "--report", dir).Expect(t, 1).Stderr, "--report")
	c.expectUntouched(t, 0)

	_, answer := c.ask(t)
	answer("yes\n").Expect(t, 0)
	expectEqual(t, "fixed", c.fixed(t), true)
}

func (a *fixServer) backups(t *testing.T) {
	c := a.clean(t)
	home := t.TempDir()
	file := filepath.Join(home, "file")
	must(t, os.WriteFile(file, []byte("{}"), 0o600))
	mustContain(t, c.run(t, "--yes", "--backup-dir", file+"/backups").Expect(t, 1).Stderr, "saving the backup", "Nothing was written")
	c.expectUntouched(t, 0)

	c.proxy.Before(isWrite, func(testbed.Request) {
		expectEqual(t, "backups at the time of the write", len(backupFiles(t, home)), 1)
	})
	result := testbed.Command{Kubeconfig: c.kubeconfig, Home: home}.Run(t, append(c.args, "--yes")...).Expect(t, 0)
	c.proxy.Reset()
	backup := backupFiles(t, home)[0]
	mustContain(t, result.Stdout, "managedfields restore "+backup)
	info, err := os.Stat(backup)
	must(t, err)
	expectEqual(t, "the mode", info.Mode(), 0o600)

	restore := func(path string) string {
		return testbed.Run(t, c.kubeconfig, "managedfields", "restore", path, "--yes").Expect(t, 1).Stderr
	}
	mustContain(t, restore(file), "not a ManagedFieldsBackup")
	successor := a.Get(t, c.object)
	a.Delete(t, c.object)
	mustContain(t, restore(backup), "not found")
	a.Load(t, successor)
	mustContain(t, restore(backup), "the backup is of another object")
	expectEqual(t, "writes", c.written(), 1)
}

func (a *fixServer) oneOfManyFails(t *testing.T) {
	c := a.clean(t)
	c.addCluster(t, "billing", addCoOwner)
	c.addCluster(t, "docs", func(*madeup.Cluster) {})
	c.addCluster(t, "edited", func(m *madeup.Cluster) { m.ShareFields("kubectl-edit", a.generation) })
	statuses := func(r fixReport) (text string) {
		for _, result := range r.Results {
			text += result.Cluster + " " + result.Status + ", "
		}
		return text + r.Verdict
	}
	c.proxy.Always(testbed.All(isWrite, testbed.Path("billing-cp")), testbed.Status(http.StatusForbidden))
	expectEqual(t, "the first run", statuses(runFix(t, c.kubeconfig, 1, "managedfields", "clean", "--all")), "billing failed, docs unchanged, edited unchanged, shop changed, failed")
	expectEqual(t, "fixed", c.fixed(t), true)
	c.proxy.Reset()
	expectEqual(t, "the second run", statuses(runFix(t, c.kubeconfig, 3, "managedfields", "clean", "--all")), "billing changed, docs unchanged, edited unchanged, shop unchanged, blocked")
	testbed.Run(t, c.kubeconfig, "managedfields", "clean", "--all", "--dry-run").Expect(t, 0)
	mustContain(t, testbed.Run(t, c.kubeconfig, "managedfields", "clean", "shop", "shoq", "--yes").Expect(t, 1).Stderr, `no cluster "shoq"`)
}

// allNamespaces is for a login that can see two of them.
func (a *fixServer) allNamespaces(t *testing.T) {
	first, second := a.clean(t), a.clean(t)
	user := a.AddUser(t, testbed.Edit(first.namespace), testbed.Edit(second.namespace))
	kubeconfig := testbed.Kubeconfig(t, user.Context(first.namespace, first.namespace), user.Context(second.namespace, second.namespace))
	mustContain(t, testbed.Run(t, kubeconfig, "managedfields", "clean", "-A", "--yes").Expect(t, 0).Stdout, "Partial:", "2 objects changed")
	expectEqual(t, "fixed", first.fixed(t) && second.fixed(t), true)
}

func (a *fixServer) planChanges(t *testing.T) {
	c := a.clean(t)
	_, answer := c.ask(t)
	live := a.Get(t, c.object)
	live.SetManagedFields(live.GetManagedFields()[1:]) // the topology controller's goes
	must(t, a.Client.Update(t.Context(), live))
	a.Patch(t, testbed.Object("cluster.x-k8s.io/"+string(a.generation), "Cluster", c.namespace, "shop"), `spec: {paused: false}`)
	mustContain(t, answer("y\n").Expect(t, 1).Stderr, "it changed after the plan was shown")
	expectEqual(t, "writes", c.written(), 0)
}

func removeOwner(m *madeup.Cluster) {
	m.Supervisor.Edit(m.Ref("KubeadmControlPlane", "-cp"), `[{op: remove, path: /metadata/managedFields/0}]`)
}

func (a *fixServer) handOverUndone(t *testing.T) {
	c := a.newCase(t)
	c.addCluster(t, "shop", func(m *madeup.Cluster) {
		removeOwner(m)
		m.Supervisor.Patch(m.Ref("Cluster", ""), `spec: {paused: true}`)
	})
	cleaned := runFix(t, c.kubeconfig, 0, "managedfields", "clean", "shop", "--allow-rollout").only(t, "changed")
	restored := runFix(t, c.kubeconfig, 0, "managedfields", "restore", cleaned.Backup).only(t, "changed")
	claims := strings.Join(describeClaims(a.Get(t, c.controlPlane("shop")).GetManagedFields()), "")
	mustContain(t, claims, `{"f:metadata":{"f:name":{}}}`)
	expectEqual(t, "the spec is claimed", strings.Contains(claims, "f:spec"), false)
	redone := runFix(t, c.kubeconfig, 0, "managedfields", "restore", restored.Backup).only(t, "changed")
	expectEqual(t, "warnings of a rollout", []bool{cleaned.Rollout, restored.Rollout, redone.Rollout}, []bool{true, false, true})
}

// With no controller to take up the seed, the blocker stays.
func (a *fixServer) seed(t *testing.T) {
	c := a.newCase(t)
	c.addCluster(t, "shop", removeOwner)
	mustContain(t, runFix(t, c.kubeconfig, 3, "managedfields", "clean", "shop").only(t, "changed").Steps[0], "owns only metadata.name")
	runFix(t, c.kubeconfig, 3, "managedfields", "clean", "shop").only(t, "unchanged")
}

func (a *fixServer) holderChanges(t *testing.T) {
	// during changes the holder while it is down.
	during := func(patch string, replicas int64) {
		c := a.release(t)
		c.proxy.Always(func(r testbed.Request) bool {
			return c.written() == 1 && testbed.Path("capi-kubeadm-bootstrap-controller-manager")(r)
		}, testbed.Hang)
		p := testbed.Start(t, c.kubeconfig, "hostport", "release", "--yes")
		testbed.Eventually(t, "the holder to go down", func() error {
			if n, _, _ := unstructured.NestedInt64(a.Get(t, c.object).Object, "spec", "replicas"); n != 0 {
				return fmt.Errorf("it has %d replicas", n)
			}
			return nil
		})
		a.Patch(t, c.object, patch)
		p.Signal(t, syscall.SIGINT)
		p.Wait(t).Expect(t, 1)
		expectRestored(t, a.Server, c.object, replicas)
	}
	during(`spec: {replicas: 2}`, 2)
	during(`metadata: {annotations: null}`, 1)

	// The stall ends while the operator is thinking.
	c := a.release(t)
	_, answer := c.ask(t)
	namespace := "svc-tkg-domain-c8-" + c.namespace
	a.PatchStatus(t, &a.List(t, "apps/v1", "Deployment", namespace)[0], `status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2}`)
	a.Patch(t, testbed.Object("v1", "Pod", namespace, "capi-kubeadm-bootstrap-controller-manager-6b8f-new"), `metadata: {labels: {case: none}}`)
	answer("y\n").Expect(t, 0)
	expectEqual(t, "writes", c.written(), 0)

	// A run that was to stand by must not end as if it had.
	a.Patch(t, c.object, `{metadata: {annotations: {`+restoreAnnotation+`: "3"}}, spec: {replicas: 0}}`)
	mustContain(t, runFix(t, c.kubeconfig, 3, "hostport", "release", "--wait").only(t, "changed").Remains, "has not waited for a stall")
	expectRestored(t, a.Server, c.object, 3)
	a.Patch(t, c.object, `{metadata: {annotations: {`+restoreAnnotation+`: many}}, spec: {replicas: 0}}`)
	mustContain(t, c.run(t, "--yes").Expect(t, 1).Stderr, "is not a replica count")
}

func TestDrainRuleNotServed(t *testing.T) {
	t.Parallel()
	s := madeup.New(madeup.V1beta1, time.Now())
	s.AddCluster("team-a", "shop", "v1.32.3")
	server := loadSupervisor(t, s, testbed.Without("MachineDrainRule"))
	result := testbed.Run(t, testbed.Kubeconfig(t, server.Admin.Context("sv", "team-a")), "drainrule", "pinniped", "shop", "--yes").Expect(t, 1)
	mustContain(t, result.Stderr, "does not serve MachineDrainRule")
	expectEqual(t, "writes", len(server.Admin.Requests(t).Matching(testbed.Writes)), 0)
}
