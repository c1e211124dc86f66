package interrupt

import (
	"os"
	"testing"
	"testing/synctest"
)

func TestSecondSignalEndsOnlyWhatMerelyReads(t *testing.T) {
	for _, writes := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			signals, exited := make(chan os.Signal), false
			defer close(signals)
			ctx := Watch(t.Context(), signals, func() { exited = true })
			if writes {
				Hold(ctx)
			}
			signals <- os.Interrupt
			synctest.Wait()
			if ctx.Err() == nil || exited {
				t.Fatalf("the first signal must only cancel: %v, exited %t", ctx.Err(), exited)
			}
			signals <- os.Interrupt
			synctest.Wait()
			if exited == writes {
				t.Errorf("writing is %t, and exited is %t", writes, exited)
			}
		})
	}
}
