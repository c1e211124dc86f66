package simulate

import (
	"slices"
	"sort"
	"time"

	"kubectl-vks/pkg/plugin/internal/api"
)

// clock is the time of a timed run, with what is due later and what has been down so far.
type clock struct {
	Durations
	now time.Duration
	// agenda is in order, the next alarm last.
	agenda []*alarm

	// starts has the alarm at which each pod that is starting becomes ready.
	starts map[*pod]*alarm
	// started has the pools whose rollout has begun.
	started map[*pool]bool

	// workloads, ready and downSince have one index, which workloadOf gives for the ID of a pod.
	workloads  []api.Ref
	workloadOf []int
	ready      []int
	downSince  map[int]time.Duration
	outages    []Outage

	// onReady is called when a pod has become ready.
	onReady func()
}

// alarm is something that happens at a later time, unless it is cancelled.
type alarm struct {
	at   time.Duration
	ring func()
}

func (a *alarm) cancel() {
	if a != nil {
		a.ring = nil
	}
}

func (c *clock) after(delay time.Duration, ring func()) *alarm {
	a := &alarm{at: c.now + max(delay, 0), ring: ring}
	i := sort.Search(len(c.agenda), func(i int) bool { return c.agenda[i].at <= a.at })
	c.agenda = slices.Insert(c.agenda, i, a)
	return a
}

// tick goes on to the time of the next alarm, and rings all that are due then. It returns false if there is none.
func (c *clock) tick() (rang bool) {
	for len(c.agenda) > 0 {
		next := c.agenda[len(c.agenda)-1]
		if rang && next.at > c.now {
			break
		}
		c.agenda = c.agenda[:len(c.agenda)-1]
		if next.ring != nil {
			c.now = next.at
			next.ring()
			rang = true
		}
	}
	return rang
}

// countReady notes when a workload loses its last ready pod, and when it has one again.
func (c *clock) countReady(p *pod, delta int) {
	w := c.workloadOf[p.ID]
	c.ready[w] += delta
	if since, down := c.downSince[w]; down {
		c.outages = append(c.outages, Outage{Workload: c.workloads[w], From: since, To: c.now})
		delete(c.downSince, w)
	} else if c.ready[w] == 0 {
		c.downSince[w] = c.now
	}
}

// startSlowly makes a pod that was just bound ready after the time that it takes to start.
func (r *run) startSlowly(p *pod) {
	c := r.clock
	r.states[p.ID] = notStarted
	c.starts[p] = c.after(c.Start(c.workloads[c.workloadOf[p.ID]]), func() {
		delete(c.starts, p)
		r.states[p.ID] = ready
		r.count(p, +1)
		if len(r.waiting) > 0 {
			r.retry(nil)
		}
		c.onReady()
	})
}
