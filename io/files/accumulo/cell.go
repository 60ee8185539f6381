package accumulo

import (
	"encoding/binary"
	"iter"
)

// Cell is a key and its value.
type Cell struct {
	Row, Family, Qualifier []byte
	// Visibility is the cell's expression. This package does not apply it.
	Visibility []byte
	// Timestamp is in milliseconds, unless the table keeps logical time.
	Timestamp int64
	Value     []byte
}

// Batch is a run of cells in key order. The zero Batch is empty.
type Batch struct {
	// Source names the export or the RFiles that the cells came from.
	Source string
	// Data holds the cells. Use All.
	Data  []byte
	Count int
}

// add appends a copy of a cell.
func (b *Batch) add(c Cell) {
	data := binary.LittleEndian.AppendUint64(b.Data, uint64(c.Timestamp))
	for _, field := range [...][]byte{c.Row, c.Family, c.Qualifier, c.Visibility, c.Value} {
		data = append(binary.AppendUvarint(data, uint64(len(field))), field...)
	}
	b.Data = data
	b.Count++
}

// All yields each cell, whose slices are parts of the batch.
func (b Batch) All() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		rest := b.Data
		field := func() []byte {
			size, n := binary.Uvarint(rest)
			end := n + int(size)
			f := rest[n:end:end]
			rest = rest[end:]
			return f
		}
		for len(rest) > 0 {
			timestamp := int64(binary.LittleEndian.Uint64(rest))
			rest = rest[8:]
			if !yield(Cell{field(), field(), field(), field(), timestamp, field()}) {
				return
			}
		}
	}
}
