package testbed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Binary returns the plugin: the file that VKS_BINARY names, or else a build of this checkout.
// With VKS_RACE set it has the race detector, which makes each run several times slower.
// Go's test cache sees neither, so run these tests with -count=1.
func Binary(t testing.TB) string {
	t.Helper()
	if given := os.Getenv("VKS_BINARY"); given != "" {
		path, err := filepath.Abs(given)
		must(t, err, "resolving VKS_BINARY")
		return path
	}
	if os.Getenv("VKS_RACE") != "" {
		return Build(t, "cmd/kubectl-vks", "-race")
	}
	return Build(t, "cmd/kubectl-vks")
}

// Command is how to run the plugin. Of the caller's environment, only PATH is passed on.
type Command struct {
	// Kubeconfig is the value of KUBECONFIG. Without it there is no kubeconfig at all.
	Kubeconfig string
	Stdin      io.Reader
	// Home is HOME, and holds XDG_STATE_HOME as "state". The default is a new folder for each run.
	Home string
	// Dir is the working directory. The default is Home.
	Dir string
	// Env holds more NAME=value pairs, which win over the others.
	Env []string
	// Program is run in place of the plugin: kubectl, say, or a script.
	Program string
}

// Result is what a run left behind.
type Result struct {
	Stdout, Stderr string
	// Code is the exit code, or -1 if a signal ended the process.
	Code int
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\n--- stdout\n%s--- stderr\n%s", r.Code, r.Stdout, r.Stderr)
}

// Expect ends the test, showing all the output, unless the run ended with this code.
func (r Result) Expect(t testing.TB, code int) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("want exit code %d, got %s", code, r)
	}
	return r
}

// Run runs the plugin to its end with a kubeconfig, which may be "".
func Run(t testing.TB, kubeconfig string, args ...string) Result {
	t.Helper()
	return Command{Kubeconfig: kubeconfig}.Run(t, args...)
}

// Start starts the plugin with a kubeconfig, which may be "".
func Start(t testing.TB, kubeconfig string, args ...string) *Process {
	t.Helper()
	return Command{Kubeconfig: kubeconfig}.Start(t, args...)
}

// Run runs the command to its end.
func (c Command) Run(t testing.TB, args ...string) Result {
	t.Helper()
	return c.Start(t, args...).Wait(t)
}

// Process is a running command. It is killed when the test ends.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// Start starts the command.
func (c Command) Start(t testing.TB, args ...string) *Process {
	t.Helper()
	if c.Program == "" {
		c.Program = Binary(t)
	}
	if c.Home == "" {
		c.Home = t.TempDir()
	}
	p := &Process{cmd: exec.Command(tether(t), append([]string{c.Program}, args...)...), ended: make(chan struct{})}
	p.cmd.Dir = cmp.Or(c.Dir, c.Home)
	p.cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + c.Home,
		"XDG_STATE_HOME=" + filepath.Join(c.Home, "state"),
		"KUBECONFIG=" + c.Kubeconfig,
		"GORACE=halt_on_error=1 atexit_sleep_ms=0", // A race is then exit code 66, which no test expects.
	}, c.Env...)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = c.Stdin, &p.stdout, &p.stderr
	p.cmd.WaitDelay = 10 * time.Second // A grandchild may keep the output open.
	must(t, p.cmd.Start(), "starting "+c.Program)
	go func() {
		_ = p.cmd.Wait() // The outcome is in ProcessState.
		close(p.ended)
	}()
	t.Cleanup(func() {
		_ = p.cmd.Process.Kill()
		<-p.ended
	})
	return p
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Ended is closed when the process ends.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Running tells whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Signal sends a signal, unless the process has ended. A proxy's hook may call it.
func (p *Process) Signal(t testing.TB, signal os.Signal) {
	t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("sending %s: %v", signal, err)
	}
}

// WaitForOutput waits until stdout or stderr has the text. The test fails if the process ends first.
func (p *Process) WaitForOutput(t testing.TB, text string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("the output %q", text), func() error {
		running := p.Running() // Asked first, as the text may come just before the end.
		if strings.Contains(p.stdout.String(), text) || strings.Contains(p.stderr.String(), text) {
			return nil
		}
		if !running {
			t.Fatalf("ended without printing %q: %s", text, p.Wait(t))
		}
		return fmt.Errorf("so far:\n%s%s", p.stdout.tail(), p.stderr.tail())
	})
}

// Wait waits for the end of the process.
func (p *Process) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-p.ended:
	case <-time.After(Patience):
		t.Fatalf("%q still runs after %s:\n%s%s", p.cmd.Args[1:], Patience, p.stdout.tail(), p.stderr.tail())
	}
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Code: p.cmd.ProcessState.ExitCode()}
}
