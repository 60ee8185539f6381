package table

import (
	"iter"
	"slices"
	"sync"
)

// Cell is one version of one column of a row.
type Cell struct {
	Family    string
	Qualifier []byte
	Timestamp int64
	Value     []byte
}

// Row is a key with its cells: the element of [Read] and [Write].
type Row struct {
	Key   []byte
	Cells []Cell
}

// Batch holds whole rows in table order, in a few flat arrays that the garbage
// collector need not scan. Rows are numbered from 0 to Len, and cells from 0
// to NumCells across the whole batch:
//
//	for r := range b.Len() {
//		lo, hi := b.Span(r)
//		for c := lo; c < hi; c++ {
//			use(b.Key(r), b.Qualifier(c), b.Value(c))
//		}
//	}
//
// The slices it returns point into the batch and must not be changed. The zero
// Batch is empty and ready to use.
type Batch struct {
	data     []byte
	rows     []rowRef
	cells    []cellRef
	families []string
}

type rowRef struct{ key, end, firstCell uint32 }

type cellRef struct {
	qualifier, value, end, family uint32
	timestamp                     int64
}

// BatchSize is the [Batch.Size] or [Mutations.Size] at which to hand a batch on.
const BatchSize = 256 << 10

const cellRefSize = 24

var spareBatches = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch returns an empty batch, reusing the memory of a released one.
func NewBatch() *Batch { return spareBatches.Get().(*Batch) }

// Successor returns an empty batch with room for about as much as b holds, so
// that filling it does not grow it step by step.
func (b *Batch) Successor() *Batch {
	next := NewBatch()
	if b.Size() <= 2*BatchSize {
		next.data, next.rows, next.cells = like(next.data, b.data), like(next.rows, b.rows), like(next.cells, b.cells)
	}
	return next
}

func like[T any](empty, full []T) []T {
	if cap(empty) < len(full) {
		return make([]T, 0, len(full)+len(full)/16)
	}
	return empty
}

// Release offers the batch's memory for reuse. It is optional, and only for a
// batch's sole owner, once nothing points into it. An element of a PCollection
// may have other consumers.
func (b *Batch) Release() {
	if cap(b.data) <= 4*BatchSize {
		b.truncate(0)
		b.families = b.families[:0]
		spareBatches.Put(b)
	}
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.rows) }

// NumCells returns the number of cells in all rows.
func (b *Batch) NumCells() int { return len(b.cells) }

// Size returns about how many bytes of memory the rows take.
func (b *Batch) Size() int { return len(b.data) + cellRefSize*len(b.cells) }

// Bytes returns the total length of the keys, qualifiers and values.
func (b *Batch) Bytes() int { return len(b.data) }

// Key returns the key of row r.
func (b *Batch) Key(r int) []byte {
	ref := b.rows[r]
	return b.data[ref.key:ref.end:ref.end]
}

// Span returns the numbers of row r's cells, from lo up to but excluding hi.
func (b *Batch) Span(r int) (lo, hi int) {
	if r+1 < len(b.rows) {
		return int(b.rows[r].firstCell), int(b.rows[r+1].firstCell)
	}
	return int(b.rows[r].firstCell), len(b.cells)
}

// Family returns the family of cell c.
func (b *Batch) Family(c int) string { return b.families[b.cells[c].family] }

// Qualifier returns the qualifier of cell c.
func (b *Batch) Qualifier(c int) []byte {
	ref := &b.cells[c]
	return b.data[ref.qualifier:ref.value:ref.value]
}

// Timestamp returns the timestamp of cell c.
func (b *Batch) Timestamp(c int) int64 { return b.cells[c].timestamp }

// Value returns the value of cell c.
func (b *Batch) Value(c int) []byte {
	ref := &b.cells[c]
	return b.data[ref.value:ref.end:ref.end]
}

// Cell returns cell c.
func (b *Batch) Cell(c int) Cell {
	return Cell{b.Family(c), b.Qualifier(c), b.Timestamp(c), b.Value(c)}
}

// Row returns row r. It allocates the list of cells, but not their bytes.
func (b *Batch) Row(r int) Row {
	lo, hi := b.Span(r)
	row := Row{b.Key(r), make([]Cell, hi-lo)}
	for i := range row.Cells {
		row.Cells[i] = b.Cell(lo + i)
	}
	return row
}

// All yields each cell with its row's key.
func (b *Batch) All() iter.Seq2[[]byte, Cell] {
	return func(yield func([]byte, Cell) bool) {
		for r := range b.rows {
			lo, hi := b.Span(r)
			for c := lo; c < hi; c++ {
				if !yield(b.Key(r), b.Cell(c)) {
					return
				}
			}
		}
	}
}

// AddRow starts a row, copying its key.
func (b *Batch) AddRow(key []byte) {
	at := len(b.data)
	b.data = append(b.data, key...)
	b.rows = append(b.rows, rowRef{uint32(at), uint32(len(b.data)), uint32(len(b.cells))})
}

// AddCell copies a cell to the end of the last row.
func (b *Batch) AddCell(family string, qualifier []byte, timestamp int64, value []byte) {
	at := len(b.data)
	b.data = append(append(b.data, qualifier...), value...)
	b.cells = append(b.cells, cellRef{
		uint32(at), uint32(at + len(qualifier)), uint32(len(b.data)), uint32(intern(&b.families, family)), timestamp,
	})
}

// truncate keeps the first n rows.
func (b *Batch) truncate(n int) {
	if n < len(b.rows) {
		ref := b.rows[n]
		b.data, b.rows, b.cells = b.data[:ref.key], b.rows[:n], b.cells[:ref.firstCell]
	}
}

// intern returns the index of name in *names, adding it if it is new.
func intern(names *[]string, name string) int {
	if i := slices.Index(*names, name); i >= 0 {
		return i
	}
	*names = append(*names, name)
	return len(*names) - 1
}
