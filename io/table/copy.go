package table

import (
	"context"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
)

func init() {
	travel.Register[startCopyFn]()
	travel.Register[endCopyFn]()
	batch.RegisterMap[*copier]()
}

// CopyOptions configure [Copy].
type CopyOptions struct {
	// Tables are names, or patterns such as "rya_*" as [path.Match] reads them.
	// None means every table.
	Tables []string
	// Merge allows copying into tables that already have cells.
	Merge bool
}

// Copy copies tables between the stores at two URLs: their families, and every
// live cell with its timestamp. It creates missing tables, split as their
// sources are, and counts the rows and cells that it reads and writes.
//
// Until a copy is complete, the destination lists it in the table
// sheaf.unfinished-copies, and running it again completes it.
func Copy(s beam.Scope, from, to string, opts CopyOptions) error {
	var plan copyPlan
	ctx := context.Background()
	err := withBoth(ctx, from, to, func(source, dest *Store) (err error) {
		plan, err = planCopy(ctx, source, dest, opts)
		return err
	})
	if err != nil {
		return err
	}
	s = s.Scope("table.Copy")
	started := beam.ParDo(s, &startCopyFn{plan}, beam.Impulse(s))
	var copies []beam.PCollection
	for _, schema := range plan.Tables {
		s := s.Scope(schema.Name)
		read, err := newReadFn(from, schema.Name, ReadOptions{Query: Query{Columns: []Column{{Limit: wideFamily}}}, NoCounters: true})
		if err != nil {
			return err
		}
		batches, err := batch.Map(s, beam.ParDo(s, read, started), &copier{plan.From, schema.Name}, counterGroup, nil)
		if err != nil {
			return err
		}
		copies = append(copies, batches)
	}
	written, err := WriteAndCount(s, to, beam.Flatten(s, copies...), WriteOptions{})
	if err != nil {
		return err
	}
	beam.ParDo0(s, &endCopyFn{plan}, written)
	return nil
}

func withBoth(ctx context.Context, from, to string, f func(source, dest *Store) error) error {
	return With(ctx, from, func(source *Store) error {
		return With(ctx, to, func(dest *Store) error { return f(source, dest) })
	})
}

// startCopyFn marks the tables as unfinished and creates them.
type startCopyFn struct{ Plan copyPlan }

func (fn *startCopyFn) ProcessElement(ctx context.Context, impulse []byte) ([]byte, error) {
	return impulse, job.Fail(ctx, withBoth(ctx, fn.Plan.From, fn.Plan.To, func(source, dest *Store) error {
		marks := &Mutations{Table: unfinished.Name}
		for _, schema := range fn.Plan.Tables {
			marks.Put([]byte(schema.Name), unfinished.Families[0].Name, nil, 0, fn.Plan.origin())
		}
		if err := dest.EnsureTable(ctx, unfinished); err != nil {
			return err
		}
		if err := dest.Apply(ctx, marks); err != nil {
			return err
		}
		for _, schema := range fn.Plan.Tables {
			samples, err := source.SampleKeys(ctx, schema.Name)
			if err != nil {
				return err
			}
			var splits [][]byte
			for _, cut := range newSpan([]Range{{}}, samples).thin(defaultSplitSize).Cuts {
				splits = append(splits, cut.Key)
			}
			if err := dest.EnsureTable(ctx, schema, splits...); err != nil {
				return err
			}
		}
		return nil
	}))
}

// endCopyFn removes the marks, and their table if no other copy needs it.
type endCopyFn struct{ Plan copyPlan }

func (fn *endCopyFn) ProcessElement(ctx context.Context, _ int64) error {
	return job.Fail(ctx, With(ctx, fn.Plan.To, func(dest *Store) error {
		if _, err := dest.Schema(ctx, unfinished.Name); errors.Is(err, ErrNotFound) {
			return nil // this is a retry
		}
		marks := &Mutations{Table: unfinished.Name}
		for _, schema := range fn.Plan.Tables {
			marks.DeleteRow([]byte(schema.Name))
		}
		if err := dest.Apply(ctx, marks); err != nil {
			return err
		}
		if empty, err := dest.empty(ctx, unfinished.Name); err != nil || !empty {
			return err
		}
		return dest.DeleteTable(ctx, unfinished.Name)
	}))
}

// wideFamily is the number of cells at which a row's family is copied in pages,
// since the whole row might be more than a scan returns.
const wideFamily = 10_000

// copier turns rows into puts.
type copier struct{ URL, Table string }

func (c *copier) Map(ctx context.Context, b *Batch, out *batch.Output[*Mutations]) error {
	m := NewMutations(c.Table, b.Size())
	for r := range b.Len() {
		for lo, end := b.Span(r); lo < end; {
			family, hi := b.Family(lo), lo+1
			for hi < end && b.Family(hi) == family {
				hi++
			}
			if hi-lo < wideFamily {
				putCells(m, b, r, lo, hi)
			} else if err := c.page(ctx, b.Key(r), family, out); err != nil {
				return err
			}
			lo = hi
		}
	}
	job.Progress.Rows.Add(int64(b.Len()))
	out.Add(CounterRowsRead, int64(b.Len()))
	out.Add(CounterCellsRead, int64(m.Len()))
	return out.Emit(m)
}

func (c *copier) page(ctx context.Context, row []byte, family string, out *batch.Output[*Mutations]) error {
	return With(ctx, c.URL, func(store *Store) error {
		for b, err := range store.Page(ctx, c.Table, row, Column{Family: family}, TimeRange{}, wideFamily) {
			if err != nil {
				return err
			}
			m := NewMutations(c.Table, b.Size())
			putCells(m, b, 0, 0, b.NumCells())
			out.Add(CounterCellsRead, int64(m.Len()))
			if err := out.Emit(m); err != nil {
				return err
			}
		}
		return nil
	})
}

func putCells(m *Mutations, b *Batch, r, lo, hi int) {
	for c := lo; c < hi; c++ {
		m.Put(b.Key(r), b.Family(c), b.Qualifier(c), b.Timestamp(c), b.Value(c))
	}
}
