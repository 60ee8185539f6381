// Package store reads the sources of key-value stores.
package store

import (
	"context"
	"errors"
	"sync"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// A Kind is a kind of source.
type Kind string

// The kinds of sources.
const (
	Text         Kind = "text"
	SeqFile      Kind = "seq"
	AvroRecord   Kind = "avro"
	AvroKeyValue Kind = "avrokv"
	Table        Kind = "kiji"
	Memory       Kind = "memory"
	Side         Kind = "side" // a side input
)

// A Spec is a source as it travels to the workers.
type Spec struct {
	Kind Kind
	// ID tells this binding from every other in a worker's process.
	ID string

	Files                             []files.File
	Delimiter, KeyField, ReaderSchema string

	StoreURL, Table, Column string
	MinTime, MaxTime        int64
	CacheSize               int

	// Types are those of Pairs, or of the side input's pairs.
	Types datum.PairType
	Pairs []byte
}

// A Chunk is a run of the pairs of a side input, for the Spec with that ID.
type Chunk struct {
	ID    string
	Pairs []byte
}

// Chunks goes through the side input of a DoFn, which all its stores share.
type Chunks = func(*Chunk) bool

// A Reader looks keys up. It is for one goroutine, and lasts for one bundle.
type Reader[K comparable, V any] struct {
	entries map[K]V
	table   *tableReader[K, V]
}

// Open returns a Reader of a source. Any but a table is loaded once for the
// whole process; a side input must have been given to [LoadSide].
func Open[K comparable, V any](ctx context.Context, spec *Spec) (r Reader[K, V], err error) {
	if spec.Kind == Table {
		r.table, err = openTable[K, V](ctx, spec)
		return r, err
	}
	r.entries, err = once(spec.ID, func() (map[K]V, error) { return load[K, V](ctx, spec) })
	return r, err
}

// Get returns the value of a key, and whether there is one.
func (r *Reader[K, V]) Get(key K) (value V, found bool, err error) {
	if r.table != nil {
		return r.table.get(key)
	}
	value, found = r.entries[key]
	return value, found, nil
}

// Close releases a table.
func (r *Reader[K, V]) Close() error {
	if r.table == nil {
		return nil
	}
	return r.table.close()
}

// errEnough stops a check after the first entry.
var errEnough = errors.New("enough")

// Check tries a source before a job starts, without loading all of it.
func Check[K comparable, V any](ctx context.Context, spec *Spec) error {
	if spec.Kind == Table {
		return checkTable[K](ctx, spec)
	}
	err := each(ctx, spec, func(K, V) error { return errEnough })
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// loaded holds what this process has read, by Spec.ID.
var loaded sync.Map

type slot struct {
	sync.Mutex
	value any
}

// once returns what load first gave without an error for this id.
func once[T any](id string, load func() (T, error)) (T, error) {
	entry, _ := loaded.LoadOrStore(id, new(slot))
	s := entry.(*slot)
	s.Lock()
	defer s.Unlock()
	if value, ok := s.value.(T); ok {
		return value, nil
	}
	value, err := load()
	if err == nil {
		s.value = value
	}
	return value, err
}

// Forget frees what this process has loaded of a source.
func Forget(spec *Spec) {
	loaded.Delete(spec.ID)
	loaded.Delete(spec.ID + sideSuffix)
}
