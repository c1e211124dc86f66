package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kubectl-vks/pkg/plugin/internal/collect"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/printers"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/statusline"
)

// refusalsTolerated is how many polls in a row may be forbidden before it is
// clear that waiting will not help.
const refusalsTolerated = 5

// WaitOptions are what wait is asked, besides its cluster.
type WaitOptions struct {
	CheckOptions
	Version           release.Version
	Timeout, Interval time.Duration
	Status            *statusline.Line
	// Screen is that of Status.
	Screen printers.Screen
}

// Dialer connects to the Supervisor. Wait calls it again after an error, so that a new login is picked up.
type Dialer func(context.Context) (collect.Reader, error)

// Wait polls one cluster until its upgrade has finished, or cannot.
func Wait(ctx context.Context, dial Dialer, r collect.Request, o WaitOptions) (*report.Waited, error) {
	w := &waiter{WaitOptions: o, dial: dial, request: r, began: time.Now(), most: map[string]int{}}
	defer o.Status.Clear()
	limited, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	for {
		g, err := w.poll(limited)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case limited.Err() != nil:
			return w.timedOut(), nil
		case err != nil:
			return nil, err
		}
		if ending := w.ending(g); ending != nil {
			return ending, nil
		}
		w.last = g
		pause := o.Interval
		if g.open() || len(g.blockers) > 0 || w.refusals > 0 {
			pause = min(pause, time.Second, o.Timeout/4)
		} else {
			w.show(g)
		}
		select {
		case <-time.After(pause):
		case <-limited.Done():
		}
	}
}

type waiter struct {
	WaitOptions
	dial    Dialer
	request collect.Request
	// supervisor is nil when it must be dialled again.
	supervisor collect.Reader
	// seen is true once the cluster has been.
	seen     bool
	last     gate
	refusals int
	began    time.Time
	// most is the highest count of each pool so far. A node that blinks does not undo its replacement.
	most map[string]int
}

// ending counts only when two polls agree, as one poll's lists need not be of the same instant.
func (w *waiter) ending(g gate) *report.Waited {
	w.refusals++
	if g.unread == nil || g.unread.Reason != string(snapshot.Forbidden) {
		w.refusals = 0
	}
	switch {
	case g.open() && w.last.open():
		_, total := g.rollout.Count()
		text := fmt.Sprintf("%s runs %s on %s, and its add-ons have followed.", g.cluster, g.release, plain.Count(total, "Machine"))
		return &report.Waited{Verdict: report.Ready, Summary: text}
	case len(g.blockers) > 0 && len(w.last.blockers) > 0:
		return &report.Waited{
			Verdict: report.Blocked, Blockers: g.blockers,
			Summary: "Waiting will not clear this. Fix it, then wait again.",
		}
	case w.refusals == refusalsTolerated:
		return &report.Waited{Verdict: report.Incomplete, Summary: g.unread.Message + " " + g.unread.Remedy}
	}
	return nil
}

func (w *waiter) timedOut() *report.Waited {
	text := fmt.Sprintf("Timed out after %s", w.Timeout)
	if w.last.waiting != "" {
		text += ", waiting for " + w.last.waiting
	}
	return &report.Waited{Verdict: report.Blocked, Blockers: w.last.blockers, Summary: text + "."}
}

// poll judges the gate once. An error that may pass is something to wait for.
func (w *waiter) poll(ctx context.Context) (gate, error) {
	g, err := w.read(ctx)
	if err == nil {
		return g, nil
	}
	w.supervisor = nil
	_, retryable := errors.AsType[connect.RetryableError](err)
	if errors.Is(err, collect.ErrNoSuchCluster) || (!w.seen && !retryable) {
		return g, err
	}
	return gate{waiting: "the Supervisor: " + err.Error()}, nil
}

func (w *waiter) read(ctx context.Context) (g gate, err error) {
	if w.supervisor == nil {
		if w.supervisor, err = w.dial(ctx); err != nil {
			return g, err
		}
	}
	r := w.request
	r.Needs, r.OnlyWhereStuck = slices.Concat(gateNeeds, w.needs()), true
	inv, err := collect.Read(ctx, w.supervisor, r)
	if err != nil {
		return g, err
	}
	w.seen = true
	return gateOf(inv, w.WaitOptions), nil
}

func (w *waiter) show(g gate) {
	for i := range g.rollout.Pools {
		pool := &g.rollout.Pools[i]
		if !g.arrived {
			pool.UpToDate = 0
			continue
		}
		w.most[pool.Name] = max(w.most[pool.Name], pool.UpToDate)
		pool.UpToDate = min(w.most[pool.Name], pool.Wanted)
	}
	state := "Waiting for " + g.waiting
	if done, total := g.rollout.Count(); total > 0 {
		state = fmt.Sprintf("%d of %d machines replaced; waiting for %s", done, total, g.waiting)
	}
	page := &printers.Page{Screen: w.Screen}
	if g.arrived {
		printers.RolloutProgress(page, &g.rollout)
	}
	page.BlankLine()
	page.Item(0, "["+plain.Age(time.Since(w.began))+"] ", printers.Faint, state)
	w.Status.Report(state, page.Lines()...)
}
