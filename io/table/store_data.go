package table

import (
	"bytes"
	"context"
	"fmt"
	"iter"
)

// Scan yields the rows that q selects, in key order, in batches that are not
// empty and belong to the caller. An error ends the sequence.
func (s *Store) Scan(ctx context.Context, table string, q Query) iter.Seq2[*Batch, error] {
	return s.batches(ctx, table, q, s.backend.Scan)
}

// Page yields the cells that c and t select from one row, in table order. Each
// batch has one row with at most size cells, so a row of any width is read in
// bounded memory. The row is not read atomically. c must name a family.
func (s *Store) Page(ctx context.Context, table string, row []byte, c Column, t TimeRange, size int) iter.Seq2[*Batch, error] {
	q := Query{Ranges: []Range{Only(row)}, Columns: []Column{c}, Time: t}
	return s.batches(ctx, table, q, func(ctx context.Context, schema Schema, q Query, yield func(*Batch) bool) error {
		if c.Family == "" || size < 1 {
			return fmt.Errorf("paging needs a family and a page size of at least 1, not %q and %d", c.Family, size)
		}
		return s.backend.Page(ctx, schema, q, size, yield)
	})
}

func (s *Store) batches(ctx context.Context, table string, q Query, read func(context.Context, Schema, Query, func(*Batch) bool) error) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		schema, q, err := s.plan(ctx, table, q)
		more := true
		if err == nil && len(q.Ranges) > 0 {
			err = s.wrap("reading", table, read(ctx, schema, q, func(b *Batch) bool {
				more = yield(b, nil)
				return more
			}))
		}
		if err != nil && more {
			yield(nil, err)
		}
	}
}

// plan resolves q against the table's schema.
func (s *Store) plan(ctx context.Context, table string, q Query) (schema Schema, resolved Query, err error) {
	schema, err = s.checked(ctx, table, func(schema Schema) (err error) {
		resolved, err = q.resolve(schema)
		return err
	})
	return schema, resolved, err
}

// Get reads the given columns of one row, or all of them if none are given.
// A row that does not exist has no cells.
func (s *Store) Get(ctx context.Context, table string, row []byte, columns ...Column) (Row, error) {
	for b, err := range s.Scan(ctx, table, Query{Ranges: []Range{Only(row)}, Columns: columns}) {
		if err != nil {
			return Row{}, err
		}
		return b.Row(0), nil
	}
	return Row{Key: row}, nil
}

// SampleKeys returns ascending keys that divide a table into parts. The last
// has an empty Key, for the end of the table, so the Bytes add up to an
// estimate of its size.
func (s *Store) SampleKeys(ctx context.Context, table string) ([]KeySample, error) {
	if _, err := s.withFamilies(ctx, table); err != nil {
		return nil, err
	}
	samples, err := s.backend.SampleKeys(ctx, table)
	if err != nil {
		return nil, s.wrap("sampling", table, err)
	}
	if n := len(samples); n == 0 || len(samples[n-1].Key) > 0 {
		samples = append(samples, KeySample{})
	}
	return samples, nil
}

// Apply writes one batch and returns once it is durable. After an error, some
// rows may have been changed. For many batches, use [Store.NewWriter].
func (s *Store) Apply(ctx context.Context, m *Mutations) error {
	if _, err := s.admit(ctx, m); err != nil || m.Len() == 0 {
		return err
	}
	return s.wrap("writing", m.Table, s.backend.Apply(ctx, m))
}

// ApplyIf atomically tests a row and, if c holds, applies m, whose changes
// must all be to that row. It reports whether c held.
func (s *Store) ApplyIf(ctx context.Context, row []byte, c Condition, m *Mutations) (bool, error) {
	schema, err := s.admit(ctx, m, c.Family)
	if err != nil {
		return false, err
	}
	ok := m.Len() > 0
	for mu := range m.All() {
		ok = ok && bytes.Equal(mu.Row, row)
	}
	if !ok {
		return false, fmt.Errorf("table %s: a conditional write must change the row that it tests, and no other", m.Table)
	}
	ok, err = s.backend.ApplyIf(ctx, schema, row, c, m)
	return ok, s.wrap("writing", m.Table, err)
}

// Increment atomically adds delta to a counter, an 8-byte big-endian cell that
// starts at 0, and returns the sum. It is not safe to retry.
func (s *Store) Increment(ctx context.Context, table string, row []byte, family string, qualifier []byte, delta int64) (int64, error) {
	schema, err := s.withFamilies(ctx, table, family)
	if err != nil {
		return 0, err
	}
	if err := CheckCell(row, qualifier, 0, nil); err != nil {
		return 0, s.wrap("writing", table, err)
	}
	sum, err := s.backend.Increment(ctx, schema, row, family, qualifier, delta)
	return sum, s.wrap("incrementing in", table, err)
}

// admit checks that m fits its table, which must also have the extra families.
func (s *Store) admit(ctx context.Context, m *Mutations, extra ...string) (Schema, error) {
	if m.err != nil {
		return Schema{}, s.wrap("writing", m.Table, m.err)
	}
	return s.withFamilies(ctx, m.Table, append(extra, m.families...)...)
}

// NewWriter starts a bulk write. Close the Writer before the store.
func (s *Store) NewWriter() Writer { return checkedWriter{s.backend.NewWriter(), s} }

type checkedWriter struct {
	Writer
	store *Store
}

func (w checkedWriter) Write(ctx context.Context, m *Mutations) error {
	if _, err := w.store.admit(ctx, m); err != nil || m.Len() == 0 {
		return err
	}
	return w.wrap(w.Writer.Write(ctx, m))
}

func (w checkedWriter) Flush(ctx context.Context) error { return w.wrap(w.Writer.Flush(ctx)) }

func (w checkedWriter) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing to %s: %w", w.store.url, err)
}
