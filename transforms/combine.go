package transforms

import (
	"context"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

func init() { batch.RegisterSideMap[*sorter]() }

// sortBuffer is the size in bytes of the pairs that one goroutine groups at a time.
var sortBuffer = 16 << 20

// A sorter is the near end of the shuffle: it runs the gatherer, combines its pairs
// while they are in the processor's cache, and cuts them into sorted runs.
type sorter struct {
	Gatherer *step
	Combiner *step // may be nil
	Parts    int
	Sum      shuffle.Sum

	gatherer, combiner *task
	table              *shuffle.Table
	combined           []byte
}

func (m *sorter) Describe(plan *job.Plan) {
	m.Gatherer.describe(plan)
	m.Combiner.describe(plan)
}

func (m *sorter) Side(next store.Chunks) { store.LoadSide(specsOf(m.Gatherer, m.Combiner), next) }

// group returns the sink for the gatherer.
func (m *sorter) group(out *batch.Output[shuffle.Run]) sink {
	return rowSink(out, func(pairs []byte) error {
		if m.table.Add(pairs); m.table.Size() < sortBuffer {
			return nil
		}
		// What combines well stays, so that the shuffle does not grow with the table.
		if err := m.combine(out, false); err != nil || m.table.Size() < sortBuffer/2 {
			return err
		}
		return m.table.Flush(out.Emit)
	})
}

// keep returns the sink for the combiner, whose pairs go back into the table.
func (m *sorter) keep(out *batch.Output[shuffle.Run]) sink {
	return sink{counters: &out.Tally, pairs: func(pairs []byte) error {
		m.combined = append(m.combined, pairs...)
		return nil
	}}
}

func (m *sorter) Open(ctx context.Context, out *batch.Output[shuffle.Run]) (err error) {
	if m.table = shuffle.NewTable(m.Gatherer.Out.Key, m.Parts, m.Sum); m.Combiner != nil {
		if m.combiner, err = m.Combiner.start(ctx, m.keep(out)); err != nil {
			return err
		}
	}
	m.gatherer, err = m.Gatherer.start(ctx, m.group(out))
	return err
}

func (m *sorter) Map(_ context.Context, rows *kiji.Batch, out *batch.Output[shuffle.Run]) error {
	return m.gatherer.gather(m.group(out), rows.Len(), rows.Row)
}

func (m *sorter) Close(_ context.Context, out *batch.Output[shuffle.Run]) error {
	if err := m.gatherer.finish(m.group(out)); err != nil {
		return err
	}
	if err := m.combine(out, true); err != nil {
		return err
	}
	return m.table.Flush(out.Emit)
}

// combine replaces the table's pairs with what the combiner makes of them.
func (m *sorter) combine(out *batch.Output[shuffle.Run], last bool) error {
	if m.combiner == nil {
		return nil
	}
	_, err := m.combiner.reduce(m.keep(out), m.table.Groups())
	if err == nil && last {
		err = m.combiner.finish(m.keep(out))
	}
	m.table.Reset()
	m.table.Add(m.combined)
	m.combined = m.combined[:0]
	return err
}
