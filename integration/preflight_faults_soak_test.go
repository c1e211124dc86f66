//go:build soak

package integration

import (
	"testing"
)

// TestSoakFaults tries every fault at every request.
func TestSoakFaults(t *testing.T) {
	t.Parallel()
	t.Run("the only blocker", func(t *testing.T) { sweepOnlyBlocker(t, 1) })
	t.Run("a fleet", func(t *testing.T) { sweepPreflight(t, 1) })
}
