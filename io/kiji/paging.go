package kiji

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/sheaf/sheaf/io/kiji/internal/sieve"
	"github.com/sheaf/sheaf/io/table"
)

// Paged yields the cells of an entry of the request, named as it is there, that
// has a PageSize. It fetches them a page at a time, so a row of any width takes
// bounded memory, but is not read at one instant. An error ends the sequence.
func (r Row) Paged(ctx context.Context, column string) iter.Seq2[Cell, error] {
	return func(yield func(Cell, error) bool) {
		v := r.batch.view
		familyName, qualifier := splitName(column)
		f := v.family(familyName)
		var e *entry
		if c := f.column(qualifier); f != nil && qualifier == "" {
			e = f.entry
		} else if c != nil && f.entry == nil {
			e = c.entry
		}
		if e == nil || e.PageSize == 0 {
			yield(Cell{}, fmt.Errorf("the data request has no entry %q with a PageSize", column))
			return
		}
		if held := r.span(f); held.lo == held.hi { // the row would hold the entry's first cell
			return
		}
		for page, err := range v.pages(ctx, r.ID().Key(), e) {
			if err != nil {
				yield(Cell{}, fmt.Errorf("paging %s of row %s: %w", column, r.ID(), err))
				return
			}
			for c := range (&Batch{v, page}).Row(0).span(f).Versions() {
				if !yield(c, nil) {
					return
				}
			}
		}
	}
}

// pages yields an entry's cells in batches of one row.
func (v *view) pages(ctx context.Context, key []byte, e *entry) iter.Seq2[*table.Batch, error] {
	return func(yield func(*table.Batch, error) bool) {
		all := sieve.Sieve{Columns: e.selectors, Time: v.time(), Retention: v.lax}
		cursor := all.Cursor()
		sift := func(b *table.Batch, r int) bool {
			page := new(table.Batch)
			cursor.Copy(page, b, r)
			return page.Len() == 0 || yield(page, nil)
		}
		if v.literal != nil {
			for r := range v.literal.Len() {
				if slices.Equal(v.literal.Key(r), key) {
					sift(v.literal, r)
				}
			}
			return
		}
		q, rest := all.Plan()
		if len(q.Columns) == 0 {
			return
		}
		store, err := table.Open(ctx, v.ref.Store)
		if err != nil {
			yield(nil, err)
			return
		}
		defer store.Close()
		exact := rest == nil && len(q.Columns) == 1
		for b, err := range store.Page(ctx, v.physical, key, hull(q.Columns), q.Time, e.PageSize) {
			if exact || err != nil {
				if !yield(b, err) {
					return
				}
			} else if !sift(b, 0) {
				return
			}
		}
	}
}
