package tabular

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/csvfile"
	"github.com/sheaf/sheaf/io/files/delimited"
)

// findHeader takes the columns from the first file that has any rows.
func (t *table) findHeader(ctx context.Context, in Input) error {
	if in.Format != "" && t.Text.Dialect == (delimited.Dialect{}) {
		t.Text.Dialect = t.Format.dialect()
	}
	t.Text.Want, t.Text.KeepPadding = nil, true
	for _, name := range in.Key {
		if _, ok := position(name); !ok {
			t.Text.Want = append(t.Text.Want, name)
		}
	}
	for _, file := range t.files {
		h, err := csvfile.ReadHeader(ctx, file, t.Text)
		if err != nil {
			return err
		}
		if h.Names == nil {
			continue
		}
		t.Columns, t.Splittable = h.Names, csvfile.Splittable(h)
		if t.Format == "" && h.Dialect.Separator == '\t' {
			t.Format = TSV
		}
		break
	}
	if t.Format == "" {
		t.Format = CSV
	}
	if t.Columns == nil && !t.Text.NoHeader {
		return fmt.Errorf("%s is empty: it has not even a header", t.Name)
	}
	return nil
}

func (f *rowFormat) readDelimited(ctx context.Context, split *files.Split[rowBatch]) error {
	return csvfile.ReadSplit(ctx, split, f.Table.Text, func(h *delimited.Header) (csvfile.Parser[rowBatch], error) {
		order, err := f.Table.reorder(h.Names)
		if err != nil {
			return nil, err
		}
		if err := f.Table.checkPadding(h.Names, order); err != nil {
			return nil, err
		}
		copier := f.newCopier(h.Dialect, order)
		return func(rows *csvfile.Rows[rowBatch], out *files.Results[rowBatch]) error {
			e, s := f.encoder(), rows.Scanner
			for rows.Next() {
				if copier != nil && s.Regular() {
					copier.copy(e, s)
					continue
				}
				for i, from := range order {
					e.cells[i] = cell{kind: text, data: s.Field(from)}
				}
				if err := e.encode(); err != nil {
					rows.Reject(err)
				}
			}
			return f.done(e, out)
		}, nil
	})
}

// checkPadding refuses a file with a space after each separator if that puts
// one before a key, which would then quietly match nothing.
func (s *shape) checkPadding(names []string, order []int) error {
	for _, i := range s.Key {
		if name := names[order[i]]; order[i] > 0 && strings.HasPrefix(name, " ") && !slices.Contains(s.Text.Want, name) {
			return fmt.Errorf("there is a space after the separator, and it would be part of each key; remove the spaces, or name the column as %q to keep them", name)
		}
	}
	return nil
}

// A copier is the short cut for a file in the output's own dialect. It copies
// runs of neighbouring fields as they are written.
type copier struct {
	dialect delimited.Dialect
	key     []int
	runs    []run
}

type run struct{ from, to int }

// newCopier returns nil if the dialect is not the output's.
func (f *rowFormat) newCopier(d delimited.Dialect, order []int) *copier {
	if !f.Layout.isDelimited() || d != f.Layout.dialect() {
		return nil
	}
	c := &copier{dialect: d}
	for _, i := range f.Table.Key {
		c.key = append(c.key, order[i])
	}
	for _, i := range f.Layout.Sides[f.Source].From {
		if last := len(c.runs) - 1; last >= 0 && c.runs[last].to == order[i] {
			c.runs[last].to++
		} else {
			c.runs = append(c.runs, run{order[i], order[i] + 1})
		}
	}
	return c
}

func (c *copier) copy(e *encoder, s *delimited.Scanner) {
	key := s.Raw(c.key[0], c.key[0]+1)
	empty := len(key) == 0
	if len(c.key) > 1 || !empty && key[0] == '"' && c.dialect.Quoted {
		key, empty = c.spellKey(e, s)
	}
	if len(c.runs) == 1 {
		e.add(key, s.Raw(c.runs[0].from, c.runs[0].to), empty)
		return
	}
	value := e.value[:0]
	for i, r := range c.runs {
		if i > 0 {
			value = append(value, c.dialect.Separator)
		}
		value = append(value, s.Raw(r.from, r.to)...)
	}
	e.value = value
	e.add(key, value, empty)
}

// spellKey writes a key the one way that all equal keys are written.
func (c *copier) spellKey(e *encoder, s *delimited.Scanner) (key []byte, empty bool) {
	key = e.key[:0]
	for _, i := range c.key {
		key = append(key, c.dialect.Separator)
		field := s.Field(i)
		if empty = empty || len(field) == 0; c.dialect.Quoted {
			key, _ = c.dialect.AppendField(key, field)
		} else {
			key = append(key, field...)
		}
	}
	e.key = key
	return key[1:], empty
}
