// Package csvfile reads CSV and TSV files in Beam pipelines.
//
// It takes files as spreadsheets save them; package delimited, which has the
// format itself, says what that covers.
package csvfile

import (
	"context"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/io/files/internal/typed"
)

// The counters of [Read], in the group "csvfile".
const (
	CounterRecordsRead = "RECORDS_READ"
	CounterBlankRows   = "BLANK_ROWS"
	CounterTitleRows   = "TITLE_ROWS" // those above the header
)

// Register makes T usable with [Read]. Call it from init.
func Register[T any]() { typed.Register[format[T]]() }

// ReadOptions are the options of [Read].
type ReadOptions struct {
	files.ReadOptions
	// Text overrides what is otherwise detected in each file.
	Text delimited.Options
}

// Read returns a PCollection of T, with one element for each row of the files
// that the patterns match. T is a struct, and needs [Register].
//
// Each field is filled from the column of its name, or of the name in its
// `csv:"name"` tag, ignoring letter case, spaces and underscores. `csv:"-"` leaves
// a field out. Other columns are ignored, but a missing one is an error.
//
// A field is a string, a bool, a number or an encoding.TextUnmarshaler, or a
// pointer to one, which an empty cell leaves nil. A cell that does not fit its
// field makes the row a bad record. Under a header written as "id, name, town",
// the space after each separator is no part of a cell.
func Read[T any](s beam.Scope, patterns []string, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("csvfile.Read")
	fields, err := fieldsOf(reflect.TypeFor[T]())
	if err != nil {
		return beam.PCollection{}, err
	}
	inputs, err := files.Match(context.Background(), patterns...)
	if err != nil {
		return beam.PCollection{}, err
	}
	f := format[T]{Text: opts.Text}
	f.Text.Want = slices.Clone(f.Text.Want)
	for _, field := range fields {
		f.Text.Want = append(f.Text.Want, field.column)
	}
	header, err := ReadHeader(context.Background(), inputs[0], f.Text)
	if err != nil {
		return beam.PCollection{}, err
	}
	f.Lines = Splittable(header)
	return typed.Read(s, inputs, f, "csvfile", opts.ReadOptions)
}

type format[T any] struct {
	Text  delimited.Options
	Lines bool // the first file is splittable, so the others probably are
}

func (f format[T]) Splittable(files.File) bool { return f.Lines }

func (f format[T]) Read(ctx context.Context, split *files.Split[typed.Batch[T]]) error {
	return ReadSplit(ctx, split, f.Text, func(h *delimited.Header) (Parser[typed.Batch[T]], error) {
		fields, err := fieldsOf(reflect.TypeFor[T]())
		for i := 0; i < len(fields) && err == nil; i++ {
			fields[i].position, err = h.Index(fields[i].column)
		}
		return func(rows *Rows[typed.Batch[T]], out *files.Results[typed.Batch[T]]) error {
			var records []T
			for rows.Next() {
				records = append(records, *new(T))
				if err := fill(reflect.ValueOf(&records[len(records)-1]).Elem(), fields, rows.Scanner); err != nil {
					records = records[:len(records)-1]
					rows.Reject(err)
				}
			}
			out.Add(CounterRecordsRead, int64(len(records)))
			return out.Emit(typed.Batch[T]{Records: records})
		}, err
	})
}
