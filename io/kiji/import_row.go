package kiji

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// rowWriter turns one block of records into mutations. It holds a record's cells
// back until the whole record has proved good.
type rowWriter struct {
	*codec
	im                             *importer
	m                              *table.Mutations
	now                            int64
	processed, incomplete, expired int64

	// About the record at hand:
	key       []byte
	ids       []entity.Value
	timestamp int64
	data      []byte
	cells     []stagedCell
	lacking   int64
}

// stagedCell is a stored qualifier and a value, which lie side by side in data.
type stagedCell struct {
	column            *layout.Column
	start, value, end int
	timestamp         int64 // -1 for the record's
}

func (im *importer) newRowWriter(c *codec, size int) *rowWriter {
	w := &rowWriter{codec: c, im: im, now: time.Now().UnixMilli(), timestamp: im.Record.Time}
	if im.shared != nil {
		w.m, im.shared.held = im.shared.held, nil
	}
	if w.m == nil {
		w.m = table.NewMutations(c.physical, 2*size)
	}
	return w
}

// stage adds a cell to the record. qualifier is empty unless the column is a
// whole map family.
func (w *rowWriter) stage(column *layout.Column, qualifier []byte, timestamp int64, encode func(e *cell.Encoder, dst []byte, schema string) ([]byte, error)) error {
	staged := stagedCell{column: column, start: len(w.data), timestamp: timestamp}
	w.data = append(append(w.data, column.Stored...), qualifier...)
	staged.value = len(w.data)
	encoder, err := w.encoders[column.Index]()
	if err == nil {
		w.data, err = encode(encoder, w.data, w.im.Schemas[column.Index])
	}
	if err != nil {
		return fmt.Errorf("%s: %w", joinName(column.String(), string(qualifier)), err)
	}
	staged.end = len(w.data)
	w.cells = append(w.cells, staged)
	return nil
}

// finish ends a record, and writes it unless err says that it is bad.
func (w *rowWriter) finish(err error) error {
	for i := 0; i < len(w.cells) && err == nil; i++ {
		c := &w.cells[i]
		if c.timestamp < 0 {
			c.timestamp = w.timestamp
		}
		err = table.CheckCell(w.key, w.data[c.start:c.value], c.timestamp, w.data[c.value:c.end])
	}
	if err == nil {
		for _, c := range w.cells {
			w.m.Put(w.key, c.column.Family.Stored, w.data[c.start:c.value], c.timestamp, w.data[c.value:c.end])
			if ttl := c.column.Family.Group.TTLSeconds; ttl != layout.Forever && c.timestamp < w.now-1000*int64(ttl) {
				w.expired++
			}
		}
		w.processed++
		w.incomplete += w.lacking
	}
	w.ids, w.data, w.cells, w.timestamp, w.lacking = w.ids[:0], w.data[:0], w.cells[:0], w.im.Record.Time, 0
	return err
}

func (w *rowWriter) emit(out *importResults) error {
	if out.Add(CounterRecordsProcessed, w.processed); w.incomplete > 0 {
		out.Add(CounterRecordsIncomplete, w.incomplete)
	}
	if w.expired > 0 {
		out.Add(CounterExpiredCells, w.expired)
	}
	switch {
	case w.m.Len() == 0:
	case w.im.shared != nil && w.m.Size() < table.BatchSize:
		w.im.shared.held = w.m
	default:
		return out.Emit(w.m)
	}
	return nil
}

// jsonLine stages a line: a row, or a record if there is a mapping.
func (w *rowWriter) jsonLine(doc *jsondoc.Doc, line []byte, m *mapping) error {
	const hint = "each line must hold one whole JSON object"
	root, err := doc.Parse(line, jsondoc.Strict)
	switch {
	case err != nil && strings.Contains(err.Error(), "the text ends"):
		return fmt.Errorf("%w; %s", err, hint)
	case err != nil && bytes.Contains(line, []byte("}\r{")):
		return errors.New("the lines end in CR alone; save the file with LF or CRLF")
	case err != nil:
		return err
	case root.Kind() != jsondoc.Object:
		return fmt.Errorf("found %s, but %s", root.Describe(), hint)
	case m != nil:
		return w.jsonRecord(root, m)
	}
	identified := false
	for name, value := range root.Members() {
		switch string(name.Bytes()) {
		case idMember:
			if identified {
				return fmt.Errorf("the row has %q twice", idMember)
			}
			identified, err = true, w.jsonID(value)
		case timestampMember:
			w.timestamp, err = parseTimestamp(value.Bytes())
		default:
			err = w.jsonFamily(name.Bytes(), value)
		}
		if err != nil {
			return err
		}
	}
	if !identified {
		return fmt.Errorf(`the row has no %q, such as %[1]q:["h1"]`, idMember)
	}
	if len(w.cells) == 0 {
		w.lacking++
	}
	return nil
}

