package kiji

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/csvfile"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/table"
)

// delimitedRecord stages a record, whose field positions[i] is source i.
func (w *rowWriter) delimitedRecord(record *delimited.Scanner, m *mapping, positions []int) error {
	for i, column := range m.columns {
		text := record.Field(positions[i])
		if len(text) == 0 {
			w.lacking++
			continue
		}
		err := w.stage(column, m.qualifiers[i], -1, func(e *cell.Encoder, dst []byte, schema string) ([]byte, error) {
			return e.AppendText(dst, text, schema)
		})
		if err != nil && len(bytes.TrimSpace(text)) == 0 && !cell.IsStoreError(err) {
			w.lacking++ // spaces are a value only in a column that holds text
		} else if err != nil {
			return err
		}
	}
	return w.identify(m, func(source int) []byte { return record.Field(positions[source]) })
}

func (im *importer) readDelimited(ctx context.Context, c *codec, m *mapping, split *files.Split[*table.Mutations], dialect delimited.Dialect) error {
	opts := delimited.Options{Dialect: dialect, Separator: im.Separator, Encoding: im.Encoding, NoHeader: im.Header != nil}
	if !opts.NoHeader {
		opts.Want = m.sources
	}
	totals := sync.OnceValues(func() ([]byte, error) { return findTotals(ctx, split.File, opts) })
	return csvfile.ReadSplit(ctx, split, opts, func(header *delimited.Header) (_ csvfile.Parser[*table.Mutations], err error) {
		names, positions := header.Names, make([]int, len(m.sources))
		if opts.NoHeader {
			if names = im.Header; len(names) != len(header.Names) {
				return nil, fmt.Errorf("the first row has %d fields, but the given header names %d", len(header.Names), len(names))
			}
		}
		for i, source := range m.sources {
			if positions[i], err = delimited.Index(names, source); err != nil {
				return nil, err
			}
		}
		return func(rows *csvfile.Rows[*table.Mutations], out *importResults) error {
			w, id := im.newRowWriter(c, 2*rows.Size), positions[len(m.columns)]
			for rows.Next() {
				if opts.NoHeader && string(rows.Scanner.Field(id)) == names[id] && slices.Equal(rows.Scanner.Strings(), names) {
					continue // the file has the header after all
				}
				if totalsLabel(rows.Scanner) >= 0 {
					if last, err := totals(); err != nil {
						return fmt.Errorf("%s: %w", split.File.Path, err)
					} else if bytes.Equal(last, rows.Scanner.Record()) {
						rows.Reject(errTotals)
						continue
					}
				}
				if err := w.finish(w.delimitedRecord(rows.Scanner, m, positions)); cell.IsStoreError(err) {
					return err
				} else if err != nil {
					rows.Reject(err)
				}
			}
			return w.emit(out)
		}, nil
	})
}
