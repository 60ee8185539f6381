package tabular

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/join/internal/engine"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// A cell is one value of an input's row.
type cell struct {
	kind cellKind
	data []byte
	// binary is the value as an Avro input stores it.
	binary []byte
}

type cellKind uint8

const (
	absent  cellKind = iota // a member that a JSON record lacks
	null                    // an explicit null
	text                    // data is a string's content
	plain                   // data is text that is known to be UTF-8 and to need no escapes in JSON
	literal                 // data is any other JSON value
)

var errNotUTF8 = errors.New("a value is not UTF-8, which the output's format requires")

// rowBatch is what is made of a block of an input.
type rowBatch struct {
	// Keyed is a block of rows to be shuffled.
	Keyed []byte
	// Unkeyed is finished output: rows without a key that the join keeps.
	Unkeyed []byte
}

// An encoder puts the rows of one block into the output's format.
//
// In CSV and TSV a row is shuffled as its key's piece and its other piece. In
// other formats equal keys may be spelt differently, so the key is its text as
// CSV, and the value is the key's piece, after its length, and then the other. In
// JSON the key's piece is left empty if it is only the key in quotes.
type encoder struct {
	*rowFormat
	side  *side
	cells []cell // the row in hand, in the order of the input's columns

	key, value, piece []byte
	keyed             kernel.Packer
	unkeyed           *writer
	rows, emptyKeys   int64
	size              int // of the rows
}

func (f *rowFormat) newEncoder() *encoder {
	return &encoder{rowFormat: f, side: &f.Layout.Sides[f.Source], cells: make([]cell, len(f.Table.Columns))}
}

// encode adds the row in e.cells. An error means that it is a bad record.
func (e *encoder) encode() error {
	key, empty, err := e.encodeKey()
	if err != nil {
		return err
	}
	for i, from := range e.side.From {
		if e.value, err = e.appendCell(e.value, &e.side.Columns[i], &e.cells[from]); err != nil {
			return err
		}
	}
	value := e.value
	if e.Layout.isDelimited() && len(value) > 0 {
		value = value[1:]
	}
	e.add(key, value, empty)
	return nil
}

// encodeKey returns the key to shuffle by, and begins e.value.
func (e *encoder) encodeKey() (key []byte, empty bool, err error) {
	e.key, e.value, e.piece = e.key[:0], e.value[:0], e.piece[:0]
	if c := &e.cells[e.Table.Key[0]]; c.kind == plain && e.Layout.Format == JSONLines && len(e.Table.Key) == 1 && bytes.IndexByte(c.data, ',') < 0 {
		e.value = append(e.value, 0)
		return c.data, len(c.data) == 0, nil
	}
	for i, from := range e.Table.Key {
		c := &e.cells[from]
		if c.kind == absent {
			c.kind = null
		}
		empty = empty || len(c.data) == 0
		if e.piece, err = e.appendCell(e.piece, &e.Layout.Key[i], c); err != nil {
			return nil, false, err
		}
		if !e.Layout.isDelimited() {
			e.key, _ = delimited.CSV.AppendField(append(e.key, ','), c.data)
		}
	}
	if e.Layout.isDelimited() {
		return e.piece[1:], empty, nil
	}
	e.value = append(binary.AppendUvarint(e.value, uint64(len(e.piece))), e.piece...)
	return e.key[1:], empty, nil
}

func (e *encoder) appendCell(dst []byte, col *column, c *cell) ([]byte, error) {
	format := e.Layout.Format
	switch {
	case col.Binary:
		return append(append(dst, col.Prefix...), c.binary...), nil
	case c.kind == absent && format == JSONLines:
		return dst, nil
	case c.kind == absent || c.kind == null:
		return append(dst, col.Null...), nil
	}
	dst = append(dst, col.Prefix...)
	switch {
	case format == JSONLines && c.kind == plain:
		return append(append(append(dst, '"'), c.data...), '"'), nil
	case e.Layout.isDelimited():
		return e.Layout.dialect().AppendField(dst, c.data)
	case format == SequenceFile || format == JSONLines && c.kind == literal:
		return append(dst, c.data...), nil
	case !utf8.Valid(c.data):
		return dst, errNotUTF8
	case format == JSONLines:
		return jsondoc.AppendString(dst, c.data), nil
	}
	return append(binary.AppendVarint(dst, int64(len(c.data))), c.data...), nil
}

// add takes an encoded row. One with an empty key is never shuffled: many such
// rows would be the hottest key of all.
func (e *encoder) add(key, value []byte, empty bool) {
	e.rows++
	e.size += len(key) + len(value)
	if !empty {
		e.keyed.Add(key, value)
		return
	}
	if e.emptyKeys++; e.emptyKeys == 1 && e.Layout.keepsUnkeyed(e.Source) {
		e.unkeyed = newWriter(e.Layout)
	}
	if e.unkeyed != nil {
		e.unkeyed.add(key, []int{e.Source}, [][]byte{value})
	}
}

// flush emits the rows, and empties the encoder.
func (e *encoder) flush(out *files.Results[rowBatch]) (err error) {
	out.Add(CounterRows+e.Table.Name, e.rows)
	out.Add(CounterEmptyKeys+e.Table.Name, e.emptyKeys)
	b := rowBatch{Keyed: e.keyed.Take(e.Source)}
	if e.unkeyed != nil {
		out.Add(engine.CounterResults, int64(e.unkeyed.rows))
		if b.Unkeyed, err = e.unkeyed.take(); err != nil {
			return err
		}
	}
	e.rows, e.emptyKeys, e.size, e.unkeyed = 0, 0, 0, nil
	return out.Emit(b)
}
