// Package pool spreads a DoFn's work over the cores of its process.
//
// The direct runner is one goroutine, so heavy DoFns hand batches to tasks.
// The limit on running tasks is shared by the whole process, so that the
// parallel bundles of a real runner do not oversubscribe it.
//
// Only the goroutine that Beam called may claim, emit or touch a metric. A task
// therefore yields its results, and a [Queue] delivers them on that goroutine.
package pool

import (
	"context"
	"runtime"

	"github.com/sheaf/sheaf/internal/job"
)

// slots holds a token for each running task.
var slots = make(chan struct{}, runtime.GOMAXPROCS(0))

// Size is the number of tasks that run at once.
func Size() int { return cap(slots) }

// backlog is the number of undelivered results at which a task is paused.
const backlog = 8

// A Task computes results and passes them to yield, which fails once they are
// no longer wanted. A task that is paused in yield gives up its place in the
// pool, so it may yield any amount. It must not use a Queue itself.
type Task[T any] func(yield func(T) error) error

// An event is a result, or else the end of a task.
type event[T any] struct {
	result T
	done   bool
	err    error
}

// A Queue runs tasks in the pool and delivers their results to one goroutine,
// in the order in which the tasks were started. The zero Queue is ready to use.
//
// After an error, or a panic from deliver (Beam's emitters panic), the queue
// has discarded its other tasks and none of them is still running.
type Queue[T any] struct {
	// Unordered delivers results as they come, so that several tasks with many
	// results each all make progress. Set it while the queue is empty.
	Unordered bool

	pending []chan event[T] // one entry a task; all the same channel if Unordered
	stop    chan struct{}
}

// Go starts a task. First it delivers what is ready, and waits while the queue
// is full. It returns the first error of ctx, of deliver or of an earlier task;
// a task's panic is an error.
func (q *Queue[T]) Go(ctx context.Context, task Task[T], deliver func(T) error) error {
	if err := q.settle(ctx, 2*Size(), deliver); err != nil {
		return err
	}
	if q.stop == nil {
		q.stop = make(chan struct{})
	}
	var events chan event[T]
	if q.Unordered && len(q.pending) > 0 {
		events = q.pending[0]
	} else {
		events = make(chan event[T], backlog)
	}
	q.pending = append(q.pending, events)
	go run(ctx, task, events, q.stop)
	return nil
}

// Drain delivers the results of all started tasks.
func (q *Queue[T]) Drain(ctx context.Context, deliver func(T) error) error {
	return q.settle(ctx, 0, deliver)
}

// Discard stops the started tasks at their next yield, and waits for them.
func (q *Queue[T]) Discard() {
	if q.stop != nil {
		close(q.stop)
		q.stop = nil
	}
	for len(q.pending) > 0 {
		q.next()
	}
}

// settle delivers results until at most limit tasks remain and none is ready.
func (q *Queue[T]) settle(ctx context.Context, limit int, deliver func(T) error) error {
	settled := false
	defer func() {
		if !settled {
			q.Discard()
		}
	}()
	for len(q.pending) > limit || len(q.pending) > 0 && len(q.pending[0]) > 0 {
		e := q.next()
		if !e.done {
			e.err = deliver(e.result)
		}
		if e.err != nil {
			return e.err
		}
	}
	settled = ctx.Err() == nil
	return ctx.Err()
}

func (q *Queue[T]) next() event[T] {
	e := <-q.pending[0]
	if e.done {
		q.pending = q.pending[1:]
	}
	return e
}

func run[T any](ctx context.Context, task Task[T], events chan<- event[T], stop <-chan struct{}) {
	yield := func(result T) error {
		select {
		case <-stop:
			return context.Canceled
		case <-ctx.Done():
			return ctx.Err()
		default:
		}
		e := event[T]{result: result}
		select {
		case events <- e:
			return nil
		default:
		}
		<-slots
		defer func() { slots <- struct{}{} }()
		select {
		case events <- e:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	slots <- struct{}{}
	err := job.Catch(func() error { return task(yield) })
	<-slots
	events <- event[T]{done: true, err: err}
}
