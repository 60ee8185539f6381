package transforms

import (
	"context"
	"fmt"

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
	both, err := c.keys.Append(t.scratch[:0], key)
	cut := len(both)
	if err == nil {
		both, err = c.values.Append(both, value)
	}
	if err != nil {
		t.fail(fmt.Errorf("cannot emit the pair: %w", err))
		return
	}
	t.scratch = both
	t.emit(both[:cut], both[cut:])
}

// Count adds one to a counter, which is a Beam metric.
func (c *Context[K, V]) Count(counter string) { c.Add(counter, 1) }

// Add adds n to a counter.
func (c *Context[K, V]) Add(counter string, n int64) { c.task.sink.counters.Add(counter, n) }

// Context returns the bundle's context, for [kiji.Row.Paged] and other calls
// that may wait.
func (c *Context[K, V]) Context() context.Context { return c.task.ctx }
