package report

import "kubectl-vks/pkg/plugin/internal/snapshot"

// Saved is the result of kubectl vks snapshot.
type Saved struct {
	snapshot.Origin
	Directory string
	LeftOut   []string
	// Unread has a result for each input that could not be read.
	Unread []Result
}

// Verdict is Ready if everything was read.
func (s *Saved) Verdict() Verdict {
	if len(s.Unread) > 0 {
		return Incomplete
	}
	return Ready
}
