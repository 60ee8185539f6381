// Package avrofile reads and writes Avro container files in Beam pipelines.
//
// Records are Go structs, whose fields are matched to the schema by name or by
// an `avro:"name"` tag, as github.com/twmb/avro describes. Use [KeyValue] for the
// files of Hadoop's key/value formats. Package container has the file format
// itself, and readers and writers that need no pipeline.
package avrofile

import (
	"context"
	"fmt"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/twmb/avro"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	"github.com/sheaf/sheaf/io/files/internal/ranged"
	"github.com/sheaf/sheaf/io/files/internal/typed"
)

func init() { files.RegisterFormat[rawFormat]() }

// The counters of sources and sinks, in the group "avrofile".
const (
	CounterRecordsRead    = "RECORDS_READ"
	CounterRecordsWritten = "RECORDS_WRITTEN"

	group = "avrofile"
)

// Register makes T usable with [Read] and [Write]. Call it from init.
func Register[T any]() {
	typed.Register[typedFormat[T]]()
	batch.RegisterPack[*packer[T]]()
}

// KeyValue is a record of Hadoop's AvroKeyValueOutputFormat, or an older Pair.
type KeyValue[K, V any] struct {
	Key   K `avro:"key"`
	Value V `avro:"value"`
}

// Batch is a run of records in binary Avro, and their schema.
type Batch struct {
	Schema  string
	Records container.Batch
}

// ReadOptions are the options of [Read].
type ReadOptions struct {
	files.ReadOptions
	// Schema is a reader's schema, to which each file's own is resolved: fields
	// are dropped, filled from defaults and promoted by Avro's rules. Without
	// it, T needs a field for each of the file's.
	Schema string
}

// Read returns a PCollection of the T in container files, split by block. A
// damaged file is an error, whatever opts.Rejects is. T needs [Register].
func Read[T any](s beam.Scope, patterns []string, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("avrofile.Read")
	if opts.Schema != "" {
		if _, err := parse(opts.Schema); err != nil {
			return beam.PCollection{}, err
		}
	}
	inputs, err := files.Match(context.Background(), patterns...)
	if err != nil {
		return beam.PCollection{}, err
	}
	return typed.Read(s, inputs, typedFormat[T]{Schema: opts.Schema}, group, opts.ReadOptions)
}

// ReadBatches returns a PCollection of [Batch], each in its own file's schema.
func ReadBatches(s beam.Scope, patterns []string, opts files.ReadOptions) (beam.PCollection, error) {
	inputs, err := files.Match(context.Background(), patterns...)
	if err != nil {
		return beam.PCollection{}, err
	}
	return files.Read(s.Scope("avrofile.ReadBatches"), inputs, rawFormat{}, group, opts)
}

// ReadSplit is the Read method of a [files.Format] over container files. It calls
// begin with the file's header, and then what that returns with each batch of
// the split, on any core. Errors gain the batch's offset.
func ReadSplit[B any](split *files.Split[B], begin func(container.Header) (Decoder[B], error)) error {
	var decode Decoder[B]
	open := func(file io.Reader, size int64) (*container.Reader, error) {
		r, err := container.NewReader(file, size)
		if err == nil {
			decode, err = begin(r.Header())
		}
		return r, err
	}
	return ranged.Scan(split, open, func(c container.Chunk, out *files.Results[B]) error {
		b, err := c.Decode()
		if err != nil {
			return err
		}
		if err := decode(b, out); err != nil {
			return fmt.Errorf("after byte %d: %w", c.Offset, err)
		}
		return nil
	})
}

// A Decoder turns records into a format's own batches.
type Decoder[B any] func(b container.Batch, out *files.Results[B]) error

type rawFormat struct{}

func (rawFormat) Splittable(files.File) bool { return true }

func (rawFormat) Read(_ context.Context, split *files.Split[Batch]) error {
	return ReadSplit(split, func(h container.Header) (Decoder[Batch], error) {
		return func(b container.Batch, out *files.Results[Batch]) error {
			out.Add(CounterRecordsRead, int64(b.Count))
			return out.Emit(Batch{Schema: h.Schema, Records: b})
		}, nil
	})
}

type typedFormat[T any] struct{ Schema string }

func (typedFormat[T]) Splittable(files.File) bool { return true }

func (f typedFormat[T]) Read(_ context.Context, split *files.Split[typed.Batch[T]]) error {
	return ReadSplit(split, func(h container.Header) (Decoder[typed.Batch[T]], error) {
		schema, err := resolve(h.Schema, f.Schema)
		alias := []avro.Opt{avro.AliasInput()} // a batch is never reused
		return func(b container.Batch, out *files.Results[typed.Batch[T]]) error {
			// The count is not trusted with memory until the records bear it out.
			records := make([]T, 0, min(b.Count, 1<<14))
			err := b.Each(func(data []byte) ([]byte, error) {
				records = append(records, *new(T))
				return schema.Decode(data, &records[len(records)-1], alias...)
			})
			if err != nil {
				return err
			}
			out.Add(CounterRecordsRead, int64(b.Count))
			return out.Emit(typed.Batch[T]{Records: records})
		}, err
	})
}

// A File is an open container file.
type File struct {
	*container.Reader
	io.Closer
}

// Open reads a file's header, and returns a reader of its records that needs no
// pipeline.
func Open(ctx context.Context, file files.File) (File, error) {
	r, closer, err := ranged.Open(ctx, file, container.NewReader)
	return File{r, closer}, err
}
