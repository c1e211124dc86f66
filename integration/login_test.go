package integration

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kubectl-vks/integration/testbed"
	"kubectl-vks/internal/madeup"
)

// loginPlugin asks for a password, which is the token, and notes each run's process id.
const loginPlugin = `echo $$ >>"$0"; stty -echo; printf 'Password: ' >&2; read -r token; stty echo; echo >&2
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'$token'"}}'`

func withPlugin(t *testing.T, server *testbed.Server, script string) (kubeconfig, pids string) {
	config := rest.AnonymousClientConfig(server.Config)
	pids = filepath.Join(t.TempDir(), "pids")
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: []string{"-c", script, pids},
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode, ProvideClusterInfo: true,
	}
	return testbed.Kubeconfig(t, testbed.Context{Name: "sv1", Namespace: "team-a", Config: config}), pids
}

// onTerminal starts the plugin on a terminal, and returns once the screen shows a prompt.
func onTerminal(t *testing.T, kubeconfig string, args ...string) (terminal *os.File, end func() (screen string, code int)) {
	cmd := exec.CommandContext(t.Context(), testbed.Binary(t), args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "KUBECONFIG=" + kubeconfig}
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 80})
	must(t, err)
	t.Cleanup(func() { _ = terminal.Close() })
	var screen strings.Builder
	for !strings.Contains(screen.String(), "Password: ") {
		_, err := io.CopyN(&screen, terminal, 1)
		must(t, err)
	}
	return terminal, func() (string, int) {
		rest, _ := io.ReadAll(terminal) // it ends with an error when the terminal closes
		_ = cmd.Wait()
		return string(rest), cmd.ProcessState.ExitCode()
	}
}

func TestLoginPlugin(t *testing.T) {
	t.Parallel()
	made := madeup.New(madeup.V1beta2, time.Now())
	made.AddCluster("team-a", "shop", "v1.32.3")
	sv := loadSupervisor(t, made)
	token := sv.AddUser(t, testbed.Read("")).Config.BearerToken

	t.Run("has the terminal to itself, and asks once", func(t *testing.T) {
		kubeconfig, pids := withPlugin(t, sv, loginPlugin)
		terminal, end := onTerminal(t, kubeconfig, "preflight", "--no-workload")
		time.Sleep(2 * time.Second) // the progress line appears after one
		_, err := fmt.Fprintln(terminal, token)
		must(t, err)
		screen, code := end()
		if code != 0 || !strings.HasPrefix(screen, "\r\n") || len(strings.Fields(readFile(t, pids))) != 1 {
			t.Errorf("exit %d, runs %q, and after the prompt: %q", code, readFile(t, pids), screen)
		}
	})
	t.Run("is named and stopped at the timeout", func(t *testing.T) {
		kubeconfig, pids := withPlugin(t, sv, loginPlugin)
		// The prompt must appear before the timeout, on a busy machine too.
		terminal, end := onTerminal(t, kubeconfig, "preflight", "--request-timeout", "15s")
		screen, code := end()
		mustContain(t, screen, "the login plugin sh gave no credential within")
		expectEqual(t, "the exit code", code, 1)
		pid, err := strconv.Atoi(strings.TrimSpace(readFile(t, pids)))
		must(t, err)
		expectEqual(t, "the plugin is gone", errors.Is(syscall.Kill(pid, 0), syscall.ESRCH), true)
		expectEqual(t, "the terminal's settings", terminalState(t, terminal), freshTerminalState(t))
	})
	t.Run("runs again when its credential has expired", func(t *testing.T) {
		config := sv.AddCertificateUser(t, testbed.Read("")).Config
		kubeconfig, pids := withPlugin(t, sv, fmt.Sprintf(`echo "$KUBERNETES_EXEC_INFO" >>"$0"; printf %%s '{"kind": "ExecCredential",
"status": {"expirationTimestamp": "2020-01-01T00:00:00Z", "clientCertificateData": %q, "clientKeyData": %q}}'`, config.CertData, config.KeyData))
		preflight(t, kubeconfig, 0, "--no-workload", "--check", "machine-stuck")
		if told := readFile(t, pids); strings.Count(told, `"server":"`+sv.URL) < 2 {
			t.Errorf("want several runs, each told of the cluster: %s", told)
		}
	})
}

func terminalState(t *testing.T, terminal *os.File) string {
	state, err := term.GetState(int(terminal.Fd()))
	must(t, err)
	return fmt.Sprint(*state)
}

func freshTerminalState(t *testing.T) string {
	terminal, other, err := pty.Open()
	must(t, err)
	defer func() { _, _ = terminal.Close(), other.Close() }()
	return terminalState(t, terminal)
}
