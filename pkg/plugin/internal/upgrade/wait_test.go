package upgrade

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kubectl-vks/internal/madeup"
	"kubectl-vks/pkg/plugin/internal/api"
	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/snapshottest"
	"kubectl-vks/pkg/plugin/internal/source"
)

// poll is what one read of the Supervisor finds.
type poll func() (*snapshot.Snapshot, error)

// polls gives them in turn, and then repeats the last.
type polls []poll

func (p *polls) Read(context.Context, source.Request) (*snapshot.Snapshot, error) {
	next := (*p)[0]
	if len(*p) > 1 {
		*p = (*p)[1:]
	}
	return next()
}

func shop(version string, edit func(*madeup.Cluster)) poll {
	s := madeup.New(madeup.V1beta2, time.Now())
	edit(s.AddCluster("team-a", "shop", version))
	snap := snapshottest.Of(s)
	return func() (*snapshot.Snapshot, error) { return snapshottest.Clone(snap), nil }
}

func failing(err error) poll { return func() (*snapshot.Snapshot, error) { return nil, err } }

func TestWait(t *testing.T) {
	healthy := func(*madeup.Cluster) {}
	without := func(glob string) poll { return shop("v1.33.1", func(c *madeup.Cluster) { c.Supervisor.Remove(glob) }) }
	before, done := shop("v1.32.3", healthy), shop("v1.33.1", healthy)
	stuck := shop("v1.32.3", func(c *madeup.Cluster) { c.StallOnAgents("v1.33.1") })
	blind := func() (*snapshot.Snapshot, error) {
		snap, err := done()
		snapshottest.Unread(snap, false, api.Machines, snapshot.Forbidden)
		return snap, err
	}
	down := failing(errors.New("no route"))
	for name, tc := range map[string]struct {
		polls polls
		want  string
	}{
		"it finishes":               {polls{before, done}, "ready: team-a/shop runs v1.33.1"},
		"one poll is not enough":    {polls{done, before}, "blocked: Timed out after 1m0s, waiting for the change"},
		"nor is one blocker":        {polls{stuck, done}, "ready"},
		"a lasting blocker":         {polls{stuck}, "blocked: Waiting will not clear this"},
		"no workers":                {polls{without("Machine/shop-np-*")}, "blocked: Timed out after 1m0s, waiting for 2 more Machines in pool np"},
		"no control plane":          {polls{without("Machine/shop-cp-*")}, "blocked: Timed out after 1m0s, waiting for 1 more Machine in the control"},
		"the workers come":          {polls{without("Machine/shop-np-*"), without("Machine/shop-np-*"), done}, "ready"},
		"no right":                  {polls{blind}, "incomplete: This login may not list machines"},
		"an outage":                 {polls{before, down, down, done}, "ready"},
		"a Supervisor that starts":  {polls{failing(connect.Retryable(errors.New("starting"))), done}, "ready"},
		"a wrong address":           {polls{down, done}, "no route"},
		"the cluster is gone again": {polls{before, failing(source.ErrNoSuchCluster)}, "there is no cluster"},
	} {
		synctest.Test(t, func(t *testing.T) {
			dial := func(context.Context) (source.Reader, error) { return &tc.polls, nil }
			o := WaitOptions{Judge: Judge{Catalogue: checks.Builtin()}, Version: release.Minor(1, 33), Timeout: time.Minute, Interval: 10 * time.Second}
			ending, err := Wait(t.Context(), dial, source.Request{}, o)
			got := fmt.Sprint(err)
			if err == nil {
				got = string(ending.Verdict) + ": " + ending.Summary
			}
			if !strings.HasPrefix(got, tc.want) {
				t.Errorf("%s: got %q, want %q", name, got, tc.want)
			}
		})
	}
}
