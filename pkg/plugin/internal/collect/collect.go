// Package collect reads what a command is about into a snapshot. It has what the
// readers in live and files share: the request, the choice of clusters, and the read loop.
package collect

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"kubectl-vks/pkg/plugin/internal/collect/query"
	"kubectl-vks/pkg/plugin/internal/input"
	"kubectl-vks/pkg/plugin/internal/snapshot"
)

// Reader reads a live Supervisor, or files.
type Reader interface {
	Read(context.Context, Request) (*snapshot.Snapshot, error)
}

// Read reads a request, and indexes the snapshot.
func Read(ctx context.Context, from Reader, r Request) (*input.Index, error) {
	snap, err := from.Read(ctx, r)
	if err != nil {
		return nil, err
	}
	return r.Index(snap), nil
}

// FollowReferences is the read loop. It indexes the snapshot, asks the plan what else the objects
// show to be needed, and calls list to add that to the snapshot, until nothing more is needed.
func FollowReferences(
	ctx context.Context, r Request, snap *snapshot.Snapshot, plan query.Plan,
	list func(supervisor []query.Query, inWorkloads map[types.NamespacedName][]query.Query),
) {
	for ctx.Err() == nil {
		supervisor, inWorkloads := plan.FollowUps(r.Index(snap))
		if len(supervisor) == 0 && len(inWorkloads) == 0 {
			return
		}
		list(supervisor, inWorkloads)
	}
}
