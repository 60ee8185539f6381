package rya

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func init() {
	files.RegisterFormat[sequenceFormat]()
	batch.RegisterMap[*writableEncoder]()
	writable.Register(writable.Type{Class: row.WritableClass, AppendJSON: appendWritableJSON, Decode: func(b []byte) (any, error) {
		var s term.Statement
		err := new(row.Decoder).DecodeWritable(b, &s)
		return s.Clone(), err
	}})
}

// ReadSequenceFiles returns a PCollection of the [term.Statement]s in SequenceFiles
// whose values, or else whose keys, are RyaStatementWritables. Visibility is passed
// on, not enforced. It counts [CounterStatementsRead].
func ReadSequenceFiles(s beam.Scope, patterns []string, opts files.ReadOptions) (beam.PCollection, error) {
	s = s.Scope("rya.ReadSequenceFiles")
	batches, err := ReadSequenceFileBatches(s, patterns, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return rdf.Unpack(s, batches)
}

// ReadSequenceFileBatches is [ReadSequenceFiles] for a PCollection of [term.Batch].
func ReadSequenceFileBatches(s beam.Scope, patterns []string, opts files.ReadOptions) (beam.PCollection, error) {
	inputs, err := seqfile.Match(context.Background(), patterns...)
	if err != nil {
		return beam.PCollection{}, err
	}
	return files.Read(s.Scope("rya.ReadSequenceFileBatches"), inputs, sequenceFormat{}, group, opts)
}

type sequenceFormat struct{}

func (sequenceFormat) Splittable(files.File) bool { return true }

func (sequenceFormat) Read(_ context.Context, split *files.Split[term.Batch]) error {
	return seqfile.ReadSplit(split, func(h seq.Header) (seqfile.Decoder[term.Batch], error) {
		if h.ValueClass != row.WritableClass && h.KeyClass != row.WritableClass {
			return nil, fmt.Errorf("its keys are %q and its values %q; neither is a RyaStatementWritable", h.KeyClass, h.ValueClass)
		}
		return func(records seqfile.Batch, offset int64, out *files.Results[term.Batch]) error {
			b := term.Batch{File: split.File.Path}
			b.Grow(len(records.Data))
			var d row.Decoder
			var s term.Statement
			for key, value := range records.All() {
				if h.ValueClass != row.WritableClass {
					value = key
				}
				if err := d.DecodeWritable(value, &s); err == nil {
					b.Append(&s)
				} else if err := out.Reject(files.BadRecord{
					Source: b.File, Reason: fmt.Sprintf("a record after byte %d: %v", offset, err), Data: bytes.Clone(value),
				}); err != nil {
					return err
				}
			}
			out.Add(CounterStatementsRead, int64(b.Count))
			return out.Emit(b)
		}, nil
	})
}

// SequenceFileOptions configure [WriteSequenceFiles].
type SequenceFileOptions struct {
	seqfile.WriteOptions
	// Rejects, if set, takes the statements that a RyaStatementWritable cannot
	// hold. Otherwise the first one fails the job.
	Rejects *files.Rejects
}

// WriteSequenceFiles writes a PCollection of [term.Statement], with their metadata,
// as NullWritable keys and RyaStatementWritable values: one file if path ends in
// ".seq", and otherwise a folder. Blank nodes become Rya's IRIs for them. Triple
// terms and text directions are bad records.
func WriteSequenceFiles(s beam.Scope, statements beam.PCollection, path string, opts SequenceFileOptions) error {
	s = s.Scope("rya.WriteSequenceFiles")
	batches, err := rdf.Pack(s, statements)
	if err != nil {
		return err
	}
	return WriteSequenceFileBatches(s, batches, path, opts)
}

// WriteSequenceFileBatches is [WriteSequenceFiles] for a PCollection of [term.Batch].
func WriteSequenceFileBatches(s beam.Scope, batches beam.PCollection, path string, opts SequenceFileOptions) error {
	s = s.Scope("rya.WriteSequenceFileBatches")
	records, err := batch.Map(s, batches, &writableEncoder{}, group, opts.Rejects)
	if err != nil {
		return err
	}
	return seqfile.WriteBatches(s, records, path, writable.Null, row.WritableClass, opts.WriteOptions)
}

type writableEncoder struct {
	keys  row.Encoder
	value []byte
}

func (e *writableEncoder) Map(_ context.Context, in term.Batch, out *batch.Output[seqfile.Batch]) (err error) {
	const framing = 48
	records := seqfile.Batch{Data: make([]byte, 0, in.Size()+framing*in.Len())}
	for i, s := range in.All() {
		if e.value, err = e.keys.AppendWritable(e.value[:0], s); err != nil {
			if err := out.Reject(badStatement(in, i, s, err)); err != nil {
				return err
			}
			continue
		}
		records.Append(nil, e.value)
		if s.Subject.Kind == term.KindBlank || s.Object.Kind == term.KindBlank || s.Graph.Kind == term.KindBlank {
			out.Add(CounterBlankNodesAsIRIs, 1)
		}
	}
	return out.Emit(records)
}

// appendWritableJSON prints terms as N-Triples does, and leaves out what is empty.
func appendWritableJSON(dst, value []byte) ([]byte, error) {
	var s term.Statement
	if err := new(row.Decoder).DecodeWritable(value, &s); err != nil {
		return dst, fmt.Errorf("%w RyaStatementWritable: %w", writable.ErrMalformed, err)
	}
	printed := struct {
		Subject    string `json:"subject"`
		Predicate  string `json:"predicate"`
		Object     string `json:"object"`
		Graph      string `json:"graph,omitempty"`
		Qualifier  string `json:"qualifier,omitempty"`
		Visibility string `json:"visibility,omitempty"`
		Value      []byte `json:"value,omitempty"`
		Timestamp  *int64 `json:"timestamp,omitempty"`
	}{s.Subject.String(), s.Predicate.String(), s.Object.String(), s.Graph.String(), s.Qualifier, s.Visibility, []byte(s.Value), nil}
	if s.Has(term.FieldTimestamp) {
		printed.Timestamp = &s.Timestamp
	}
	b := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(printed)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}
