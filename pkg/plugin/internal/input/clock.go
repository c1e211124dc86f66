package input

import (
	"cmp"
	"time"
)

// DefaultStallAfter is how long a rollout may stay in one stage before it counts as stalled.
const DefaultStallAfter = 15 * time.Minute

// Clock is the time of a snapshot, and the limit for one stage of a rollout.
type Clock struct {
	Now        time.Time
	StallAfter time.Duration
}

// Clock returns the snapshot's clock.
func (x *Index) Clock() Clock {
	return Clock{x.Time, cmp.Or(x.StallAfter, DefaultStallAfter)}
}

// Clock returns the snapshot's clock.
func (v *View) Clock() Clock { return v.index.Clock() }

// Age is the time from t until the snapshot was taken.
func (c Clock) Age(t time.Time) time.Duration { return c.Now.Sub(t) }

// Recent reports whether a state that began at since may still end by itself.
func (c Clock) Recent(since time.Time) bool { return !since.IsZero() && c.Age(since) <= c.StallAfter }
