// Package sorted writes records as the reducers of a Hadoop job would: one
// SequenceFile or MapFile for each partition of HashPartitioner, in key order.
//
// Records are partitioned and sorted into runs before the shuffle, so what is
// left after it is a merge. Equal keys are ordered by their values' bytes, which
// makes the output the same on every runner.
package sorted

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

func init() {
	batch.RegisterMap[*partitioner]()
	travel.RegisterElement[seq.Batch]()
	register.Function1x2(byPart)
	travel.Register[writeFn]()
}

const (
	// MaxParts is the most parts that five digits can number.
	MaxParts = 100_000
	// sortSize is how many bytes a core gathers before it sorts them into runs.
	sortSize = 8 << 20
)

// Output says what to write.
type Output struct {
	Header   seq.Header
	Parts    int
	MapFiles bool
}

// Write writes a PCollection of seq.Batch to the folder at path, and counts
// RECORDS_WRITTEN under group.
func Write(s beam.Scope, batches beam.PCollection, path string, output Output, overwrite bool, group string) error {
	if output.Parts < 1 || output.Parts > MaxParts {
		return fmt.Errorf("the number of parts is %d; it must be from 1 to %d", output.Parts, MaxParts)
	}
	if _, err := writable.LookupKey(output.Header.KeyClass); err != nil {
		return err
	}
	if err := batch.Expect[seq.Batch](batches); err != nil {
		return err
	}
	to, err := staging.NewDestination(context.Background(), path, staging.Options{Overwrite: overwrite, Folder: true})
	if err != nil {
		return err
	}
	runs, err := batch.Map(s, batch.Global(s, batches), &partitioner{Output: output}, group, nil)
	if err != nil {
		return err
	}
	// Hadoop finds a key's part by position, so a part without records must exist too.
	empty := make([]run, output.Parts)
	for i := range empty {
		empty[i].Part = i
	}
	keyed := beam.ParDo(s, byPart, beam.Flatten(s, runs, beam.CreateList(s, empty)))
	return staging.Commit(s, beam.ParDo(s, &writeFn{Output: output, To: to}, beam.GroupByKey(s, keyed)), to)
}

// A run is sorted records of one part.
type run struct {
	Part    int
	Records seq.Batch
}

func byPart(r run) (int, seq.Batch) { return r.Part, r.Records }

func order(key *writable.Type) func(a, b seq.Record) int {
	return func(a, b seq.Record) int {
		if order := key.Compare(a.Key, b.Key); order != 0 {
			return order
		}
		return bytes.Compare(a.Value, b.Value)
	}
}

type partitioner struct {
	Output Output

	key   *writable.Type
	parts map[int][]seq.Record
	size  int
}

func (p *partitioner) Open(context.Context, *files.Results[run]) (err error) {
	p.parts = map[int][]seq.Record{}
	p.key, err = writable.LookupKey(p.Output.Header.KeyClass)
	return err
}

func (p *partitioner) Map(ctx context.Context, b seq.Batch, out *files.Results[run]) error {
	if err := p.Output.Header.Check(b); err != nil {
		return err
	}
	for key, value := range b.All() {
		part := writable.Partition(p.key.Hash(key), p.Output.Parts)
		p.parts[part] = append(p.parts[part], seq.Record{Key: key, Value: value})
	}
	out.Add("RECORDS_WRITTEN", int64(b.Count))
	if p.size += len(b.Data); p.size < sortSize {
		return nil
	}
	return p.Close(ctx, out)
}

func (p *partitioner) Close(_ context.Context, out *files.Results[run]) error {
	for part, records := range p.parts {
		slices.SortFunc(records, order(p.key))
		if err := out.Emit(run{part, seq.BatchOf(records...)}); err != nil {
			return err
		}
	}
	clear(p.parts)
	p.size = 0
	return nil
}

type writeFn struct {
	Output Output
	To     staging.Destination
}

func (fn *writeFn) ProcessElement(ctx context.Context, part int, next func(*seq.Batch) bool, emit func(staging.File)) error {
	staged, err := fn.write(ctx, fmt.Sprintf("part-r-%05d", part), next)
	if err != nil {
		return job.Fail(ctx, err)
	}
	for _, file := range staged {
		emit(file)
	}
	return nil
}

type recordWriter interface {
	Append(key, value []byte) error
	io.Closer
}

func (fn *writeFn) write(ctx context.Context, name string, next func(*seq.Batch) bool) (staged []staging.File, err error) {
	key, err := writable.LookupKey(fn.Output.Header.KeyClass)
	if err != nil {
		return nil, err
	}
	m := merger{compare: order(key), limit: memoryLimit}
	defer m.discard()
	for b := (seq.Batch{}); next(&b); b = (seq.Batch{}) {
		if err := m.add(ctx, b); err != nil {
			return nil, err
		}
	}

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
		err = m.finish(ctx, w)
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
