package testbed_test

import (
	"strings"
	"syscall"
	"testing"

	"kubectl-vks/integration/testbed"
)

func TestProcess(t *testing.T) {
	t.Setenv("VKS_LEAK", "leaked")
	p := testbed.Command{Program: "sh", Stdin: strings.NewReader("typed\n")}.Start(t, "-c",
		`trap 'echo stopped >&2; exit 3' INT; read -r line; echo "$line$VKS_LEAK"; while :; do sleep 0.1; done`)
	p.WaitForOutput(t, "typed")
	p.Signal(t, syscall.SIGINT)
	if got, want := p.Wait(t), (testbed.Result{Stdout: "typed\n", Stderr: "stopped\n", Code: 3}); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
