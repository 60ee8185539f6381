// Package dump turns SequenceFiles, MapFiles and Avro container files into JSON
// Lines, whatever their classes and schemas.
package dump

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	_ "github.com/sheaf/sheaf/io/table/hbase" // prints HBase's rows
)

func init() { files.RegisterFormat[format]() }

// CounterRecordsRead counts the records printed, in the group "dump".
const CounterRecordsRead = "RECORDS_READ"

// Read returns a PCollection of []byte chunks of whole lines, for [files.Write].
// Each file's format is told by its first bytes.
//
// A SequenceFile's record is {"key":...,"value":...}, with each side as
// package writable prints it, or as {"hex":"..."} if its class is not
// registered. An Avro record is plain JSON. A side that is not of its class is a
// bad record; a damaged file is always an error.
func Read(s beam.Scope, patterns []string, opts files.ReadOptions) (beam.PCollection, error) {
	inputs, err := seqfile.Match(context.Background(), patterns...)
	if err != nil {
		return beam.PCollection{}, err
	}
	return files.Read(s.Scope("dump.Read"), inputs, format{}, "dump", opts)
}

type format struct{}

func (format) Splittable(files.File) bool { return true }

func (format) Read(_ context.Context, split *files.Split[[]byte]) error {
	r, err := split.Open(0)
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(r, int64(len(container.Magic))))
	switch err := errors.Join(err, r.Close()); {
	case err != nil:
		return err
	case string(head) == container.Magic:
		return avrofile.ReadSplit(split, printRecords)
	case bytes.HasPrefix(head, []byte(seq.Magic)):
		return seqfile.ReadSplit(split, func(h seq.Header) (seqfile.Decoder[[]byte], error) { return printPairs(split.File, h) })
	case len(head) == 0:
		return errors.New("the file is empty, so it is not a SequenceFile or an Avro container file")
	}
	return errors.New("not a SequenceFile or an Avro container file")
}

func parse(text string) (*avro.Schema, error) {
	schema, err := avro.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the Avro schema: %w", err)
	}
	return schema, nil
}

func printRecords(h container.Header) (avrofile.Decoder[[]byte], error) {
	schema, err := parse(h.Schema)
	return func(b container.Batch, out *files.Results[[]byte]) error {
		lines := newLines(out, 3*len(b.Data))
		err := b.Each(func(data []byte) (rest []byte, err error) {
			if lines.text, rest, err = schema.CutJSON(lines.text, data); err != nil {
				return nil, err
			}
			return rest, lines.end()
		})
		if err != nil {
			return err
		}
		return lines.flush()
	}, err
}

func printPairs(file files.File, h seq.Header) (seqfile.Decoder[[]byte], error) {
	printKey, keyErr := printer(h.KeyClass, h.Metadata)
	printValue, valueErr := printer(h.ValueClass, h.Metadata)
	return func(b seq.Batch, offset int64, out *files.Results[[]byte]) error {
		lines := newLines(out, len(b.Data)+32*b.Count)
		for key, value := range b.All() {
			text, err := printKey(append(lines.text, `{"key":`...), key)
			if err == nil {
				text, err = printValue(append(text, `,"value":`...), value)
			}
			if err != nil {
				reason := fmt.Sprintf("a record after byte %d: %v", offset, err)
				var stored seq.Batch
				stored.Append(key, value)
				err = out.Reject(files.BadRecord{Source: file.Path, Reason: reason, Data: stored.Data})
			} else {
				lines.text = append(text, '}')
				err = lines.end()
			}
			if err != nil {
				return err
			}
		}
		return lines.flush()
	}, cmp.Or(keyErr, valueErr)
}

func printer(class writable.Class, metadata map[string]string) (func(dst, value []byte) ([]byte, error), error) {
	schemaKey := map[writable.Class]string{seq.AvroKey: seq.AvroKeySchema, seq.AvroValue: seq.AvroValueSchema}[class]
	if text, ok := metadata[schemaKey]; ok && schemaKey != "" {
		schema, err := parse(text)
		return func(dst, value []byte) ([]byte, error) {
			dst, rest, err := schema.CutJSON(dst, value)
			if len(rest) > 0 {
				err = fmt.Errorf("%d bytes follow the Avro value", len(rest))
			}
			return dst, err
		}, err
	}
	if t, err := writable.Lookup(class); err == nil {
		return t.AppendJSON, nil
	}
	return func(dst, value []byte) ([]byte, error) {
		return append(hex.AppendEncode(append(dst, `{"hex":"`...), value), `"}`...), nil
	}, nil
}

// chunkSize bounds the text held at once, which can be far larger than its block.
const chunkSize = 1 << 20

type lines struct {
	out   *files.Results[[]byte]
	text  []byte
	count int64
}

func newLines(out *files.Results[[]byte], size int) *lines {
	return &lines{out: out, text: make([]byte, 0, min(size, chunkSize+4<<10))}
}

// end finishes a line.
func (l *lines) end() error {
	l.text = append(l.text, '\n')
	if l.count++; len(l.text) < chunkSize {
		return nil
	}
	err := l.flush()
	*l = *newLines(l.out, 2*chunkSize)
	return err
}

func (l *lines) flush() error {
	l.out.Add(CounterRecordsRead, l.count)
	return l.out.Emit(l.text)
}
