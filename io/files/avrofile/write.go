package avrofile

import (
	"bytes"
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/twmb/avro"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	"github.com/sheaf/sheaf/io/files/internal/ranged"
	"github.com/sheaf/sheaf/io/files/internal/typed"
)

func init() { batch.RegisterMap[*encoder]() }

// WriteOptions are the options of [Write]. The zero value writes uncompressed files.
type WriteOptions struct {
	// Schema is the files' schema. [Write] derives one from T by default, which
	// for a [KeyValue] is Hadoop's KeyValuePair. [WriteBatches] requires it.
	Schema string
	Codec  container.Codec
	// Metadata goes into each file's header.
	Metadata map[string][]byte
	// Overwrite and Folder are as in [files.WriteOptions].
	Overwrite, Folder bool
}

// Write writes a PCollection of T as one container file if path ends in ".avro",
// and otherwise as a folder of them. The output appears whole or not at all. T
// needs [Register].
func Write[T any](s beam.Scope, records beam.PCollection, path string, opts WriteOptions) error {
	s = s.Scope("avrofile.Write")
	if opts.Schema == "" {
		var naming []avro.SchemaOpt
		if _, ok := any(*new(T)).(interface{ isKeyValue() }); ok {
			naming = append(naming, avro.WithName("KeyValuePair"), avro.WithNamespace("org.apache.avro.mapreduce"))
		}
		schema, err := avro.SchemaFor[T](naming...)
		if err != nil {
			return fmt.Errorf("no Avro schema follows from %v, so set Schema: %w", reflect.TypeFor[T](), err)
		}
		opts.Schema = schema.String()
	}
	batches, err := batch.Pack(s, records, &packer[T]{Schema: opts.Schema})
	if err != nil {
		return fmt.Errorf("avrofile.Write: %w", typed.NeedsRegister[T](group, err))
	}
	return WriteBatches(s, batches, path, opts)
}

func (KeyValue[K, V]) isKeyValue() {}

// WriteBatches is [Write] for a PCollection of [Batch]. A batch whose schema is
// not opts.Schema fails the job.
func WriteBatches(s beam.Scope, batches beam.PCollection, path string, opts WriteOptions) error {
	if err := batch.Expect[Batch](batches); err != nil {
		return fmt.Errorf("avrofile.WriteBatches: %w", err)
	}
	s = s.Scope("avrofile.WriteBatches")
	e, err := container.NewEncoder(container.Header{Schema: opts.Schema, Codec: opts.Codec, Metadata: opts.Metadata})
	if err != nil {
		return err
	}
	if _, err := parse(opts.Schema); err != nil {
		return err
	}
	if err := ranged.CheckOutput(path); err != nil {
		return err
	}
	chunks, err := batch.Map(s, batches, &encoder{Header: e.Header()}, group, nil)
	if err != nil {
		return err
	}
	framing := files.Framing{Header: e.Preamble(), PartPrefix: "part-m-", Extension: ".avro"}
	return files.Write(s, chunks, path, framing, files.WriteOptions{Overwrite: opts.Overwrite, Folder: opts.Folder})
}

type encoder struct {
	Header container.Header

	encoder *container.Encoder
}

func (e *encoder) Open(context.Context, *files.Results[[]byte]) (err error) {
	e.encoder, err = container.NewEncoder(e.Header)
	return err
}

func (e *encoder) Map(_ context.Context, b Batch, out *files.Results[[]byte]) error {
	if b.Schema != e.Header.Schema {
		if err := sameBytes(b.Schema, e.Header.Schema); err != nil {
			return err
		}
	}
	block, err := e.encoder.Append(nil, b.Records)
	if err != nil {
		return err
	}
	out.Add(CounterRecordsWritten, int64(b.Records.Count))
	return out.Emit(block)
}

// sameBytes returns an error unless two schemas differ only in what does not
// affect their encoding.
func sameBytes(have, want string) error {
	var canonical [2][]byte
	for i, text := range [...]string{have, want} {
		schema, err := parse(text)
		if err != nil {
			return err
		}
		canonical[i] = schema.Canonical()
	}
	if !bytes.Equal(canonical[0], canonical[1]) {
		return fmt.Errorf("a batch has the schema %s, not the output's %s", canonical[0], canonical[1])
	}
	return nil
}

type packer[T any] struct {
	Schema string

	schema  *avro.Schema
	record  T // gives the encoder an address without an allocation for each record
	records container.Batch
}

func (p *packer[T]) Add(record T) (full bool, err error) {
	if p.schema == nil {
		if p.schema, err = parse(p.Schema); err != nil {
			return false, err
		}
	}
	p.record = record
	data, err := p.schema.AppendEncode(p.records.Data, &p.record)
	if err != nil {
		return false, err
	}
	p.records = container.Batch{Data: data, Count: p.records.Count + 1}
	return max(len(data), p.records.Count) >= batch.TargetSize, nil
}

func (p *packer[T]) Take() Batch {
	records := p.records
	p.records = container.Batch{Data: make([]byte, 0, min(len(records.Data), batch.TargetSize)+4<<10)}
	return Batch{Schema: p.Schema, Records: records}
}
