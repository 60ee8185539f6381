package transforms

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

func init() { batch.RegisterSideMap[*gatherMapper]() }

// The counters of a job. They and the user's own are in the group "gather".
const (
	// CounterRowsProcessed counts the rows for which Gather succeeded.
	CounterRowsProcessed = "GATHERER_ROWS_PROCESSED"
	// CounterKeysProcessed counts the keys that the reducer was given.
	CounterKeysProcessed = "REDUCER_KEYS_PROCESSED"
	// CounterPairsWritten counts the pairs that [GatherTo] gave its output.
	CounterPairsWritten = "PAIRS_WRITTEN"
)

const counterGroup = "gather"

// GatherOptions are the options of [Gather], [GatherBatches] and [GatherTo]. The
// zero value gathers every row, with no shuffle.
type GatherOptions struct {
	// Rows selects the rows to read.
	Rows kiji.ReadOptions
	// Reducer, if set, is given the gathered pairs, grouped by key.
	Reducer Reduction
	// Combiner shrinks the pairs before the shuffle. Without a Reducer there is no
	// shuffle, and it does not run.
	Combiner Reduction
	// Parts is the number of reducers, Kiji's nsplits. Each takes the keys that
	// Hadoop would send it, in order, on one core. The default is 1: raise it when
	// much data is left after combining.
	Parts int
	// Params sets the fields that are tagged `param:"name"`, in the gatherer and
	// both reducers. A name that none has is an error, unless it is Hadoop's.
	Params map[string]string
	// Stores binds their [Store] fields, by name, in place of any defaults.
	Stores map[string]StoreSource
	// Rejects, if set, takes each row for which Gather returns a
	// *[kiji.DecodeError], and drops its pairs. Otherwise that fails the job.
	Rejects *files.Rejects
}

// Gather runs a registered gatherer over a table. It returns a PCollection of
// key-value pairs, whose types are those that the reducer emits or, without
// one, those that the gatherer does.
//
// A wrong column, parameter, store or type is an error here. It counts
// [CounterRowsProcessed], [CounterKeysProcessed] and the user's own counters.
func Gather(s beam.Scope, t *kiji.Table, g AnyGatherer, opts GatherOptions) (beam.PCollection, error) {
	s = s.Scope("transforms.Gather")
	all, pairs, err := gatherPairs(s, t, g, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return unpack(s, pairs, all.output())
}

// GatherBatches is [Gather] as a PCollection of [Batch], which spares each pair
// Beam's cost per element.
func GatherBatches(s beam.Scope, t *kiji.Table, g AnyGatherer, opts GatherOptions) (beam.PCollection, error) {
	s = s.Scope("transforms.GatherBatches")
	all, pairs, err := gatherPairs(s, t, g, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Unpack(s, pairs, &labeller{Types: all.output().String()})
}

// gatherPairs builds a whole job, and returns its runs of pairs.
func gatherPairs(s beam.Scope, t *kiji.Table, g AnyGatherer, opts GatherOptions) (*steps, beam.PCollection, error) {
	all, err := bindJob(t, g, opts)
	if err != nil {
		return nil, beam.PCollection{}, err
	}
	pairs, err := all.pairs(s, t)
	return all, pairs, err
}

func bindJob(t *kiji.Table, g AnyGatherer, opts GatherOptions) (*steps, error) {
	if t == nil {
		return nil, errors.New("a gatherer needs a table")
	}
	opts.Parts = cmp.Or(opts.Parts, 1)
	if err := shuffle.CheckParts(opts.Parts); err != nil {
		return nil, err
	}
	return newSteps(context.Background(), g, t.StoreURL(), opts)
}

// pairs returns the job's output, as a PCollection of runs of pairs.
func (all *steps) pairs(s beam.Scope, t *kiji.Table) (beam.PCollection, error) {
	if all.reducer != nil {
		pairs, _, err := all.reduce(s, t, nil)
		return pairs, err
	}
	rows, err := all.rows(s, t)
	if err != nil {
		return rows, err
	}
	s = s.Scope("Gather")
	return batch.SideMap(s, rows, all.side(s, all.gatherer), &gatherMapper{Gatherer: all.gatherer}, counterGroup, all.opts.Rejects)
}

// rows returns the gatherer's input, as a PCollection of *kiji.Batch.
func (all *steps) rows(s beam.Scope, t *kiji.Table) (beam.PCollection, error) {
	rows, err := kiji.ReadBatches(s, t, all.request, all.opts.Rows)
	if err != nil {
		return rows, fmt.Errorf("%s: %w", all.gatherer.Title, err)
	}
	return rows, nil
}

// A gatherMapper runs the gatherer of a job without a shuffle.
type gatherMapper struct {
	Gatherer *step

	task *task
}

func (m *gatherMapper) Describe(plan *job.Plan) { m.Gatherer.describe(plan) }

func (m *gatherMapper) Side(next store.Chunks) { store.LoadSide(specsOf(m.Gatherer), next) }

func (*gatherMapper) sink(out *batch.Output[[]byte]) sink {
	return rowSink(out, func(pairs []byte) error { return out.Emit(bytes.Clone(pairs)) })
}

func (m *gatherMapper) Open(ctx context.Context, out *batch.Output[[]byte]) (err error) {
	m.task, err = m.Gatherer.start(ctx, m.sink(out))
	return err
}

func (m *gatherMapper) Map(_ context.Context, rows *kiji.Batch, out *batch.Output[[]byte]) error {
	return m.task.gather(m.sink(out), rows.Len(), rows.Row)
}

func (m *gatherMapper) Close(_ context.Context, out *batch.Output[[]byte]) error {
	return m.task.finish(m.sink(out))
}
