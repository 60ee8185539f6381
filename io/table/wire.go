package table

import (
	"encoding/binary"
	"errors"
)

// The encodings below carry batches between the workers of one job. They are
// never stored, so they have no version.

var errWire = errors.New("table: damaged batch")

// AppendBinary appends an encoding of the batch to dst.
func (b *Batch) AppendBinary(dst []byte) ([]byte, error) {
	dst = appendStrings(dst, b.families...)
	for r := range b.rows {
		lo, hi := b.Span(r)
		dst = binary.AppendUvarint(appendField(dst, b.Key(r)), uint64(hi-lo))
		for c := lo; c < hi; c++ {
			dst = binary.AppendUvarint(dst, uint64(b.cells[c].family))
			dst = binary.AppendUvarint(dst, uint64(b.Timestamp(c)))
			dst = appendField(appendField(dst, b.Qualifier(c)), b.Value(c))
		}
	}
	return dst, nil
}

// UnmarshalBinary replaces the batch with a copy of one that AppendBinary encoded.
func (b *Batch) UnmarshalBinary(data []byte) error {
	w := wire{rest: data}
	families := w.strings()
	*b = Batch{data: make([]byte, 0, len(data))}
	for len(w.rest) > 0 {
		b.AddRow(w.field())
		for n := w.number(); n > 0 && w.err == nil; n-- {
			family, timestamp, qualifier, value := w.number(), w.number(), w.field(), w.field()
			if family >= uint64(len(families)) {
				return errWire
			}
			b.AddCell(families[family], qualifier, int64(timestamp), value)
		}
	}
	return w.err
}

func encodeBatch(b *Batch) ([]byte, error) { return b.AppendBinary(make([]byte, 0, b.Size())) }

func decodeBatch(data []byte) (*Batch, error) {
	b := new(Batch)
	return b, b.UnmarshalBinary(data)
}

func encodeMutations(m *Mutations) ([]byte, error) {
	if m.err != nil {
		return nil, m.err
	}
	count := uint64(m.n) << 1
	if m.deletes {
		count |= 1
	}
	head := appendStrings(appendField(nil, m.Table), m.families...)
	return append(binary.AppendUvarint(head, count), m.data...), nil
}

func decodeMutations(data []byte) (*Mutations, error) {
	w := wire{rest: data}
	m := &Mutations{Table: string(w.field()), families: w.strings()}
	count := w.number()
	m.n, m.deletes, m.data = int(count>>1), count&1 != 0, w.rest
	return m, w.err
}

func appendField[T string | []byte](dst []byte, field T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

func appendStrings(dst []byte, list ...string) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(list)))
	for _, s := range list {
		dst = appendField(dst, s)
	}
	return dst
}

// wire consumes an encoding. After an error it returns zero values.
type wire struct {
	rest []byte
	err  error
}

func (w *wire) number() uint64 {
	v, n := binary.Uvarint(w.rest)
	if n <= 0 {
		*w = wire{err: errWire}
		return 0
	}
	w.rest = w.rest[n:]
	return v
}

func (w *wire) field() (field []byte) {
	n := w.number()
	if n > uint64(len(w.rest)) {
		*w = wire{err: errWire}
		return nil
	}
	field, w.rest = w.rest[:n], w.rest[n:]
	return field
}

func (w *wire) strings() (list []string) {
	for n := w.number(); n > 0 && w.err == nil; n-- {
		list = append(list, string(w.field()))
	}
	return list
}
