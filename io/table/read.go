package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/pool"
	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/internal/travel"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[*Batch](), encodeBatch, decodeBatch)
	travel.RegisterElement[span]()
	travel.Register[readFn]()
	batch.RegisterUnpack[*rowUnpacker]()
}

const (
	defaultSplitSize = 64 << 20
	// pieceSize is what one pool task scans: enough to hide the cost of seeking
	// in every file of a local table.
	pieceSize = 2 << 20
	// handful is how much a task hands over at a time. The pool lets a task be
	// a few handfuls ahead, which must cover a piece or tasks would not overlap.
	handful = 512 << 10
)

// ReadOptions configure [Read] and [ReadBatches]. The zero value reads all
// live cells.
type ReadOptions struct {
	Query Query
	// SplitSize is about how many bytes of the table each initial split covers;
	// the default is 64 MiB. Runners may split further as they go.
	SplitSize int64
	// NoCounters leaves the rows out of the job's counters and progress, for a
	// caller that must not reveal how many it filters out.
	NoCounters bool
}

// Read reads a table of a store, and returns a PCollection of [Row].
// See [ReadBatches], which is faster.
func Read(s beam.Scope, store, table string, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("table.Read")
	batches, err := ReadBatches(s, store, table, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Unpack(s, batches, &rowUnpacker{})
}

// ReadBatches reads a table of a store, which is a URL as for [Open], and returns
// a PCollection of *[Batch]. Each split is in key order, as is the whole table on
// the direct runner. It counts [CounterRowsRead] and [CounterCellsRead].
//
// The table must exist when the pipeline is built. It is not read as a
// snapshot: changes made meanwhile may or may not be seen.
func ReadBatches(s beam.Scope, store, table string, opts ReadOptions) (beam.PCollection, error) {
	fn, err := newReadFn(store, table, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("table.ReadBatches")
	return beam.ParDo(s, fn, beam.Impulse(s)), nil
}

type readFn struct {
	URL, Table string
	Query      Query // resolved, so no ranges means no rows
	SplitSize  int64
	Counters   tally.Namespace // empty for none
}

func newReadFn(url, table string, opts ReadOptions) (*readFn, error) {
	if opts.SplitSize < 0 {
		return nil, fmt.Errorf("split size %d is negative", opts.SplitSize)
	}
	fn := &readFn{Table: table, SplitSize: opts.SplitSize}
	if !opts.NoCounters {
		fn.Counters = tally.NewNamespace(counterGroup)
	}
	ctx := context.Background()
	return fn, With(ctx, url, func(store *Store) (err error) {
		fn.URL = store.URL()
		_, fn.Query, err = store.plan(ctx, table, opts.Query)
		return err
	})
}

func (fn *readFn) Describe(plan *job.Plan) {
	plan.Reads = append(plan.Reads, useStore(plan, fn.URL))
	// Progress needs the size of all of a job's reads before the first one starts.
	plan.Before = append(plan.Before, func(ctx context.Context) error {
		whole, err := fn.whole(ctx)
		job.Progress.ToScan.Add(whole.bytes())
		return err
	})
}

// whole returns all the rows to read, cut into pieces.
func (fn *readFn) whole(ctx context.Context) (span, error) {
	var samples []KeySample
	err := With(ctx, fn.URL, func(store *Store) (err error) {
		samples, err = store.SampleKeys(ctx, fn.Table)
		return err
	})
	return newSpan(fn.Query.Ranges, samples).thin(min(pieceSize, cmp.Or(fn.SplitSize, pieceSize))), err
}

func (fn *readFn) CreateInitialRestriction(ctx context.Context, _ []byte) (span, error) {
	whole, err := fn.whole(ctx)
	return whole, job.Fail(ctx, err)
}

func (fn *readFn) SplitRestriction(ctx context.Context, _ []byte, whole span) []span {
	if job.Serial(ctx) && fn.SplitSize == 0 {
		return []span{whole} // the pool would run dry at the end of each split
	}
	return whole.divide(cmp.Or(fn.SplitSize, defaultSplitSize))
}

func (fn *readFn) RestrictionSize(_ []byte, s span) float64 { return float64(s.bytes()) + 1 }

func (fn *readFn) CreateTracker(s span) *tracker { return newTracker(s) }

// errSplit ends a read whose remaining rows were given to another worker.
var errSplit = errors.New("table: the rest was split off")

func (fn *readFn) ProcessElement(ctx context.Context, t *tracker, _ []byte, emit func(*Batch)) error {
	deliver := func(batches []*Batch) error {
		for _, b := range batches {
			more := t.TryClaim(b)
			if b.Len() > 0 {
				fn.count(ctx, b)
				emit(b)
			}
			if !more {
				return errSplit
			}
		}
		return ctx.Err()
	}
	err := With(ctx, fn.URL, func(store *Store) error {
		var queue pool.Queue[[]*Batch]
		defer queue.Discard()
		for _, piece := range t.current().divide(0) {
			rows := piece.Rows.Intersect(t.current().Rows)
			task := func(yield func([]*Batch) error) error {
				if err := fn.scan(ctx, store, rows, yield); err != nil || rows.Empty() {
					return err
				}
				job.Progress.Scanned.Add(piece.bytes())
				return nil
			}
			var err error
			if job.Serial(ctx) {
				err = queue.Go(ctx, task, deliver)
			} else {
				// Other bundles use the other cores, and waiting for the network
				// should not hold a place in the pool.
				err = task(deliver)
			}
			if err != nil {
				return err
			}
		}
		return queue.Drain(ctx, deliver)
	})
	if err != nil && !errors.Is(err, errSplit) {
		return job.Fail(ctx, err)
	}
	t.TryClaim(nil)
	return nil
}

// scan reads the query's rows that lie in a range.
func (fn *readFn) scan(ctx context.Context, store *Store, rows Range, yield func([]*Batch) error) error {
	q := fn.Query
	if q.Ranges = clip(q.Ranges, rows); len(q.Ranges) == 0 {
		return nil
	}
	var held []*Batch
	size := 0
	for b, err := range store.Scan(ctx, fn.Table, q) {
		if err != nil {
			return err
		}
		if held, size = append(held, b), size+b.Size(); size >= handful {
			if err := yield(held); err != nil {
				return err
			}
			held, size = nil, 0
		}
	}
	return yield(held)
}

func (fn *readFn) count(ctx context.Context, b *Batch) {
	if fn.Counters == "" {
		return
	}
	job.Progress.Rows.Add(int64(b.Len()))
	var counts tally.Tally
	counts.Add(CounterRowsRead, int64(b.Len()))
	counts.Add(CounterCellsRead, int64(b.NumCells()))
	counts.Publish(ctx, fn.Counters)
}

type rowUnpacker struct{}

func (*rowUnpacker) Unpack(b *Batch, emit func(Row)) error {
	for r := range b.Len() {
		emit(b.Row(r))
	}
	return nil
}
