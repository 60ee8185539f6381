// Package seqfile reads and writes Hadoop's SequenceFiles in Beam pipelines.
//
// Keys and values are serialized Writables, which package writable builds and
// decodes. Package seq has the format itself, and readers and writers that need
// no pipeline.
package seqfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/internal/ranged"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

func init() {
	files.RegisterFormat[format]()
	batch.RegisterUnpack[*unpacker]()
}

type (
	// Record is a key and a value, each a serialized Writable.
	Record = seq.Record
	// Batch is a run of records.
	Batch = seq.Batch
)

// The counters of sources and sinks, in the group "seqfile".
const (
	CounterRecordsRead    = "RECORDS_READ"
	CounterRecordsWritten = "RECORDS_WRITTEN"

	group = "seqfile"
)

// Read returns a PCollection of the [Record]s in SequenceFiles and MapFiles,
// split at sync markers. A file with other key or value classes is an error,
// and so is a damaged one, whatever opts.Rejects is.
func Read(s beam.Scope, patterns []string, key, value writable.Class, opts files.ReadOptions) (beam.PCollection, error) {
	s = s.Scope("seqfile.Read")
	batches, err := ReadBatches(s, patterns, key, value, opts)
	if err != nil {
		return batches, err
	}
	return batch.Unpack(s, batches, &unpacker{})
}

// ReadBatches is [Read] with a PCollection of [Batch].
func ReadBatches(s beam.Scope, patterns []string, key, value writable.Class, opts files.ReadOptions) (beam.PCollection, error) {
	if key == "" || value == "" {
		return beam.PCollection{}, errors.New("reading SequenceFiles needs a key class and a value class")
	}
	inputs, err := Match(context.Background(), patterns...)
	if err != nil {
		return beam.PCollection{}, err
	}
	return files.Read(s.Scope("seqfile.ReadBatches"), inputs, format{key, value}, group, opts)
}

// Match is [files.Match], except that a MapFile stands for its data file.
func Match(ctx context.Context, patterns ...string) ([]files.File, error) {
	matched, err := files.Match(ctx, patterns...)
	mapFiles := map[string]bool{}
	for _, file := range matched {
		if vfs.Base(file.Path) == seq.MapData {
			mapFiles[vfs.Dir(file.Path)] = true
		}
	}
	return slices.DeleteFunc(matched, func(file files.File) bool {
		name := vfs.Base(file.Path)
		return (name == seq.MapIndex || name == "bloom") && mapFiles[vfs.Dir(file.Path)]
	}), err
}

// ReadSplit is the Read method of a [files.Format] over SequenceFiles. It calls
// begin with the file's header, and then what that returns with each batch of
// the split, on any core. The batch's offset is for messages.
func ReadSplit[B any](split *files.Split[B], begin func(seq.Header) (Decoder[B], error)) error {
	var decode Decoder[B]
	open := func(file io.Reader, size int64) (*seq.Reader, error) {
		r, err := seq.NewReader(file, size)
		if err == nil {
			decode, err = begin(r.Header())
		}
		return r, err
	}
	return ranged.Scan(split, open, func(c seq.Chunk, out *files.Results[B]) error {
		b, err := c.Decode()
		if err != nil {
			return err
		}
		return decode(b, c.Offset, out)
	})
}

// A Decoder turns the records stored at an offset into a format's own batches.
type Decoder[B any] func(b Batch, offset int64, out *files.Results[B]) error

// Expect returns an error unless a header has these classes.
func Expect(h seq.Header, key, value writable.Class) error {
	if h.KeyClass != key || h.ValueClass != value {
		return fmt.Errorf("its keys are %q and its values %q, not %q and %q", h.KeyClass, h.ValueClass, key, value)
	}
	return nil
}

type format struct{ Key, Value writable.Class }

func (format) Splittable(files.File) bool { return true }

func (f format) Read(_ context.Context, split *files.Split[Batch]) error {
	return ReadSplit(split, func(h seq.Header) (Decoder[Batch], error) {
		return func(b Batch, _ int64, out *files.Results[Batch]) error {
			out.Add(CounterRecordsRead, int64(b.Count))
			return out.Emit(b)
		}, Expect(h, f.Key, f.Value)
	})
}

type unpacker struct{}

func (*unpacker) Unpack(b Batch, emit func(Record)) error {
	for key, value := range b.All() {
		emit(Record{Key: key, Value: value})
	}
	return nil
}

// A File is an open SequenceFile.
type File struct {
	*seq.Reader
	io.Closer
}

// Open reads a file's header, and returns a reader of its records that needs no
// pipeline.
func Open(ctx context.Context, file files.File) (File, error) {
	r, closer, err := ranged.Open(ctx, file, seq.NewReader)
	return File{r, closer}, err
}
