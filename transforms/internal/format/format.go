// Package format encodes runs of pairs in the file formats of a gather job.
package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// The names of the formats.
const (
	Text      = "text"
	Seq       = "seq"
	Map       = "map"
	Avro      = "avro"
	AvroKV    = "avrokv"
	JSONLines = "jsonl"
	CSV       = "csv"
)

// Names lists the formats.
var Names = []string{Text, Seq, Map, Avro, AvroKV, JSONLines, CSV}

// A Format is the way in which the files of one job are written. It travels as
// JSON. A file is the Preamble, and then what [Format.Encoder] makes of any runs.
type Format struct {
	Name      string
	Types     datum.PairType
	Preamble  []byte
	Extension string
	// Compression is the codec that is left for the whole file.
	Compression string

	Separator string
	Exact     bool // CSV fields that look like formulas are left so
	Seq       seq.Header
	Avro      container.Header
}

// New returns a format. SequenceFiles and Avro files apply the compression to
// their blocks. The separator is that of text, and a tab by default.
func New(name string, types datum.PairType, compression, separator string) (*Format, error) {
	f := &Format{Name: name, Types: types, Compression: compression, Separator: cmp.Or(separator, "\t")}
	switch name {
	case Text:
	case JSONLines:
		f.Extension = ".jsonl"
	case CSV:
		f.Extension, f.Preamble = ".csv", csvHeader(types)
	case Seq, Map:
		return f, f.setSeq()
	case Avro, AvroKV:
		return f, f.setAvro()
	default:
		return nil, fmt.Errorf("there is no file format %q; choose from %s", name, strings.Join(Names, ", "))
	}
	return f, nil
}

func (f *Format) setSeq() error {
	key, value := f.Types.Key, f.Types.Value
	h := seq.Header{
		KeyClass: cmp.Or(key.Class, seq.AvroKey), ValueClass: cmp.Or(value.Class, seq.AvroValue),
		Codec: seq.Codec(f.Compression), Metadata: map[string]string{},
	}
	if key.Class == "" {
		if h.Metadata[seq.AvroKeySchema] = key.Schema.String(); f.Name == Map {
			return fmt.Errorf("the keys of a MapFile must be strings, bytes or numbers, and these are of type %s", key.Name)
		}
	}
	if value.Class == "" {
		h.Metadata[seq.AvroValueSchema] = value.Schema.String()
	}
	e, err := seq.NewEncoder(h)
	if err == nil {
		f.Seq, f.Preamble, f.Compression = e.Header(), e.Preamble(), ""
	}
	return err
}

func (f *Format) setAvro() error {
	h := container.Header{Schema: f.Types.Key.Schema.String(), Codec: container.Codec(f.Compression)}
	if f.Name == AvroKV {
		h.Schema = container.KeyValueSchema(avro.PairText(f.Types.Key.Schema, f.Types.Value.Schema, "org.apache.avro.mapreduce"))
	}
	if h.Codec == "zstd" {
		h.Codec = container.Zstd
	}
	if _, err := avro.Parse(h.Schema); err != nil {
		return fmt.Errorf("the pairs have no Avro schema: %w", err)
	}
	e, err := container.NewEncoder(h)
	if err == nil {
		f.Avro, f.Preamble, f.Extension, f.Compression = e.Header(), e.Preamble(), ".avro", ""
	}
	return err
}

// An Encoder turns a run of pairs into a new chunk of a file, and also returns
// their number. It is not safe for concurrent use.
type Encoder func(pairs []byte) (chunk []byte, count int, err error)

// Encoder returns an Encoder for any format but Map.
func (f *Format) Encoder() (Encoder, error) {
	switch f.Name {
	case Seq:
		e, err := seq.NewEncoder(f.Seq)
		var records seq.Batch
		return func(pairs []byte) ([]byte, int, error) {
			f.Records(&records, pairs)
			chunk, err := e.Append(nil, records)
			return chunk, records.Count, err
		}, err
	case Avro, AvroKV:
		e, err := container.NewEncoder(f.Avro)
		var records container.Batch
		return func(pairs []byte) ([]byte, int, error) {
			records = container.Batch{Data: records.Data[:0]}
			for key, value := range kv.All(pairs) {
				if records.Data = append(records.Data, key...); f.Name == AvroKV {
					records.Data = append(records.Data, value...)
				}
				records.Count++
			}
			chunk, err := e.Append(nil, records)
			return chunk, records.Count, err
		}, err
	}
	w := &lineWriter{Format: f}
	line := map[string]func(key, value []byte) error{Text: w.text, JSONLines: w.json, CSV: w.csv}[f.Name]
	return func(pairs []byte) (_ []byte, count int, err error) {
		w.out = w.out[:0]
		for key, value := range kv.All(pairs) {
			if err := line(key, value); err != nil {
				return nil, 0, fmt.Errorf("cannot write the key %s as %s: %w", f.Types.Key.Show(key), f.Name, err)
			}
			count++
		}
		return slices.Clone(w.out), count, nil
	}, nil
}

// Records fills b with a run of pairs, as a SequenceFile holds them.
func (f *Format) Records(b *seq.Batch, pairs []byte) {
	*b = seq.Batch{Data: b.Data[:0]}
	var k, v []byte
	for key, value := range kv.All(pairs) {
		k, v = f.Types.Key.AppendWritable(k[:0], key), f.Types.Value.AppendWritable(v[:0], value)
		b.Append(k, v)
	}
}
