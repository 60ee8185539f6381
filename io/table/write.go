package table

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/internal/travel"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[*Mutations](), encodeMutations, decodeMutations)
	travel.Register[writeFn]()
	batch.RegisterPack[*rowPacker]()
}

// WriteOptions configure [Write] and [WriteBatches].
type WriteOptions struct {
	// NoCounters leaves the changes out of the job's counters.
	NoCounters bool
}

// Write puts the cells of a PCollection of [Row] into a table of a store. The
// table must exist when the pipeline is built. See [WriteBatches].
func Write(s beam.Scope, store, table string, rows beam.PCollection, opts WriteOptions) error {
	ctx := context.Background()
	err := With(ctx, store, func(open *Store) error {
		_, err := open.Schema(ctx, table)
		return err
	})
	if err != nil {
		return err
	}
	s = s.Scope("table.Write")
	batches, err := batch.Pack(s, rows, &rowPacker{Table: table})
	if err != nil {
		return err
	}
	return WriteBatches(s, store, batches, opts)
}

// WriteBatches applies a PCollection of *[Mutations] to a store, which is a URL
// as for [Open]. Each batch names its table, which must exist by the time the job
// runs. One WriteBatches for several tables takes less memory than one for each.
// It counts [CounterCellsWritten].
//
// A bundle ends only once its changes are durable, and is safe to retry if
// their timestamps do not depend on when it runs. A job that fails may have
// applied some of its changes; running it again completes them.
func WriteBatches(s beam.Scope, store string, batches beam.PCollection, opts WriteOptions) error {
	_, err := writeBatches(s.Scope("table.WriteBatches"), store, batches, opts)
	return err
}

// WriteAndCount is [WriteBatches] for a pipeline that has more to do after the
// write. It returns a PCollection of one int64, the number of changes, which
// appears only once they are all durable.
func WriteAndCount(s beam.Scope, store string, batches beam.PCollection, opts WriteOptions) (beam.PCollection, error) {
	s = s.Scope("table.WriteAndCount")
	counts, err := writeBatches(s, store, batches, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return stats.Sum(s, beam.Flatten(s, counts, beam.Create(s, int64(0)))), nil
}

func writeBatches(s beam.Scope, url string, batches beam.PCollection, opts WriteOptions) (beam.PCollection, error) {
	url, err := Resolve(url)
	if err = cmp.Or(err, batch.Expect[*Mutations](batches)); err != nil {
		return beam.PCollection{}, err
	}
	fn := &writeFn{URL: url}
	if !opts.NoCounters {
		fn.Counters = tally.NewNamespace(counterGroup)
	}
	return beam.ParDo(s, fn, batch.Global(s, batches)), nil
}

type writeFn struct {
	URL      string
	Counters tally.Namespace // empty for none

	// Set from a bundle's first batch until its end.
	store   *Store
	writer  Writer
	changes int64
}

func (fn *writeFn) Describe(plan *job.Plan) {
	plan.Writes = append(plan.Writes, useStore(plan, fn.URL))
}

func (fn *writeFn) ProcessElement(ctx context.Context, m *Mutations, _ func(int64)) (err error) {
	if fn.writer == nil {
		if fn.store, err = Open(ctx, fn.URL); err != nil {
			return job.Fail(ctx, err)
		}
		fn.writer, fn.changes = fn.store.NewWriter(), 0
	}
	fn.changes += int64(m.Len())
	if err := cmp.Or(ctx.Err(), fn.writer.Write(ctx, m)); err != nil {
		return job.Fail(ctx, cmp.Or(err, fn.Teardown()))
	}
	return nil
}

func (fn *writeFn) FinishBundle(ctx context.Context, emit func(int64)) error {
	if fn.writer == nil {
		return nil
	}
	if err := cmp.Or(fn.writer.Flush(ctx), fn.Teardown()); err != nil {
		return job.Fail(ctx, err)
	}
	if fn.Counters != "" {
		var counts tally.Tally
		counts.Add(CounterCellsWritten, fn.changes)
		counts.Publish(ctx, fn.Counters)
	}
	emit(fn.changes)
	return nil
}

// Teardown ends a bundle's use of the store. The direct runner calls it when
// another DoFn fails; elsewhere, the end of the process has the same effect.
func (fn *writeFn) Teardown() error {
	if fn.writer == nil {
		return nil
	}
	defer func() { fn.store, fn.writer = nil, nil }()
	return cmp.Or(fn.writer.Close(), fn.store.Close())
}

type rowPacker struct {
	Table string

	batch *Mutations
}

func (p *rowPacker) Add(row Row) (full bool, err error) {
	if p.batch == nil {
		p.batch = &Mutations{Table: p.Table}
	}
	for _, c := range row.Cells {
		p.batch.Put(row.Key, c.Family, c.Qualifier, c.Timestamp, c.Value)
	}
	if err := p.batch.err; err != nil {
		return false, fmt.Errorf("table %s, row %.100q: %w", p.Table, row.Key, err)
	}
	return p.batch.Size() >= BatchSize, nil
}

func (p *rowPacker) Take() *Mutations {
	m := p.batch
	p.batch = nil
	return m
}
