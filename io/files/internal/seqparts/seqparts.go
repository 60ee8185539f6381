// Package seqparts writes records as the reducers of a Hadoop job would: one
// SequenceFile or MapFile for each partition of HashPartitioner, in key order.
// Equal keys are ordered by their values' bytes, which makes the output the same
// on every runner.
package seqparts

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

func init() {
	batch.RegisterMap[*sorter]()
	travel.Register[writeFn]()
}

// sortSize is how many bytes a core gathers before it sorts them into runs.
const sortSize = 8 << 20

// Output says what to write.
type Output struct {
	Header   seq.Header
	Parts    int
	MapFiles bool
}

// Write writes a PCollection of seq.Batch to the folder at path, and counts
// RECORDS_WRITTEN under group.
func Write(s beam.Scope, batches beam.PCollection, path string, output Output, overwrite bool, group string) error {
	if err := shuffle.CheckParts(output.Parts); err != nil {
		return err
	}
	if _, err := writable.LookupKey(output.Header.KeyClass); err != nil {
		return err
	}
	to, err := staging.NewDestination(context.Background(), path, staging.Options{Overwrite: overwrite, Folder: true})
	if err != nil {
		return err
	}
	runs, err := batch.Map(s, batch.Global(s, batches), &sorter{Output: output}, group, nil)
	if err != nil {
		return err
	}
	parts, err := shuffle.ByPart(s, runs, output.Parts)
	if err != nil {
		return err
	}
	fn := &writeFn{Output: output, To: to, Stage: batch.NewStage[staging.File](group, nil)}
	return staging.Commit(s, beam.ParDo(s, fn, parts), to)
}

// A sorter is the near end of the shuffle. Since values are ordered too, the
// shuffle's key is the whole record, as one pair of package kv.
type sorter struct {
	Output Output

	table *shuffle.Table
	pairs []byte
}

func (m *sorter) Open(context.Context, *batch.Output[shuffle.Run]) error {
	records, err := newOrder(m.Output.Header.KeyClass)
	m.table = shuffle.NewTable(records, m.Output.Parts, shuffle.NoSum)
	return err
}

func (m *sorter) Map(_ context.Context, b seq.Batch, out *batch.Output[shuffle.Run]) error {
	if err := m.Output.Header.Check(b); err != nil {
		return err
	}
	m.pairs = m.pairs[:0]
	for key, value := range b.All() {
		start := len(m.pairs)
		m.pairs = kv.Append(kv.Begin(m.pairs), key, value)
		m.pairs = kv.End(m.pairs, start, len(m.pairs))
	}
	out.Add("RECORDS_WRITTEN", int64(b.Count))
	if m.table.Add(m.pairs); m.table.Size() < sortSize {
		return nil
	}
	return m.table.Flush(out.Emit)
}

func (m *sorter) Close(_ context.Context, out *batch.Output[shuffle.Run]) error {
	return m.table.Flush(out.Emit)
}

// writeFn is the far end of the shuffle.
type writeFn struct {
	Output Output
	To     staging.Destination
	Stage  batch.Stage[staging.File]
}

func emitters(emit func(staging.File)) batch.Emitters[staging.File] {
	return batch.Emitters[staging.File]{Batch: func(_ beam.EventTime, file staging.File) { emit(file) }}
}

func (fn *writeFn) ProcessElement(ctx context.Context, part int64, next func(*[]byte) bool, emit func(staging.File)) error {
	records, err := newOrder(fn.Output.Header.KeyClass)
	if err != nil {
		return job.Fail(ctx, err)
	}
	runs, err := shuffle.Merge(ctx, records, next)
	if err != nil {
		fn.Stage.Discard()
		return job.Fail(ctx, err)
	}
	return job.Fail(ctx, fn.Stage.Go(ctx, 0, emitters(emit), func(out *batch.Output[staging.File]) error {
		staged, err := fn.write(ctx, shuffle.PartName(int(part)), runs.Groups())
		err = cmp.Or(runs.Close(), err)
		for i := 0; i < len(staged) && err == nil; i++ {
			err = out.Emit(staged[i])
		}
		return err
	}))
}

func (fn *writeFn) FinishBundle(ctx context.Context, emit func(staging.File)) error {
	return job.Fail(ctx, fn.Stage.Drain(ctx, emitters(emit)))
}

type recordWriter interface {
	Append(key, value []byte) error
	io.Closer
}

func copyRecords(ctx context.Context, w recordWriter, records shuffle.Groups) error {
	n := 0
	for record, copies := range records {
		key, value, _ := kv.Cut(record)
		for range copies {
			if n++; n%4096 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			if err := w.Append(key, value); err != nil {
				return err
			}
		}
	}
	return w.Close()
}

func (fn *writeFn) write(ctx context.Context, name string, records shuffle.Groups) (staged []staging.File, err error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	names := []string{name}
	if fn.Output.MapFiles {
		names = []string{name + "/" + seq.MapData, name + "/" + seq.MapIndex}
	}
	outs := make([]*staging.Writer, len(names))
	for i, name := range names {
		if outs[i], err = fn.To.Create(ctx, name); err != nil {
			return nil, err
		}
	}
	var w recordWriter
	if fn.Output.MapFiles {
		w, err = seq.NewMapWriter(outs[0], outs[1], fn.Output.Header)
	} else {
		w, err = seq.NewWriter(outs[0], fn.Output.Header)
	}
	if err == nil {
		err = copyRecords(ctx, w, records)
	}
	if err != nil {
		return nil, err
	}
	for _, out := range outs {
		file, finishErr := out.Finish()
		staged, err = append(staged, file), errors.Join(err, finishErr)
	}
	return staged, err
}
