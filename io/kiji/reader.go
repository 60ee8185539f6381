package kiji

import (
	"context"
	"iter"

	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/sieve"
	"github.com/sheaf/sheaf/io/table"
)

// Reader reads rows outside a pipeline, for as long as its Table is open. It is
// safe for concurrent use.
type Reader struct {
	view  *view
	store *table.Store
}

// Reader checks a request against the layout, and returns a Reader for it.
func (t *Table) Reader(request DataRequest) (*Reader, error) {
	v, err := newView(t.codec, request)
	if err != nil {
		return nil, err
	}
	return &Reader{v, t.store}, nil
}

// ID returns the entity id with these components; see [entity.Format.New].
func (t *Table) ID(components ...any) (entity.ID, error) { return t.layout.Keys().New(components...) }

// Get reads one row. If it has none of the requested cells, found is false and
// every cell of the Row is missing.
func (r *Reader) Get(ctx context.Context, id entity.ID) (row Row, found bool, err error) {
	s := sieve.Sieve{Rows: sieve.Test{Keys: table.Only(id.Key())}, Columns: r.view.selectors, Time: r.view.time(), Retention: r.view.lax}
	for row, err := range r.rows(ctx, s, false) {
		return row, err == nil, err
	}
	empty := new(table.Batch)
	empty.AddRow(id.Key())
	return (&Batch{r.view, empty}).Row(0), false, nil
}

// Scan yields the selected rows in key order. An error ends the sequence.
func (r *Reader) Scan(ctx context.Context, opts ReadOptions) iter.Seq2[Row, error] {
	s, err := r.view.sieve(opts)
	if err != nil {
		return func(yield func(Row, error) bool) { yield(Row{}, err) }
	}
	return r.rows(ctx, s, true)
}

func (r *Reader) rows(ctx context.Context, s sieve.Sieve, scan bool) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		q, rest := r.view.plan(s, scan)
		for cells, err := range r.store.Scan(ctx, r.view.physical, q) {
			if err != nil {
				yield(Row{}, err)
				return
			}
			b := r.view.batch(cells, rest)
			for i := range b.Len() {
				if !yield(b.Row(i), nil) {
					return
				}
			}
		}
	}
}

// batch wraps the store's rows, once rest has done what the store could not.
func (v *view) batch(cells *table.Batch, rest *sieve.Sieve) *Batch {
	if rest != nil {
		cells = rest.Apply(cells)
	}
	return &Batch{v, cells}
}
