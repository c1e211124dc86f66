// Command kubectl-vks is the kubectl plugin for upgrades of vSphere Kubernetes
// Service clusters.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"kubectl-vks/pkg/plugin"
)

func main() {
	// A fix may have something to put back, so no signal ends the process at
	// once: not a second Ctrl-C, and not a write to a pipe that has closed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE)
	out := os.Stdout
	if isCompletion(os.Args[1:]) {
		detachFromTerminal()
	}
	code := plugin.Run(ctx, os.Args[1:], genericiooptions.IOStreams{In: os.Stdin, Out: out, ErrOut: os.Stderr})
	stop()
	os.Exit(code)
}
