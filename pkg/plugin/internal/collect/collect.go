// Package collect reads what a command is about into a snapshot. It has what the
// readers in live and files share: the request, and the choice of clusters.
package collect

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Reader reads a live Supervisor, or files.
type Reader interface {
	Read(context.Context, Request) (*snapshot.Snapshot, error)
}

// Streamer is a Reader that can leave the workload clusters for later, so that they need not all be in memory at once.
type Streamer interface {
	// Stream calls judge once for each cluster in scope, in any order and never concurrently.
	// The index has the objects of that workload cluster only for the time of the call.
	Stream(ctx context.Context, r Request, index *input.Index, judge func(types.NamespacedName))
}

// Read reads a request, and indexes the snapshot.
func Read(ctx context.Context, from Reader, r Request) (*input.Index, error) {
	snap, err := from.Read(ctx, r)
	if err != nil {
		return nil, err
	}
	return r.Index(snap), nil
}
