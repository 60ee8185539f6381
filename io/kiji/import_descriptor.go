package kiji

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/csvfile"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// ImportDescriptor is Kiji's description of a bulk import. A source is the name
// of a CSV or TSV field, or a dotted path into a JSON object.
type ImportDescriptor struct {
	Table           string         `json:"name"`
	Families        []ImportFamily `json:"families"`
	IDSource        string         `json:"entityIdSource"`
	TimestampSource string         `json:"overrideTimestampSource"`
	Version         string         `json:"version"`

	source descriptor.Source
}

// ImportFamily lists the columns to fill in one family.
type ImportFamily struct {
	Name    string         `json:"name"`
	Columns []ImportColumn `json:"columns"`
}

// ImportColumn fills a column from a source.
type ImportColumn struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// ParseImportDescriptor reads a descriptor, in the lenient JSON of a layout. Its
// errors read "name:LINE: FIELD: cause".
func ParseImportDescriptor(name string, text []byte) (*ImportDescriptor, error) {
	d := new(ImportDescriptor)
	var err error
	if d.source, err = descriptor.Read(name, text, descriptor.Import(), d); err != nil {
		return nil, err
	}
	if !strings.HasPrefix(d.Version, "import-1.") {
		return nil, d.source.Root().Field("version").Errorf(`%q is not "import-1.0"`, d.Version)
	}
	return d, nil
}

// mapping is a descriptor bound to a table.
type mapping struct {
	// sources are those of the columns, then the id's, then the timestamp's if any.
	sources    []string
	paths      [][]string
	columns    []*layout.Column
	qualifiers [][]byte // in map families
}

// bind returns nil for a nil descriptor.
func (d *ImportDescriptor) bind(c *codec) (*mapping, error) {
	if d == nil {
		return nil, nil
	}
	m, root := new(mapping), d.source.Root()
	if d.Table != c.ref.Table {
		return nil, root.Field("name").Errorf("the descriptor is for table %s, not %s", d.Table, c.ref.Table)
	}
	seen := map[string]bool{}
	for i, family := range d.Families {
		for j, target := range family.Columns {
			column, stored, err := c.column(joinName(family.Name, target.Name))
			if err == nil && seen[column.Family.Stored+":"+stored] {
				err = errors.New("the column is listed twice")
			}
			if err != nil {
				return nil, root.Item("families", i).Item("columns", j).Field("name").Errorf("%w", err)
			}
			seen[column.Family.Stored+":"+stored] = true
			m.sources, m.columns = append(m.sources, target.Source), append(m.columns, column)
			m.qualifiers = append(m.qualifiers, []byte(stored[len(column.Stored):]))
		}
	}
	if len(m.columns) == 0 {
		return nil, root.Field("families").Errorf("no column is listed")
	}
	if keys := c.layout.Keys(); keys.Encoding == entity.Formatted && keys.NullableStart > 1 {
		return nil, root.Field("entityIdSource").Errorf("one source cannot fill the table's %d required key components; import JSON Lines with %q instead", keys.NullableStart, idMember)
	}
	if m.sources = append(m.sources, d.IDSource); d.TimestampSource != "" {
		m.sources = append(m.sources, d.TimestampSource)
	}
	for _, source := range m.sources {
		m.paths = append(m.paths, strings.Split(source, "."))
	}
	return m, nil
}

// identify sets the record's key and timestamp from the text of their sources.
func (w *rowWriter) identify(m *mapping, field func(source int) []byte) (err error) {
	n, keys := len(m.columns), w.layout.Keys()
	text := field(n)
	if len(bytes.TrimSpace(text)) == 0 {
		return fmt.Errorf("%s, the entity id, is missing or empty", m.sources[n])
	}
	id := entity.Bytes(text)
	if keys.Encoding == entity.Formatted && keys.Components[0].Type != entity.String {
		if number, ok := jsondoc.ParseInt(bytes.TrimSpace(text)); ok {
			id = entity.Int(number)
		}
	} else if !utf8.Valid(text) {
		return fmt.Errorf("%s: %.40q is not UTF-8; save the file as UTF-8", m.sources[n], text)
	}
	w.ids = append(w.ids, id)
	if w.key, err = keys.AppendKey(w.key[:0], w.ids); err == nil && n+1 < len(m.sources) {
		n++
		w.timestamp, err = parseTimestamp(bytes.TrimSpace(field(n)))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.sources[n], err)
	}
	return nil
}

// follow returns the value at a path, unless it is absent or null.
func follow(v jsondoc.Value, path []string) (_ jsondoc.Value, ok bool) {
	for _, step := range path {
		if v, ok = v.Get(step); !ok {
			return v, false
		}
	}
	return v, v.Kind() != jsondoc.Null
}

func (w *rowWriter) jsonRecord(root jsondoc.Value, m *mapping) error {
	for i, column := range m.columns {
		v, ok := follow(root, m.paths[i])
		if !ok {
			w.lacking++
			continue
		}
		if err := w.stage(column, m.qualifiers[i], -1, func(e *cell.Encoder, dst []byte, schema string) ([]byte, error) {
			out, err := e.AppendJSON(dst, v, schema)
			if err != nil && v.Kind() < jsondoc.Array { // Kiji converts through text, so "7" is a number
				return e.AppendText(dst, v.Bytes(), schema)
			}
			return out, err
		}); err != nil {
			return err
		}
	}
	return w.identify(m, func(source int) []byte {
		if v, ok := follow(root, m.paths[source]); ok {
			return v.Bytes()
		}
		return nil
	})
}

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