func parseTimestamp(text []byte) (int64, error) {
	n, ok := jsondoc.ParseInt(text)
	if !ok || n < 0 {
		return 0, fmt.Errorf("the timestamp %.40q is not a whole number of milliseconds since 1970", text)
	}
	return n, nil
}

// jsonID reads a list of components, a single one, or a stored key.
func (w *rowWriter) jsonID(id jsondoc.Value) (err error) {
	w.ids = w.ids[:0]
	switch {
	case id.Kind() == jsondoc.Array:
		for _, item := range id.Items() {
			err = errors.Join(err, w.jsonComponent(item))
		}
	case strings.HasPrefix(string(id.Bytes()), "hbase="):
		stored, err := w.layout.Keys().Parse(id.Text())
		w.key = stored.Key()
		return err
	default:
		err = w.jsonComponent(id)
	}
	if err == nil {
		w.key, err = w.layout.Keys().AppendKey(w.key[:0], w.ids)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", idMember, err)
	}
	return nil
}

func (w *rowWriter) jsonComponent(v jsondoc.Value) error {
	var value entity.Value
	if n, ok := v.Int(); ok {
		value = entity.Int(n)
	} else if v.Kind() == jsondoc.String {
		value = entity.Bytes(v.Bytes())
	} else if v.Kind() != jsondoc.Null {
		return fmt.Errorf("%s is not a string, a whole number or null", v.Describe())
	}
	w.ids = append(w.ids, value)
	return nil
}

func (w *rowWriter) jsonFamily(name []byte, cells jsondoc.Value) error {
	family := w.layout.Lookup(string(name))
	switch {
	case family == nil:
		_, err := w.layout.Family(string(name))
		return err
	case cells.Kind() == jsondoc.Null:
		return nil
	case cells.Kind() != jsondoc.Object:
		return fmt.Errorf("%s: expected an object of qualifiers and values, found %s", name, cells.Describe())
	}
	for key, value := range cells.Members() {
		column, qualifier := family.Map, key.Bytes()
		if column == nil {
			if column, qualifier = family.Lookup(string(qualifier)), nil; column == nil {
				_, err := w.layout.Column(family.Name, key.Text())
				return err
			}
		}
		if err := w.jsonVersions(column, qualifier, value); err != nil {
			return err
		}
	}
	return nil
}

func (w *rowWriter) jsonVersions(column *layout.Column, qualifier []byte, value jsondoc.Value) error {
	versions, ok := value.Get(versionsMember)
	if !ok || value.Len() != 1 || versions.Kind() != jsondoc.Array {
		return w.jsonValue(column, qualifier, -1, value)
	}
	for _, version := range versions.Items() {
		millis, hasTime := version.Get("timestamp")
		value, hasValue := version.Get("value")
		if !hasTime || !hasValue || version.Len() != 2 {
			return fmt.Errorf(`%s: each of the %q is {"timestamp":N,"value":V}`, column, versionsMember)
		}
		timestamp, err := parseTimestamp(millis.Bytes())
		if err == nil {
			err = w.jsonValue(column, qualifier, timestamp, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// jsonValue stages a value. Null is a cell only in a column that can hold it.
func (w *rowWriter) jsonValue(column *layout.Column, qualifier []byte, timestamp int64, v jsondoc.Value) error {
	err := w.stage(column, qualifier, timestamp, func(e *cell.Encoder, dst []byte, schema string) ([]byte, error) {
		return e.AppendJSON(dst, v, schema)
	})
	if err != nil && v.Kind() == jsondoc.Null && !cell.IsStoreError(err) {
		return nil
	}
	return err
}
