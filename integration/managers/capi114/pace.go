package main

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// paced leaves a pause between two reconciles of one object. A stand-in's VM is up in a second, so at the stock
// pace most of a test machine's time would go on writing a status that is about to change again.
// With so few workers, the pauses also grow when the machine is busy.
func paced(pause time.Duration) controller.Options {
	options := controller.Options{MaxConcurrentReconciles: 2}
	options.NewQueue = func(name string, limiter workqueue.TypedRateLimiter[request]) workqueue.TypedRateLimitingInterface[request] {
		return pacedQueue{priorityqueue.New(name, func(o *priorityqueue.Opts[request]) { o.RateLimiter = limiter }), pause}
	}
	return options
}

type request = reconcile.Request

type pacedQueue struct {
	priorityqueue.PriorityQueue[request]
	pause time.Duration
}

// Done keeps hold of the object for a while, during which its changes add up to one request.
func (q pacedQueue) Done(r request) { time.AfterFunc(q.pause, func() { q.PriorityQueue.Done(r) }) }
