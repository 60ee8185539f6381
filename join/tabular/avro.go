package tabular

import (
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
)

// findFields takes the columns from a file's schema.
func (t *table) findFields(ctx context.Context, file files.File) error {
	f, err := avrofile.Open(ctx, file)
	if err != nil {
		return err
	}
	defer f.Close()
	t.AvroSchema = f.Header().Schema
	if _, t.Columns, err = parseRecordSchema(t.AvroSchema); err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	return nil
}

func parseRecordSchema(text string) (schema *avro.Schema, names []string, err error) {
	if schema, err = avro.Parse(text); err != nil {
		return nil, nil, err
	}
	if len(schema.Fields) == 0 {
		return nil, nil, fmt.Errorf("it holds values of type %s, not records with fields", schema.Label())
	}
	for _, field := range schema.Fields {
		names = append(names, field.Name)
	}
	return schema, names, nil
}

// An avroReader splits one file's records into cells.
type avroReader struct {
	written *avro.Schema
	convert *avro.Resolver   // to the input's schema; nil if that is the file's
	fields  []*avro.Schema   // of the input's schema
	scalars []*avro.Resolver // for each field that is needed as text
}

func (f *rowFormat) newAvroReader(h container.Header) (*avroReader, error) {
	written, names, err := parseRecordSchema(h.Schema)
	if err != nil {
		return nil, err
	}
	r, schema := &avroReader{written: written}, written
	if h.Schema != f.Table.AvroSchema {
		// Resolution would quietly drop a field that only this file has.
		if _, err := f.Table.reorder(names); err != nil {
			return nil, err
		}
		if schema, err = avro.Parse(f.Table.AvroSchema); err != nil {
			return nil, err
		}
		r.convert = avro.Resolve(written, schema)
	}
	for i, field := range schema.Fields {
		r.fields, r.scalars = append(r.fields, field.Schema), append(r.scalars, nil)
		if slices.Contains(f.Table.Key, i) || f.Layout.Format != Avro && f.Layout.Sides[f.Source].From != nil {
			r.scalars[i] = avro.Resolve(field.Schema, field.Schema)
		}
	}
	return r, nil
}

func (f *rowFormat) readAvro(split *files.Split[rowBatch]) error {
	return avrofile.ReadSplit(split, func(h container.Header) (avrofile.Decoder[rowBatch], error) {
		r, err := f.newAvroReader(h)
		return func(b container.Batch, out *files.Results[rowBatch]) error {
			e := f.encoder()
			var scratch []byte
			err := b.Each(func(data []byte) ([]byte, error) {
				record, rest, err := r.written.Cut(data)
				if err != nil {
					return nil, err
				}
				if scratch, err = r.split(e.cells, record, scratch[:0]); err == nil {
					err = e.encode()
				}
				if err != nil {
					shown, _ := r.written.AppendJSON(nil, record)
					err = out.Reject(files.BadRecord{Source: split.File.Path, Reason: err.Error(), Data: shown})
				}
				return rest, err
			})
			if err != nil {
				return err
			}
			return f.done(e, out)
		}, err
	})
}

// split fills the cells of a record, appending to scratch what they need kept.
func (r *avroReader) split(cells []cell, record, scratch []byte) (_ []byte, err error) {
	if r.convert != nil {
		if record, err = r.convert.Convert(record); err != nil {
			return scratch, err
		}
	}
	for i, field := range r.fields {
		var value []byte
		var v avro.Scalar
		if value, record, err = field.Cut(record); err == nil && r.scalars[i] != nil {
			err = r.scalars[i].Scalar(value, &v)
		}
		if cells[i] = (cell{kind: text, data: v.Bytes}); err == nil && v.Type != avro.String {
			start := len(scratch)
			if scratch, err = field.AppendJSON(scratch, value); err == nil {
				cells[i], err = cellOfJSON(scratch[start:])
			}
		}
		if cells[i].binary = value; err != nil {
			return scratch, err
		}
	}
	return scratch, nil
}
