package testbed

import (
	"path/filepath"
	"strings"
	"testing"
)

// StartController runs a program that finds the server, with every right, in KUBECONFIG.
// If the test fails, the end of the program's log is shown.
func (s *Server) StartController(t testing.TB, program string, args ...string) {
	t.Helper()
	s.startController(t, s.controllerKubeconfig(t), program, args)
}

// StartScheduler runs the real kube-scheduler.
func (s *Server) StartScheduler(t testing.TB) {
	t.Helper()
	s.startComponent(t, "kube-scheduler")
}

// StartControllerManager runs the real kube-controller-manager with the named controllers only.
func (s *Server) StartControllerManager(t testing.TB, controllers ...string) {
	t.Helper()
	s.startComponent(t, "kube-controller-manager",
		"--controllers="+strings.Join(controllers, ","), "--kube-api-qps=500", "--kube-api-burst=500")
}

func (s *Server) startComponent(t testing.TB, name string, args ...string) {
	t.Helper()
	kubeconfig := s.controllerKubeconfig(t)
	// Port 0 means that it listens on none.
	args = append(args, "--kubeconfig="+kubeconfig, "--secure-port=0", "--leader-elect=false")
	s.startController(t, kubeconfig, Program(t, name), args)
}

func (s *Server) controllerKubeconfig(t testing.TB) string {
	t.Helper()
	return Kubeconfig(t, Context{Name: "controller", Config: s.Config})
}

func (s *Server) startController(t testing.TB, kubeconfig, program string, args []string) {
	t.Helper()
	p := Command{Program: program, Kubeconfig: kubeconfig}.Start(t, args...)
	t.Cleanup(func() {
		if !p.Running() {
			t.Errorf("%s ended before the test did", filepath.Base(program))
		}
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", filepath.Base(program), p.stderr.tail())
		}
	})
}
