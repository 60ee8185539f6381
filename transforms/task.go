package transforms

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// A worker is a copy of a gatherer or reducer, less its type parameters.
type worker struct {
	setup, cleanup func() error // nil if it has none
	gather         func(kiji.Row) error
	reduce         func(key []byte, values shuffle.Values) error
}

func newWorker[K, V any](user any, out *Context[K, V]) (w worker) {
	if u, ok := user.(withSetup[K, V]); ok {
		w.setup = func() error { return u.Setup(out) }
	}
	if u, ok := user.(withCleanup[K, V]); ok {
		w.cleanup = func() error { return u.Cleanup(out) }
	}
	return w
}

// A sink takes what a task produces during one of its calls.
type sink struct {
	counters *tally.Tally
	// pairs is given runs of pairs, which are valid only during the call.
	pairs func([]byte) error
	// reject, unless nil, takes the rows with a cell that cannot be decoded.
	reject func(batch.BadRecord) error
}

// rowSink returns a gatherer's sink, which counts and rejects through out.
func rowSink[T any](out *batch.Output[T], pairs func([]byte) error) sink {
	to := sink{counters: &out.Tally, pairs: pairs}
	if out.SkipsBad() {
		to.reject = out.Reject
	}
	return to
}

// A task runs one copy of a step, on one goroutine at a time. Each of its calls
// has passed all its pairs on when it returns.
type task struct {
	*step
	worker worker
	stores []storeField

	ctx            context.Context
	sink           sink
	pairs, scratch []byte
	flushes        int
	// err is the first failure of a call that returns none, such as Emit.
	err error
}

// start makes a copy of the step and sets it up.
func (s *step) start(ctx context.Context, to sink) (*task, error) {
	c := s.class()
	if c == nil {
		return nil, fmt.Errorf("%s: the worker's program does not register %s; do that in an init function", s.Title, s.Class)
	}
	t, user := &task{step: s, ctx: ctx}, reflect.New(c.goType)
	if err := json.Unmarshal(s.Fields, user.Interface()); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Title, err)
	}
	for name, field := range storeFields(user.Elem()) {
		if err := field.open(t, name); err != nil {
			return nil, fmt.Errorf("%s: store %s: %w", s.Title, name, err)
		}
		t.stores = append(t.stores, field)
	}
	t.worker = c.start(user.Interface(), t)
	return t, t.hook(to, "Setup", t.worker.setup)
}

// finish cleans up.
func (t *task) finish(to sink) error {
	err := t.hook(to, "Cleanup", t.worker.cleanup)
	for _, field := range t.stores {
		err = errors.Join(err, field.close())
	}
	return err
}

func (t *task) hook(to sink, name string, hook func() error) error {
	if hook == nil {
		return nil
	}
	return t.call(to, hook, func() string { return name })
}

// call runs users' code. where says what it was working on if it fails.
func (t *task) call(to sink, work func() error, where func() string) error {
	t.sink = to
	if err := job.Catch(work); err != nil || t.err != nil {
		if t.err != nil {
			err = t.err // the cause of whatever followed
		}
		if later, ok := err.(sinkError); ok { //nolint:errorlint // It is never wrapped.
			return later.error
		}
		place := where()
		if bad, ok := err.(*kiji.DecodeError); ok && place == "row "+bad.Row { //nolint:errorlint // Only a bare one starts with its row.
			return fmt.Errorf("%s: %w", t.Title, err)
		}
		return fmt.Errorf("%s: %s: %w", t.Title, place, err)
	}
	if t.flush(); t.err != nil {
		return t.err.(sinkError).error //nolint:errorlint // It is never wrapped.
	}
	return nil
}

// A sinkError is the failure of a later stage, for which the step is not to blame.
type sinkError struct{ error }

func (t *task) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *task) emit(key, value []byte) { t.emitted(kv.Append(t.pairs, key, value)) }

// emitted takes t.pairs with one more pair.
func (t *task) emitted(pairs []byte) {
	// Rows and keys end batches; only one that emits a great deal is cut in two.
	if t.pairs = pairs; len(t.pairs) >= 16*batch.TargetSize {
		t.flush()
	}
}

func (t *task) flush() {
	if len(t.pairs) > 0 && t.err == nil {
		if err := t.sink.pairs(t.pairs); err != nil {
			t.fail(sinkError{err})
		}
	}
	if err := t.ctx.Err(); err != nil {
		t.fail(sinkError{err})
	}
	t.pairs = t.pairs[:0]
	t.flushes++
}

// next ends a row or key, and reports whether to go on.
func (t *task) next() bool {
	if len(t.pairs) >= batch.TargetSize {
		t.flush()
	}
	return t.err == nil
}

// gather runs the gatherer on n rows.
func (t *task) gather(to sink, n int, row func(i int) kiji.Row) error {
	i := 0
	return t.call(to, func() error {
		skipped := 0
		for ; i < n; i++ {
			size, flushes := len(t.pairs), t.flushes
			if err := t.worker.gather(row(i)); err != nil {
				bad, ok := errors.AsType[*kiji.DecodeError](err)
				if !ok || to.reject == nil || flushes != t.flushes {
					return err
				}
				t.pairs, skipped = t.pairs[:size], skipped+1
				record := batch.BadRecord{Source: "table " + row(i).Layout().Name(), Reason: bad.Error(), Data: []byte(bad.Row)}
				if err := to.reject(record); err != nil {
					return sinkError{err}
				}
			}
			if !t.next() {
				return nil
			}
		}
		to.counters.Add(CounterRowsProcessed, int64(n-skipped))
		return nil
	}, func() string { return "row " + row(i).ID().String() })
}

// reduce runs the reducer on groups, and returns their number.
func (t *task) reduce(to sink, groups shuffle.Groups) (keys int64, err error) {
	var current []byte
	err = t.call(to, func() error {
		for key, values := range groups {
			if current, keys = key, keys+1; keys%1024 == 0 && t.ctx.Err() != nil {
				return sinkError{t.ctx.Err()}
			}
			if err := t.worker.reduce(key, values); err != nil || !t.next() {
				return err
			}
		}
		return nil
	}, func() string { return "key " + t.In.Key.Show(current) })
	return keys, err
}

// A valueReader decodes the values of one key for a user's reducer.
type valueReader[V any] struct {
	task   *task
	codec  datum.Codec[V]
	values shuffle.Values
}

func (r *valueReader[V]) all(yield func(V) bool) {
	values := r.values
	if r.values = nil; values == nil {
		r.task.fail(errors.New("the values can be ranged over only once; keep them with slices.Collect"))
		return
	}
	for src := range values {
		value, err := r.codec.Decode(src)
		if err != nil {
			r.task.fail(err)
		}
		if r.task.err != nil || !yield(value) {
			return
		}
	}
}
