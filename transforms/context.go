package transforms

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// A Context takes the pairs and counts of one copy of a gatherer or reducer. It
// is for the goroutine that it was given to.
type Context[K, V any] struct {
	task   *task
	keys   datum.Codec[K]
	values datum.Codec[V]
}

func newContext[K, V any](t *task) *Context[K, V] {
	return &Context[K, V]{t, datum.NewCodec[K](t.Out.Key), datum.NewCodec[V](t.Out.Value)}
}

// Emit outputs a pair. It copies both, so the caller may change them afterwards.
// If it fails, the job does when the current call returns.
func (c *Context[K, V]) Emit(key K, value V) {
	t := c.task
	start := len(t.pairs)
	pairs, err := c.keys.Append(kv.Begin(t.pairs), key)
	cut := len(pairs)
	if err == nil {
		pairs, err = c.values.Append(pairs, value)
	}
	if err != nil {
		t.fail(fmt.Errorf("cannot emit the pair: %w", err))
		return
	}
	t.emitted(kv.End(pairs, start, cut))
}

// Count adds one to a counter, which is a Beam metric.
func (c *Context[K, V]) Count(counter string) { c.Add(counter, 1) }

// Add adds n to a counter.
func (c *Context[K, V]) Add(counter string, n int64) { c.task.sink.counters.Add(counter, n) }

// Context returns the bundle's context, for [kiji.Row.Paged] and other calls
// that may wait.
func (c *Context[K, V]) Context() context.Context { return c.task.ctx }
