package seqfile

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/internal/press"
	"github.com/sheaf/sheaf/io/files/internal/ranged"
	"github.com/sheaf/sheaf/io/files/internal/seqparts"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

func init() { batch.RegisterMap[*encoder]() }

// WriteOptions are the options of [Write]. The zero value writes uncompressed,
// unsorted files.
type WriteOptions struct {
	// Codec compresses blocks of records or, with PerRecord, each value alone.
	Codec     seq.Codec
	PerRecord bool
	// Metadata goes into each file's header.
	Metadata map[string]string
	// Parts, if above 0, writes what a Hadoop job with that many reducers would:
	// a folder of part-r-NNNNN files, each sorted by key, with HashPartitioner
	// choosing a key's file. It costs a shuffle.
	Parts int
	// Overwrite and Folder are as in [files.WriteOptions].
	Overwrite, Folder bool
}

// Write writes a PCollection of [Record] as one SequenceFile if path ends in
// ".seq", and otherwise as a folder of them. The output appears whole or not at
// all. A key or value that is not of its class fails the job.
func Write(s beam.Scope, records beam.PCollection, path string, key, value writable.Class, opts WriteOptions) error {
	s = s.Scope("seqfile.Write")
	batches, err := seqparts.Pack(s, "seqfile.Write", records)
	if err != nil {
		return err
	}
	return WriteBatches(s, batches, path, key, value, opts)
}

// WriteBatches is [Write] for a PCollection of [Batch].
func WriteBatches(s beam.Scope, batches beam.PCollection, path string, key, value writable.Class, opts WriteOptions) error {
	if err := batch.Expect[Batch](batches); err != nil {
		return fmt.Errorf("seqfile.WriteBatches: %w", err)
	}
	s = s.Scope("seqfile.WriteBatches")
	e, err := seq.NewEncoder(seq.Header{KeyClass: key, ValueClass: value, Codec: opts.Codec, PerRecord: opts.PerRecord, Metadata: opts.Metadata})
	if err != nil {
		return err
	}
	if opts.Parts != 0 {
		if staging.IsOneFile(path) && !opts.Folder {
			return fmt.Errorf("%s names one file, but sorted parts need a folder", path)
		}
		return seqparts.Write(s, batches, path, seqparts.Output{Header: e.Header(), Parts: opts.Parts}, opts.Overwrite, group)
	}
	if err := ranged.CheckOutput(path); err != nil {
		return err
	}
	chunks, err := batch.Map(s, batches, &encoder{Header: e.Header()}, group, nil)
	if err != nil {
		return err
	}
	framing := files.Framing{Header: e.Preamble(), PartPrefix: "part-m-"}
	if opts.Codec == "" {
		framing.Separator = e.Marker()
	}
	return files.Write(s, chunks, path, framing, files.WriteOptions{Overwrite: opts.Overwrite, Folder: opts.Folder})
}

type encoder struct {
	Header seq.Header

	encoder *seq.Encoder
}

func (e *encoder) Open(context.Context, *files.Results[[]byte]) (err error) {
	e.encoder, err = seq.NewEncoder(e.Header)
	return err
}

func (e *encoder) Map(_ context.Context, b Batch, out *files.Results[[]byte]) error {
	if err := e.Header.Check(b); err != nil {
		return err
	}
	out.Add(CounterRecordsWritten, int64(b.Count))
	if e.Header.Codec == "" && len(b.Data) <= press.MaxBlock {
		return out.Emit(b.Data) // already as the file holds it; the framing adds the markers
	}
	chunk, err := e.encoder.Append(nil, b)
	if err != nil {
		return err
	}
	return out.Emit(chunk)
}
