package batch

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/pool"
	"github.com/sheaf/sheaf/internal/tally"
)

// An Output takes what one pool task produces: batches, counters and bad records.
type Output[T any] struct {
	tally.Tally

	skipBad bool
	bad     []BadRecord
	time    beam.EventTime
	yield   func(result[T]) error
}

// A result is a batch, or else the counters and bad records up to some point.
type result[T any] struct {
	batch    T
	hasBatch bool
	tally    tally.Tally
	bad      []BadRecord
	time     beam.EventTime
}

// Emit passes a batch on, and gives it up. It may be called any number of
// times, and waits while later stages catch up. Stop if it returns an error.
func (o *Output[T]) Emit(batch T) error {
	return o.yield(result[T]{batch: batch, hasBatch: true, time: o.time})
}

// SkipsBad reports whether Reject lets the job go on.
func (o *Output[T]) SkipsBad() bool { return o.skipBad }

// Reject counts and keeps a bad record if the job skips them, and otherwise
// returns it as the error. Stop if it returns an error.
func (o *Output[T]) Reject(record BadRecord) error {
	if !o.skipBad {
		return record
	}
	o.Add(BadRecordCounter, 1)
	if o.bad = append(o.bad, record); len(o.bad) < 1024 {
		return nil
	}
	return o.flush()
}

func (o *Output[T]) flush() error {
	r := result[T]{tally: o.Tally, bad: o.bad, time: o.time}
	o.Tally, o.bad = tally.Tally{}, nil
	return o.yield(r)
}

// A Stage is the part of a DoFn that runs work in the pool and passes on its
// Output. Keep it in an exported field. The DoFn has two emitters, of the types
// in [Emitters], and its second PCollection goes to [Rejects.Add].
type Stage[T any] struct {
	Namespace tally.Namespace
	SkipBad   bool

	queue pool.Queue[result[T]]
}

// NewStage returns a Stage whose counters are reported under group.
func NewStage[T any](group string, rejects *Rejects) Stage[T] {
	return Stage[T]{Namespace: tally.NewNamespace(group), SkipBad: rejects != nil}
}

// Emitters are the two outputs of a DoFn that has a Stage.
type Emitters[T any] struct {
	Batch func(beam.EventTime, T)
	Bad   func(beam.EventTime, BadRecord)
}

// SetUnordered chooses, while no work is pending, to emit results as they come
// rather than in the order of the calls to Go.
func (s *Stage[T]) SetUnordered(unordered bool) { s.queue.Unordered = unordered }

// Go runs work in the pool; what it emits carries the given time. Go also emits
// results of earlier work, so only the goroutine that Beam called may call it.
func (s *Stage[T]) Go(ctx context.Context, time beam.EventTime, emit Emitters[T], work func(*Output[T]) error) error {
	task := func(yield func(result[T]) error) error {
		out := &Output[T]{skipBad: s.SkipBad, time: time, yield: yield}
		if err := work(out); err != nil {
			return err
		}
		return out.flush()
	}
	return s.queue.Go(ctx, task, s.deliverer(ctx, emit))
}

// Drain waits for all work and emits its results.
func (s *Stage[T]) Drain(ctx context.Context, emit Emitters[T]) error {
	return s.queue.Drain(ctx, s.deliverer(ctx, emit))
}

// Discard abandons pending work, and waits until none of it is running.
func (s *Stage[T]) Discard() { s.queue.Discard() }

func (s *Stage[T]) deliverer(ctx context.Context, emit Emitters[T]) func(result[T]) error {
	return func(r result[T]) error {
		if r.hasBatch {
			emit.Batch(r.time, r.batch)
		}
		for _, record := range r.bad {
			emit.Bad(r.time, record)
		}
		r.tally.Publish(ctx, s.Namespace)
		return ctx.Err()
	}
}
