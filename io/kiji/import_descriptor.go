package kiji

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

// ImportDescriptor is Kiji's description of a bulk import, which maps the fields
// of records to columns. Get one from [ParseImportDescriptor].
type ImportDescriptor struct {
	spec   importSpec
	source descriptor.Source
}

// An importSpec is what a descriptor says. A source is the name of a CSV or TSV
// field, or a dotted path into a JSON object.
type importSpec struct {
	Table    string `json:"name"`
	Families []struct {
		Name    string `json:"name"`
		Columns []struct {
			Name   string `json:"name"`
			Source string `json:"source"`
		} `json:"columns"`
	} `json:"families"`
	IDSource        string `json:"entityIdSource"`
	TimestampSource string `json:"overrideTimestampSource"`
	Version         string `json:"version"`
}

// ParseImportDescriptor reads a descriptor, in the lenient JSON of a layout. Its
// errors read "name:LINE: FIELD: cause".
func ParseImportDescriptor(name string, text []byte) (*ImportDescriptor, error) {
	d := new(ImportDescriptor)
	var err error
	if d.source, err = descriptor.Read(name, text, descriptor.Import(), &d.spec); err != nil {
		return nil, err
	}
	if !strings.HasPrefix(d.spec.Version, "import-1.") {
		return nil, d.source.Root().Field("version").Errorf(`%q is not "import-1.0"`, d.spec.Version)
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

// bind returns nil for a nil spec. Its errors name places below root.
func (d *importSpec) bind(c *codec, root descriptor.Place) (*mapping, error) {
	if d == nil {
		return nil, nil
	}
	m := new(mapping)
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
