package table

import (
	"encoding/binary"
	"iter"
)

// Op is the kind of a [Mutation].
type Op uint8

// The kinds of mutation.
const (
	OpPut          Op = iota // set one cell
	OpDeleteCells            // delete a column's versions in a time range
	OpDeleteFamily           // delete a row's cells in one family
	OpDeleteRow              // delete a row
)

// Mutation is one change to a row. A delete removes the cells that exist when
// it is applied, and does not hide later puts, whatever their timestamps.
type Mutation struct {
	Op  Op
	Row []byte
	Cell
	// End makes, with Timestamp, the time range [Timestamp, End) of
	// OpDeleteCells. It is never empty.
	End int64
}

// Mutations is a batch of changes to one table, packed in a byte array. Its
// methods copy their arguments.
//
// The changes to one row apply in the order in which they were added. Those
// added one after another apply atomically, up to 90,000 changes or 100 MiB.
// Every put has a timestamp, so applying a batch twice is harmless.
//
// A change outside the store's limits is not added, and makes writing the
// batch fail. Use [CheckCell] first to treat it as a bad record instead.
type Mutations struct {
	Table string

	data     []byte
	families []string
	n        int
	deletes  bool
	err      error
}

// NewMutations returns an empty batch with room for size bytes. A change takes
// about 13 bytes more than its row key, qualifier and value.
func NewMutations(table string, size int) *Mutations {
	return &Mutations{Table: table, data: make([]byte, 0, size)}
}

// Put sets a cell, replacing any with the same column and timestamp.
func (m *Mutations) Put(row []byte, family string, qualifier []byte, timestamp int64, value []byte) {
	m.add(OpPut, row, family, qualifier, timestamp, value)
}

// DeleteCells deletes the versions of a column that lie in a time range.
func (m *Mutations) DeleteCells(row []byte, family string, qualifier []byte, t TimeRange) {
	if start, end := t.Bounds(); start < end {
		var buf [8]byte
		binary.LittleEndian.PutUint64(buf[:], uint64(end))
		m.add(OpDeleteCells, row, family, qualifier, start, buf[:])
	}
}

// DeleteFamily deletes a row's cells in one family.
func (m *Mutations) DeleteFamily(row []byte, family string) {
	m.add(OpDeleteFamily, row, family, nil, 0, nil)
}

// DeleteRow deletes a row.
func (m *Mutations) DeleteRow(row []byte) { m.add(OpDeleteRow, row, "", nil, 0, nil) }

// add appends a record: uvarint(family<<2 | op), the uvarint lengths of row,
// qualifier and value, an 8-byte timestamp, and those three fields.
func (m *Mutations) add(op Op, row []byte, family string, qualifier []byte, timestamp int64, value []byte) {
	if err := CheckCell(row, qualifier, timestamp, value); err != nil {
		if m.err == nil {
			m.err = err
		}
		return
	}
	head := uint64(op)
	if op != OpDeleteRow {
		head |= uint64(intern(&m.families, family)) << 2
	}
	d := binary.AppendUvarint(m.data, head)
	d = binary.AppendUvarint(d, uint64(len(row)))
	d = binary.AppendUvarint(d, uint64(len(qualifier)))
	d = binary.AppendUvarint(d, uint64(len(value)))
	d = binary.LittleEndian.AppendUint64(d, uint64(timestamp))
	m.data = append(append(append(d, row...), qualifier...), value...)
	m.n++
	m.deletes = m.deletes || op != OpPut
}

// Len returns the number of changes.
func (m *Mutations) Len() int { return m.n }

// Size returns the bytes that the changes take.
func (m *Mutations) Size() int { return len(m.data) }

// Cap returns the bytes that the batch has room for.
func (m *Mutations) Cap() int { return cap(m.data) }

// HasDeletes reports whether any change is not a put.
func (m *Mutations) HasDeletes() bool { return m.deletes }

// Reset empties the batch and keeps its memory. Never reset an emitted batch.
func (m *Mutations) Reset() {
	*m = Mutations{Table: m.Table, data: m.data[:0], families: m.families[:0]}
}

// All yields the changes in order. It reuses the Mutation, whose slices point
// into the batch.
func (m *Mutations) All() iter.Seq[*Mutation] {
	return func(yield func(*Mutation) bool) {
		var mu Mutation
		for d := m.data; len(d) > 0; {
			var head, row, qualifier, value int
			head, d = uvarint(d)
			row, d = uvarint(d)
			qualifier, d = uvarint(d)
			value, d = uvarint(d)
			mu.Op, mu.Family, mu.End = Op(head&3), "", 0
			mu.Timestamp, d = int64(binary.LittleEndian.Uint64(d)), d[8:]
			mu.Row, d = d[:row:row], d[row:]
			mu.Qualifier, d = d[:qualifier:qualifier], d[qualifier:]
			mu.Value, d = d[:value:value], d[value:]
			if mu.Op != OpDeleteRow {
				mu.Family = m.families[head>>2]
			}
			if mu.Op == OpDeleteCells {
				mu.End, mu.Value = int64(binary.LittleEndian.Uint64(mu.Value)), nil
			}
			if !yield(&mu) {
				return
			}
		}
	}
}

// uvarint takes a number that this package wrote off the front of d.
func uvarint(d []byte) (int, []byte) {
	if d[0] < 0x80 {
		return int(d[0]), d[1:]
	}
	v, n := binary.Uvarint(d)
	return int(v), d[n:]
}
