// Package cell encodes and decodes the values of Kiji cells.
//
//	HASH       MD5 of the writer schema (16 bytes) | Avro binary
//	UID        uvarint(uid of the writer schema)   | Avro binary
//	FINAL      Avro binary under the column's schema
//	COUNTER    8 bytes, big-endian two's complement
//	RAW_BYTES  the bytes
//	PROTOBUF   the bare message
package cell

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

// Schemas is an instance's schema table. It is safe for concurrent use.
type Schemas interface {
	ByUID(uid int64) (*avro.Schema, error)
	ByHash(hash avro.Hash) (*avro.Schema, error)
	// ByName returns the latest schema with that full name, or nil.
	ByName(name string) (*avro.Schema, error)
	// Register returns the uid of s, which it adds to the table if need be.
	Register(s *avro.Schema) (int64, error)
}

// StoreError is a failure to reach the schema table, as opposed to a fault in a cell.
type StoreError struct{ Err error }

func (e StoreError) Error() string { return e.Err.Error() }

// Unwrap returns the failure.
func (e StoreError) Unwrap() error { return e.Err }

// IsStoreError reports whether err wraps a StoreError.
func IsStoreError(err error) bool {
	_, ok := errors.AsType[StoreError](err)
	return ok
}

// Once is sync.OnceValues, except that it tries again after a StoreError, so
// that a retried bundle does not meet the failure of an earlier one.
func Once[T any](f func() (T, error)) func() (T, error) {
	var (
		mu    sync.Mutex
		done  atomic.Bool
		value T
		fault error
	)
	return func() (T, error) {
		if !done.Load() {
			mu.Lock()
			defer mu.Unlock()
			if !done.Load() {
				value, fault = f()
				done.Store(!IsStoreError(fault))
			}
		}
		return value, fault
	}
}

// Resolve returns the schema that ref stands for.
func Resolve(ref layout.SchemaRef, schemas Schemas) (*avro.Schema, error) {
	if ref.UID != nil {
		return schemas.ByUID(*ref.UID)
	}
	return avro.Parse(ref.JSON)
}

// ResolveAll returns the schemas that refs stand for.
func ResolveAll(refs []layout.SchemaRef, schemas Schemas) ([]*avro.Schema, error) {
	all := make([]*avro.Schema, len(refs))
	for i, ref := range refs {
		var err error
		if all[i], err = Resolve(ref, schemas); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// defaultReader returns the schema as which a column is read, or nil if each
// cell is read as it was written.
func defaultReader(spec *layout.CellSchema, schemas Schemas) (*avro.Schema, error) {
	switch {
	case spec.Type == layout.Inline:
		return avro.Parse(spec.Value)
	case spec.Type == layout.Avro && spec.DefaultReader != nil:
		return Resolve(*spec.DefaultReader, schemas)
	}
	return nil, nil
}
