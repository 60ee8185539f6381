package join

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/internal/travel"
)

// A Combiner makes a result of type O from each tuple of values that share a
// key of type K. It is a pointer to a struct, made known with [Register].
//
// The struct's exported fields travel to the workers as JSON. Each goroutine
// gets its own copy, so it needs no locks. It may also be a [Collector], a
// [Keyer] or a [Bufferer], and may have either of these methods, which each
// copy calls before its first tuple and after its last:
//
//	Setup(*join.Context) error
//	Cleanup(*join.Context) error
type Combiner[K, O any] interface {
	// Combine returns the result for one tuple, or [Skip]. Any other error fails
	// the job. Tuples share their values, so it must not change them.
	Combine(ctx *Context, key K, tuple Tuple) (O, error)
}

// A Collector is a Combiner that decides what becomes of each result. Without
// one, a result is emitted under its key unless it was skipped.
type Collector[K, O any] interface {
	// Collect is called after each Combine; kept is false if that returned [Skip].
	// It may emit any number of results, under any keys.
	Collect(ctx *Context, key K, result O, kept bool, emit func(K, O)) error
}

// A Keyer is a Combiner that finds the keys of sources that hold plain values
// rather than key-value pairs.
type Keyer[K any] interface {
	// Key returns the key of the one value in record. It may instead return
	// [Skip] or [NoKey]; either leaves the record out of the join, and is counted.
	Key(ctx *Context, record Tuple) (K, error)
}

// A Bufferer is a Combiner that supplies the storage from which cross products
// are read. Most need not: the built-in storage spills to disk.
type Bufferer interface {
	// NewBuffer returns an empty buffer for one source's values of one key.
	NewBuffer(tag string) (Buffer, error)
}

// A Buffer holds encoded values.
type Buffer interface {
	// Add stores a copy of value. All values are added before the first is read.
	Add(value []byte) error
	// All yields every value. It is called again for each pass, and a value need
	// only stay valid until the next is asked for.
	All() iter.Seq2[[]byte, error]
	// Close frees what the buffer holds. It is called even if the job fails.
	Close() error
}

// These are returned by a combiner to steer the join, as fs.SkipDir steers a walk.
//
//nolint:staticcheck // They are not failures.
var (
	// Skip drops a tuple, or a record given to a [Keyer].
	Skip = errors.New("skip")
	// NoKey says that a record's key is null, and so matches nothing.
	NoKey = errors.New("no key")
)

// Context is the job's context, with counters.
type Context struct {
	context.Context

	counters *tally.Tally
}

// Count adds one to a counter of the group "join".
func (c *Context) Count(counter string) { c.Add(counter, 1) }

// Add adds n to a counter.
func (c *Context) Add(counter string, n int64) { c.counters.Add(counter, n) }

// A Tag names a source whose values have type V.
type Tag[V any] struct{ name string }

// NewTag returns a tag. Called before the program's main, as in a package's var
// block, it also registers V with Beam.
func NewTag[V any](name string) Tag[V] {
	if !beam.Initialized() {
		travel.RegisterElement[V]()
	}
	return Tag[V]{name}
}

// String returns the tag's name.
func (tag Tag[V]) String() string { return tag.name }

// Of makes a source of a PCollection of KV<K, V> or, for a [Keyer], of V.
func (tag Tag[V]) Of(col beam.PCollection) Source { return newSource[V](tag.name, col) }

// In returns the tag's value in a tuple, and whether the tuple has one.
func (tag Tag[V]) In(t Tuple) (value V, ok bool) {
	for i, name := range t.tags {
		if name == tag.name {
			if t.values[i] != nil {
				value = t.values[i].(V)
			}
			return value, true
		}
	}
	return value, false
}

// A Tuple holds one value from each source that has the key, ordered by the
// bytes of the sources' tags. A source that lacks the key is simply absent, so
// use [Tag.In] rather than positions. A Tuple is valid only during the call that
// receives it; its values may be kept.
type Tuple struct {
	tags   []string
	values []any
}

// Len returns the number of sources in the tuple.
func (t Tuple) Len() int { return len(t.tags) }

// All yields each tag's name and value.
func (t Tuple) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for i, name := range t.tags {
			if !yield(name, t.values[i]) {
				return
			}
		}
	}
}
