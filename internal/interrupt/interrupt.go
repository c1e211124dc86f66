// Package interrupt decides what a signal does. The first asks the command to
// stop. The second ends the process, unless a fix has something to put back.
package interrupt

import (
	"context"
	"os"
	"sync/atomic"
)

type heldKey struct{}

// Watch returns a context that the first signal cancels. On each later signal it calls exit, unless Hold has been called.
func Watch(parent context.Context, signals <-chan os.Signal, exit func()) context.Context {
	held := new(atomic.Bool)
	ctx, cancel := context.WithCancel(context.WithValue(parent, heldKey{}, held))
	go func() {
		<-signals
		cancel()
		for range signals {
			if !held.Load() {
				exit()
			}
		}
	}()
	return ctx
}

// Hold keeps signals from ending the process, for the rest of its life.
func Hold(ctx context.Context) {
	if held, watched := ctx.Value(heldKey{}).(*atomic.Bool); watched {
		held.Store(true)
	}
}
