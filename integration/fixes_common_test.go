package integration

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// TestFixes runs the fixes on made-up objects: first what all of them promise, then what each does.
func TestFixes(t *testing.T) {
	t.Parallel()
	for _, generation := range []madeup.Generation{madeup.V1beta1, madeup.V1beta2} {
		t.Run(string(generation), func(t *testing.T) {
			t.Parallel()
			a := startFixServer(t, generation)
			tests := map[string]func(*testing.T){}
			for name, kind := range fixKinds {
				tests[name] = func(t *testing.T) {
					c := kind(a, t)
					t.Run("without consent", c.withoutConsent)
					t.Run("refused", c.refused)
					t.Run("applied", c.applied)
					t.Run("manifest", c.manifest)
					t.Run("busy object", c.busy)
				}
			}
			runConcurrently(t, tests)
			runConcurrently(t, a.specificTests())
			t.Run("all namespaces", a.allNamespaces)
		})
	}
}

// ask starts the command on a terminal, and returns once it waits for an answer.
func (c *fixCase) ask(t *testing.T) (p *testbed.Process, answer func(string) testbed.Result) {
	t.Helper()
	keyboard, terminal, err := pty.Open()
	must(t, err)
	t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	p = testbed.Command{Kubeconfig: c.kubeconfig, Stdin: terminal}.Start(t, c.args...)
	p.WaitForOutput(t, "Apply 1 change to "+c.proxy.URL+"? [y/N]")
	return p, func(text string) testbed.Result {
		_, err := keyboard.WriteString(text)
		must(t, err)
		return p.Wait(t)
	}
}

func (c *fixCase) withoutConsent(t *testing.T) {
	defer c.expectUntouched(t, c.written())
	sent := func() int {
		return len(c.proxy.Requests()) - len(c.proxy.Requests().Matching(testbed.Reads))
	}
	c.proxy.Reset()
	text := c.run(t, "--dry-run", "--yes").Expect(t, 0).Stdout
	mustContain(t, text, "Plan for Supervisor "+c.proxy.URL, c.object.GetName(), "Nothing was written")
	r := decode[fixReport](t, c.run(t, "--dry-run=client", "-o", "json").Expect(t, 0).Stdout)
	r.only(t, "pending")
	expectEqual(t, "the report", fmt.Sprintln(r.APIVersion, r.Kind, r.DryRun, r.Pending, r.Changed), "kubectl-vks/v1 FixReport client true false\n")
	expectEqual(t, "requests of a client dry run that are not reads", sent(), 0)

	var fromYAML fixReport
	must(t, yaml.Unmarshal([]byte(c.run(t, "--dry-run=server", "--yes", "-o", "yaml").Expect(t, 0).Stdout), &fromYAML))
	expectEqual(t, "the results as YAML", fromYAML.Results, r.Results)
	expectEqual(t, "requests of a server dry run that are not reads", sent(), 1)

	mustContain(t, c.run(t, "--dry-run=maybe", "--yes").Expect(t, 1).Stderr, "--dry-run=client or")
	mustContain(t, c.run(t, "-o", "xml", "--yes").Expect(t, 1).Stderr, "unknown format")
	piped := testbed.Command{Kubeconfig: c.kubeconfig, Stdin: strings.NewReader("y\n")}.Run(t, c.args...)
	mustContain(t, piped.Expect(t, 1).Stderr, "no terminal", "--yes")
	for _, text := range []string{"n\n", "\n", "\x04"} {
		_, answer := c.ask(t)
		mustContain(t, answer(text).Expect(t, 1).Stderr, "declined, so nothing was changed")
	}
	p, _ := c.ask(t)
	p.Signal(t, syscall.SIGINT)
	mustContain(t, p.Wait(t).Expect(t, 1).Stderr, "interrupted")
}

const denyPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: ["*"]}]
  validations: [{expression: "!request.userInfo.username.startsWith('system:serviceaccount')", message: made-up refusal}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// deny has admission refuse the writes of all but administrators, and returns a user who may otherwise edit.
func (c *fixCase) deny(t *testing.T, namespace string) *testbed.User {
	c.LoadYAML(t, fmt.Sprintf(denyPolicy, namespace))
	user := c.AddUser(t, testbed.Edit(""))
	probe, err := client.New(user.Config, client.Options{})
	must(t, err)
	testbed.Eventually(t, "the policy to be in force", func() error {
		if err := probe.Create(t.Context(), testbed.Object("v1", "ConfigMap", namespace, "probe"), client.DryRunAll); !strings.Contains(fmt.Sprint(err), "made-up refusal") {
			return fmt.Errorf("the answer is %w", err)
		}
		return nil
	})
	return user
}

func (c *fixCase) refused(t *testing.T) {
	defer c.expectUntouched(t, c.written())
	for cause, user := range map[string]*testbed.User{"is forbidden": c.AddUser(t, testbed.Read("")), "made-up refusal": c.deny(t, c.object.GetNamespace())} {
		proxy := testbed.StartProxy(t, user)
		filterLists(proxy, c.namespace)
		for _, flag := range []string{"--yes", "--dry-run=server"} {
			result := testbed.Run(t, testbed.Kubeconfig(t, proxy.Context("sv", c.namespace)), append(slices.Clone(c.args), flag)...).Expect(t, 1)
			mustContain(t, result.Stderr, cause, "nothing was changed")
			expectEqual(t, "names admin.conf", strings.Contains(result.Stderr, "admin.conf"), c.object.GetKind() != "MachineDrainRule")
		}
		expectEqual(t, "writes", len(proxy.Requests().Matching(isWrite)), 0)
	}

	// A refusal can also come after the dry run has passed.
	c.proxy.Once(isWrite, testbed.Status(http.StatusForbidden))
	home := t.TempDir()
	testbed.Command{Kubeconfig: c.kubeconfig, Home: home}.Run(t, append(slices.Clone(c.args), "--yes")...).Expect(t, 1)
	expectEqual(t, "backups", backupFiles(t, home), nil)
}

func (c *fixCase) applied(t *testing.T) {
	before := c.written()
	_, answer := c.ask(t)
	result := answer("y\n").Expect(t, 0)
	mustContain(t, result.Stdout, "Done: 1 object changed.")
	for line := range strings.Lines(result.Stdout) {
		if len(line) > 81 && !strings.Contains(line, "kubectl vks") {
			t.Errorf("this line does not fit 80 columns: %s", line)
		}
	}
	expectEqual(t, "fixed", c.fixed(t), true)

	// With nothing to write, it needs no consent.
	again := decode[fixReport](t, c.run(t, "-o", "json").Expect(t, 0).Stdout)
	again.only(t, "unchanged")
	expectEqual(t, "changed or pending", again.Changed || again.Pending, false)
	expectEqual(t, "writes", c.written()-before, c.writes)
	c.reset(t)
}

func (c *fixCase) manifest(t *testing.T) {
	script := func() string {
		before := c.written()
		text := c.run(t, "-o", "manifest", "--yes").Expect(t, 0).Stdout
		c.expectUntouched(t, before)
		if strings.HasPrefix(text, "---") {
			return "kubectl apply -f - <<'END'\n" + text + "END"
		}
		return text
	}
	text := script()
	if strings.Contains(text, "kubectl patch") {
		c.Patch(t, c.object, `metadata: {labels: {touched: "yes"}}`)
		mustContain(t, runInShell(t, c.kubeconfig, text).Expect(t, 1).Stderr, "has been modified")
		text = script()
	}
	runInShell(t, c.kubeconfig, text).Expect(t, 0)
	if _, undo, temporary := strings.Cut(text, "undo it with:\n#"); temporary {
		runInShell(t, c.kubeconfig, undo).Expect(t, 1) // it asks, like any fix
		runInShell(t, c.kubeconfig, strings.TrimSpace(undo)+" --yes").Expect(t, 0)
	}
	expectEqual(t, "fixed", c.fixed(t), true)
	c.reset(t)
}

// Someone else writes between the fix's last read and its write.
func (c *fixCase) busy(t *testing.T) {
	defer c.proxy.Reset()
	var serial int
	touch := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		serial++
		patch := client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"metadata": {"labels": {"touched": "%d"}}}`, serial))
		if err := client.IgnoreNotFound(c.Client.Patch(t.Context(), c.object.DeepCopy(), patch)); err != nil {
			t.Error(err)
		}
		server.ServeHTTP(w, r)
	}
	exists := c.Find(t, c.object) != nil
	if exists {
		c.proxy.Always(isWrite, touch)
		mustContain(t, c.run(t, "--yes").Expect(t, 1).Stderr, "it keeps changing, so nothing was written")
		expectEqual(t, "fixed", c.fixed(t), false)
		c.proxy.Reset()
	}
	c.proxy.Once(isWrite, touch)
	c.run(t, "--yes").Expect(t, 0)
	expectEqual(t, "fixed", c.fixed(t), true)
	if live := c.Find(t, c.object); exists && live != nil {
		expectEqual(t, "the other writer's label", live.GetLabels()["touched"], "6")
	}
}

// backupFiles returns the files in the default folder for backups.
func backupFiles(t testing.TB, home string) (paths []string) {
	dir := home + "/state/kubectl-vks/backups/"
	entries, err := os.ReadDir(dir)
	if !os.IsNotExist(err) {
		must(t, err)
	}
	for _, e := range entries {
		paths = append(paths, dir+e.Name())
	}
	return paths
}
