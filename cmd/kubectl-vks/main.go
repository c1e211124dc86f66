// Command kubectl-vks is the kubectl plugin for upgrades of vSphere Kubernetes
// Service clusters.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"kubectl-vks/internal/interrupt"
	"kubectl-vks/pkg/plugin"
)

// gcPercent is below Go's 100, as most of a fleet's heap stays live: it saves a fifth of that memory.
const gcPercent = 60

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx := interrupt.Watch(context.Background(), signals, func() { os.Exit(1) })
	// A fix may have something to put back, so a pipe that has closed must not end the process.
	signal.Ignore(syscall.SIGPIPE)
	out := os.Stdout
	if isCompletion(os.Args[1:]) {
		detachFromTerminal()
	}
	os.Exit(plugin.Run(ctx, os.Args[1:], genericiooptions.IOStreams{In: os.Stdin, Out: out, ErrOut: os.Stderr}))
}
