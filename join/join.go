// Package join joins Beam PCollections by key.
//
// [Inner], [Left], [Right], [Full], [Semi] and [Anti] join two PCollections of
// key-value pairs. [Tagged] joins any number of them, of any types, through a
// [Combiner], as Hadoop's DataJoin does.
//
// All of them shuffle rows in blocks, use every core, and spill a key that is
// too big for memory. No value is ever dropped. Windowed inputs are joined
// window by window. Results come in no order, and carry the timestamp that
// GroupByKey would give them.
//
// # Keys
//
// All inputs have the same key type: a number, string or bool, a time.Time, or
// a pointer, slice or struct of those. Keys are compared by value, so 0 meets
// -0, NaN meets NaN, and a time meets the same instant in another zone. A type
// that holds a map, an interface or an unexported field is refused.
package join

import (
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/join/internal/engine"
)

// A Strategy is a way of bringing equal keys together. All give the same results.
type Strategy = engine.Strategy

const (
	// Auto chooses by [Options].Sizes: Broadcast if all inputs but one are small,
	// else Skew. Without sizes, or for tiny inputs, it is Shuffle.
	Auto Strategy = engine.Auto
	// Shuffle sends all rows of a key to one worker.
	Shuffle Strategy = engine.Shuffle
	// Broadcast leaves one input where it is, and gives every worker a copy of
	// the others, which must fit in its memory. The input that stays is the
	// largest; it is the first if sizes are not known, and for Semi and Anti.
	Broadcast Strategy = engine.Broadcast
	// Skew is Shuffle, except that it finds hot keys by sampling and spreads each
	// over many workers. It costs a distributed runner one more pass over the rows.
	Skew Strategy = engine.Skew
)

// Defaults of [Options].
const (
	DefaultMemoryBudget = engine.DefaultMemoryBudget
	DefaultHotKeyTuples = engine.DefaultHotKeyTuples
)

// Options tune a join. The zero value suits inputs of up to about 10 GB; give
// Sizes beyond that.
type Options struct {
	// Strategy is ignored, in favour of Shuffle, for windowed inputs and when
	// MaxValuesPerKey is set. The job's notes say what was used and why.
	Strategy Strategy
	// Sizes are the inputs' sizes in bytes, in the order in which they are given.
	// Rough figures will do. They decide the strategy and the number of buckets.
	Sizes []int64
	// MemoryBudget is the number of bytes of rows that one core groups in memory.
	// The rest is spilled to unnamed files in TempDir, by default the system's.
	MemoryBudget int64
	TempDir      string
	// HotKeyTuples is the size of cross product above which Skew spreads a key.
	HotKeyTuples int64
	// MaxValuesPerKey limits the values of one key, over all inputs together. A
	// key with more fails the job or, if Rejects is set, goes there whole. By
	// default there is no limit.
	MaxValuesPerKey int64
	Rejects         *files.Rejects
}

// Check reports a setting that no join accepts.
func (o Options) Check() error { return engine.Options(o).Check() }

// The counters of a join, which are reported in the group "join".
const (
	// CounterRecords counts the inputs' elements. Of those, a [Keyer] discarded
	// CounterDiscarded and found no key in CounterNullKeys; CounterKeyed are the rest.
	CounterRecords   = "RECORDS"
	CounterDiscarded = "DISCARDED_RECORDS"
	CounterNullKeys  = "NULL_KEYS"
	CounterKeyed     = "KEYED_RECORDS"
	// CounterGroups counts distinct keys, and CounterLargestGroup is the greatest
	// number of values that one of them has.
	CounterGroups       = engine.CounterGroups
	CounterLargestGroup = engine.CounterLargestGroup
	// CounterUnmatched, followed by an input's tag, counts that input's values
	// whose key some other input lacks. The tags of two inputs are left and right.
	CounterUnmatched = engine.CounterUnmatched
	// CounterTuples counts the calls of a combiner, and CounterKeptTuples those
	// that did not return [Skip].
	CounterTuples     = "TUPLES"
	CounterKeptTuples = "KEPT_TUPLES"
	// CounterResults counts the elements of the output.
	CounterResults = engine.CounterResults
	// CounterHotKeys counts the keys that Skew spread.
	CounterHotKeys = engine.CounterHotKeys
	// CounterSpilledBytes counts what was written to disk.
	CounterSpilledBytes = engine.CounterSpilledBytes
)
