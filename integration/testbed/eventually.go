package testbed

import (
	"testing"
	"time"
)

// Patience bounds every wait. It is far more than anything needs, since test machines are often loaded.
const Patience = 3 * time.Minute

// Eventually calls check until it returns nil. If it never does, the test fails with its last error.
func Eventually(t testing.TB, waitingFor string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s: %v", Patience, waitingFor, err)
		}
		time.Sleep(pause)
	}
}
