package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

var kubectlsOwnLines = regexp.MustCompile(`^(\[Debug\] (Cleared|About to) .*\n)*Completion ended with directive: \w+\n$`)

// writeScript writes an executable file.
func writeScript(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCompletionThroughKubectl(t *testing.T) {
	t.Parallel()
	server := loadSupervisor(t, madeup.Troubled(madeup.V1beta1, time.Now()))
	tenant := server.AddUser(t, testbed.Read("team-b"))
	silent := testbed.StartProxy(t, server.Admin)
	silent.Always(testbed.Any, testbed.Hang)

	bin := t.TempDir()
	// Completion gives up after a few seconds, which leaves no room for the race detector.
	if err := os.Symlink(testbed.Build(t, "cmd/kubectl-vks"), filepath.Join(bin, "kubectl-vks")); err != nil {
		t.Fatal(err)
	}
	writeScript(t, filepath.Join(bin, "kubectl_complete-vks"), testbed.Run(t, "", "completion", "shim").Expect(t, 0).Stdout)

	withLogin := func(name, script string) testbed.Context {
		config := rest.AnonymousClientConfig(server.Config)
		config.ExecProvider = &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
			Command: writeScript(t, filepath.Join(bin, name), "#!/bin/sh\n"+script),
		}
		return testbed.Context{Name: name, Namespace: "team-b", Config: config}
	}
	kubectl := testbed.Command{
		Program: testbed.Program(t, "kubectl"),
		Env:     []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")},
		Kubeconfig: testbed.Kubeconfig(t,
			server.Admin.Context("sv1", "team-a"), tenant.Context("tenant", "team-b"), silent.Context("silent", "team-a"),
			server.UserWithToken("made-up").Context("expired", "team-a"), server.UserWithToken("").Context("no-login", "team-a"),
			withLogin("asks", "echo 'Password:' >&2; read -r password"),
			withLogin("lingers", "while kill -0 $PPID; do sleep 1; done"),
			withLogin("cached", `echo 'Using the cached login' >&2; echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", `+
				`"status": {"token": "`+tenant.Config.BearerToken+`"}}'`)),
	}

	// Each line ends at the cursor.
	for line, want := range map[string]string{
		"pre":                                       "preflight",
		"preflight --no-w":                          "--no-workload",
		"checks pinni":                              "pinniped-drain",
		"preflight --context s":                     "silent sv1",
		"preflight -n team":                         "team-a team-b",
		"preflight ":                                "billing docs ledger shop",
		"preflight docs ":                           "billing ledger shop",
		"wait -n team-b ":                           "reports search store",
		"path -A s":                                 "search shop store",
		"managedfields clean --cluster s":           "shop",
		"wait shop --for v1.33.1":                   "v1.33.1+vmware.1-fips-vkr.2 v1.33.13+vmware.1-fips-vkr.2",
		"drainrule pinniped --context tenant ":      "reports search store",
		"preflight --context tenant -n ":            "team-a team-b",
		"preflight --context cached ":               "reports search store",
		"preflight --context tenant -n team-a ":     "",
		"preflight --context silent ":               "",
		"preflight --context expired ":              "",
		"preflight --context no-login ":             "",
		"preflight --context asks ":                 "",
		"preflight --context lingers ":              "",
		"preflight --context absent ":               "",
		"preflight --no-such-flag --context sv1 sh": "",
	} {
		t.Run(line, func(t *testing.T) {
			check := func() error {
				got := kubectl.Run(t, append([]string{"__completeNoDesc", "vks"}, strings.Split(line, " ")...)...).Expect(t, 0)
				if !kubectlsOwnLines.MatchString(got.Stderr) {
					t.Fatalf("only kubectl's own lines may reach the shell: %s", got)
				}
				words := strings.Fields(got.Stdout)
				if offered := strings.Join(words[:len(words)-1], " "); offered != want {
					return fmt.Errorf("offered %q, want %q", offered, want)
				}
				if strings.Contains(line, "--context silent") && len(silent.Requests()) == 0 {
					return errors.New("the server that never answers was not asked")
				}
				return nil
			}
			// On a loaded machine, completion may rightly give up on a healthy server.
			testbed.Eventually(t, "the completions", check)
		})
	}
	mustContain(t, kubectl.Run(t, "__complete", "vks", "wai").Expect(t, 0).Stdout, "wait Wait until an upgrade")
}
