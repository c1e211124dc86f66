package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubectl-vks/pkg/plugin/internal/checks"
	"kubectl-vks/pkg/plugin/internal/connect"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/progress"
	"kubectl-vks/pkg/plugin/internal/release"
	"kubectl-vks/pkg/plugin/internal/report"
	"kubectl-vks/pkg/plugin/internal/snapshot"
	"kubectl-vks/pkg/plugin/internal/source"
)

// refusalsTolerated is how many polls in a row may be forbidden before it is
// clear that waiting will not help.
const refusalsTolerated = 5

// WaitOptions are what wait is asked, besides its cluster.
type WaitOptions struct {
	Catalogue         checks.Set
	Version           release.Version
	Timeout, Interval time.Duration
	Status            *progress.Line
}

// Dialer connects to the Supervisor. Wait calls it again after an error, so that a new login is picked up.
type Dialer func(context.Context) (source.Reader, error)

// Wait polls one cluster until its upgrade has finished, or cannot.
func Wait(ctx context.Context, dial Dialer, r source.Request, o WaitOptions) (*report.Waited, error) {
	w := &waiter{WaitOptions: o, dial: dial, request: r}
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
	request source.Request
	// supervisor is nil when it must be dialled again.
	supervisor source.Reader
	// seen is true once the cluster has been.
	seen     bool
	last     gate
	refusals int
}

// ending counts only when two polls agree, as one poll's lists need not be of the same instant.
func (w *waiter) ending(g gate) *report.Waited {
	w.refusals++
	if g.unread == nil || g.unread.Reason != string(snapshot.Forbidden) {
		w.refusals = 0
	}
	switch {
	case g.open() && w.last.open():
		text := fmt.Sprintf("%s runs %s on %s, and its add-ons have followed.", g.cluster, g.release, plain.Count(g.total, "Machine"))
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
	g, err := w.read(ctx, false)
	// What is inside the cluster matters only to a drain, and is costly to read.
	if err == nil && g.draining && !w.request.NoWorkload {
		g, err = w.read(ctx, true)
	}
	if err == nil {
		return g, nil
	}
	w.supervisor = nil
	_, retryable := errors.AsType[connect.RetryableError](err)
	if errors.Is(err, source.ErrNoSuchCluster) || (!w.seen && !retryable) {
		return g, err
	}
	return gate{waiting: "the Supervisor: " + err.Error()}, nil
}

func (w *waiter) read(ctx context.Context, inside bool) (g gate, err error) {
	if w.supervisor == nil {
		if w.supervisor, err = w.dial(ctx); err != nil {
			return g, err
		}
	}
	r := w.request
	r.Needs, r.NoWorkload = slices.Concat(gateNeeds, gateChecks(w.Catalogue).Needs()), !inside
	inv, err := source.Inventory(ctx, w.supervisor, r)
	if err != nil {
		return g, err
	}
	w.seen = true
	return gateOf(inv, w.WaitOptions), nil
}

func (w *waiter) show(g gate) {
	if g.total == 0 {
		w.Status.Report("", "Waiting for "+g.waiting)
		return
	}
	const cells = 10
	full := cells * g.replaced / g.total
	w.Status.Report("["+strings.Repeat("#", full)+strings.Repeat(".", cells-full)+"] ",
		fmt.Sprintf("%d of %d machines replaced; waiting for %s", g.replaced, g.total, g.waiting))
}
