package table

import "context"

// Backend is what a kind of store implements. Programs use [Store], which
// checks every argument before it calls a Backend, and documents the methods.
// A Backend is safe for concurrent use.
type Backend interface {
	Tables(ctx context.Context) ([]string, error)
	// Schema returns an error wrapping ErrNotFound for a missing table.
	Schema(ctx context.Context, table string) (Schema, error)
	// CreateTable returns an error wrapping ErrExists for a name in use.
	CreateTable(ctx context.Context, s Schema, splits [][]byte) error
	DeleteTable(ctx context.Context, table string) error
	SetFamily(ctx context.Context, table string, f Family) error
	DeleteFamily(ctx context.Context, table, family string) error

	// Scan gives batches to yield until it returns false. The query has at
	// least one range and one column; its ranges are sorted and disjoint, and
	// each column names a family.
	Scan(ctx context.Context, s Schema, q Query, yield func(*Batch) bool) error
	// Page is Scan for one row and one Column, in batches of size cells.
	Page(ctx context.Context, s Schema, q Query, size int, yield func(*Batch) bool) error
	SampleKeys(ctx context.Context, table string) ([]KeySample, error)

	Apply(ctx context.Context, m *Mutations) error
	ApplyIf(ctx context.Context, s Schema, row []byte, c Condition, m *Mutations) (bool, error)
	Increment(ctx context.Context, s Schema, row []byte, family string, qualifier []byte, delta int64) (int64, error)
	NewWriter() Writer

	Close() error
}

// Writer writes many batches, to any tables of one store, as fast as the store
// allows. Changes to a row apply in the order of writing. It is for one
// goroutine, which must not be a task of the worker pool. After an error it can
// only be closed.
type Writer interface {
	// Write queues a batch, which the caller must not change afterwards. It
	// blocks while too much is queued. An error may concern an earlier batch.
	Write(ctx context.Context, m *Mutations) error
	// Flush returns once everything queued is durable and visible.
	Flush(ctx context.Context) error
	// Close drops whatever has not been written yet.
	Close() error
}

// KeySample is a row key, which need not exist, with an estimate of the bytes
// between the sample before it and itself.
type KeySample struct {
	Key   []byte
	Bytes int64
}
