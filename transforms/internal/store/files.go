package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

var fileReaders = map[Kind]func(context.Context, *Spec, files.File, adder) error{
	Text: readText, SeqFile: binaryFile(readSeq), AvroRecord: binaryFile(readAvro), AvroKeyValue: binaryFile(readAvro),
}

// binaryFile opens a file for read, and names it and the record in errors.
func binaryFile(read func(*Spec, io.Reader, adder) error) func(context.Context, *Spec, files.File, adder) error {
	return func(ctx context.Context, spec *Spec, file files.File, add adder) error {
		r, err := files.Open(ctx, file)
		if err == nil {
			defer r.Close()
			records := 0
			err = read(spec, r, func(key, value field) error {
				records++
				if err := add(key, value); err != nil {
					return fmt.Errorf("record %d: %w", records, err)
				}
				return nil
			})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
		return nil
	}
}

func readSeq(_ *Spec, file io.Reader, add adder) error {
	r, err := seq.NewReader(file, -1)
	if err != nil {
		return err
	}
	var record seq.Record
	header := r.Header()
	readKey, err := seqField(header.KeyClass, header.Metadata[seq.AvroKeySchema], &record.Key)
	if err != nil {
		return err
	}
	readValue, err := seqField(header.ValueClass, header.Metadata[seq.AvroValueSchema], &record.Value)
	if err != nil {
		return err
	}
	for record, err = range r.Records() {
		if err == nil {
			err = add(readKey, readValue)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// seqField reads whatever src holds at the time.
func seqField(class writable.Class, schemaText string, src *[]byte) (field, error) {
	if class == seq.AvroKey || class == seq.AvroValue {
		schema, err := avro.Parse(schemaText)
		return func(target any) error { return schema.Decode(*src, target) }, err
	}
	t, err := writable.Lookup(class)
	return func(target any) error {
		value, err := t.Decode(*src)
		if err == nil && value != nil && !assign(reflect.ValueOf(target).Elem(), reflect.ValueOf(value)) {
			err = fmt.Errorf("the %s %v does not fit the store's type, %v", class.SimpleName(), value, reflect.TypeOf(target).Elem())
		}
		return err
	}, err
}

// assign sets to from a value of the same kind, unless that would change it.
func assign(to, from reflect.Value) bool {
	switch {
	case to.Type() == reflect.TypeFor[datum.Null]():
		return true
	case from.Type().AssignableTo(to.Type()):
	case from.CanInt() && to.CanInt() && !to.OverflowInt(from.Int()):
	case from.CanFloat() && to.Kind() == reflect.Float64:
	case from.Kind() == reflect.Slice && to.Kind() == reflect.String && from.CanConvert(to.Type()):
	case from.Kind() == to.Kind() && !from.CanInt() && from.CanConvert(to.Type()):
	default:
		return false
	}
	to.Set(from.Convert(to.Type()))
	return true
}

func readAvro(spec *Spec, file io.Reader, add adder) error {
	r, err := container.NewReader(file, -1)
	if err != nil {
		return err
	}
	writer, err := avro.Parse(r.Header().Schema)
	if err != nil {
		return err
	}
	reader, err := avro.Parse(cmp.Or(spec.ReaderSchema, r.Header().Schema))
	if err != nil {
		return fmt.Errorf("the reader schema: %w", err)
	}
	var record []byte
	readKey, err := avroField(reader, cmp.Or(spec.KeyField, "key"), &record)
	readValue := func(target any) error { return reader.Decode(record, target) }
	if err == nil && spec.Kind == AvroKeyValue {
		readValue, err = avroField(reader, "value", &record)
	}
	if err != nil {
		return err
	}
	resolver := avro.Resolve(writer, reader)
	for batch, err := range r.Batches() {
		if err != nil {
			return err
		}
		var refused error // it names its record already
		err = batch.Each(func(data []byte) (rest []byte, err error) {
			if record, rest, err = writer.Cut(data); err != nil {
				return nil, err
			}
			if record, err = resolver.Convert(record); err != nil {
				return nil, err
			}
			refused = add(readKey, readValue)
			return rest, refused
		})
		if err != nil {
			return cmp.Or(refused, err)
		}
	}
	return nil
}

// avroField reads one field of whatever record holds at the time.
func avroField(schema *avro.Schema, name string, record *[]byte) (field, error) {
	var names []string
	for _, f := range schema.Fields {
		names = append(names, f.Name)
	}
	at := slices.Index(names, name)
	if at < 0 {
		return nil, fmt.Errorf("%s has no field %q; its fields are: %s", schema.Label(), name, strings.Join(names, ", "))
	}
	return func(target any) (err error) {
		rest := *record
		for i := 0; i < at && err == nil; i++ {
			_, rest, err = schema.Fields[i].Schema.Cut(rest)
		}
		if err != nil {
			return err
		}
		return schema.Fields[at].Schema.Decode(rest, target)
	}, nil
}
