package kiji

import (
	"fmt"
	"iter"
	"slices"

	"github.com/sheaf/sheaf/internal/java"
	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// Batch holds consecutive rows in key order. It is the element of [ReadBatches].
type Batch struct {
	view  *view
	cells *table.Batch
}

// Len returns the number of rows.
func (b *Batch) Len() int { return b.cells.Len() }

// Row returns row i, without allocating.
func (b *Batch) Row(i int) Row { return Row{b, i} }

// Row is the requested cells of one row, which are decoded only when read. It
// is a small view of its Batch: pass it by value, and note that keeping it
// keeps the batch. Families and columns go by their names or aliases, and one
// that was not requested looks absent.
type Row struct {
	batch *Batch
	index int
}

// ID returns the row's entity id.
func (r Row) ID() entity.ID { return r.Layout().Keys().FromKey(r.batch.cells.Key(r.index)) }

// Layout returns the layout under which the row was read.
func (r Row) Layout() *layout.Layout { return r.batch.view.layout }

// Cell returns the newest cell of a column. There may be none: its methods then
// return [ErrMissing].
func (r Row) Cell(family, qualifier string) Cell {
	c := r.batch.view.family(family).column(qualifier)
	if c == nil {
		return Cell{r, -1, &columnView{missing: fmt.Errorf("%s: %w", joinName(family, qualifier), ErrNotRequested)}}
	}
	f, cells := c.family, r.batch.cells
	if f.paged && f.entry != nil {
		r.refusePaged(f)
	}
	lo, hi := cells.Span(r.index)
	if c != f.whole {
		if i := lo + c.rank; i < hi && c.entry.MaxVersions <= 1 && isAt(cells, i, f.Stored, c.stored) {
			return Cell{r, i, c}
		}
		qualifier = ""
	}
	stored := c.stored + qualifier
	if i := seek(cells, lo, hi, f.Stored, stored); i < hi && isAt(cells, i, f.Stored, stored) {
		return Cell{r, i, c}
	}
	return Cell{r, -1, c}
}

func isAt(cells *table.Batch, i int, family, qualifier string) bool {
	return string(cells.Qualifier(i)) == qualifier && cells.Family(i) == family
}

// seek returns the first cell from lo up to hi that is not before a stored column.
func seek(cells *table.Batch, lo, hi int, family, qualifier string) int {
	for lo < hi {
		mid := int(uint(lo+hi) >> 1)
		var before bool
		if f := cells.Family(mid); f == family {
			before = compare(cells.Qualifier(mid), qualifier) < 0
		} else {
			before = f < family
		}
		if before {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// compare is inlined and, for names of a few bytes, beats the library's.
func compare(a []byte, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// refusePaged stops a caller who would take the one cell that a Row has of a
// paged entry for all of them.
func (r Row) refusePaged(f *familyView) {
	panic(fmt.Sprintf("kiji: the request gives %s a PageSize, so its cells are read with Row.Paged", f.Name))
}

// Versions yields the requested versions of a column, newest first.
func (r Row) Versions(family, qualifier string) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		c := r.Cell(family, qualifier)
		if !c.Exists() {
			return
		}
		if c.column.entry.PageSize > 0 {
			r.refusePaged(c.column.family)
		}
		_, hi := r.batch.cells.Span(r.index)
		for yield(c) && c.index+1 < hi && sameColumn(r.batch.cells, c.index, c.index+1) {
			c.index++
		}
	}
}

func sameColumn(cells *table.Batch, i, j int) bool {
	return string(cells.Qualifier(i)) == string(cells.Qualifier(j)) && cells.Family(i) == cells.Family(j)
}

// CellAt returns the version of a column that has a timestamp, if it was requested.
func (r Row) CellAt(family, qualifier string, timestamp int64) Cell {
	for c := range r.Versions(family, qualifier) {
		if c.Timestamp() == timestamp {
			return c
		}
	}
	return Cell{r, -1, r.Cell(family, qualifier).column}
}

// Family returns the requested cells of a family. It panics if any of them are paged.
func (r Row) Family(name string) Family {
	f := r.batch.view.family(name)
	if f != nil && f.paged {
		r.refusePaged(f)
	}
	return r.span(f)
}

func (r Row) span(f *familyView) Family {
	if f == nil {
		return Family{}
	}
	cells := r.batch.cells
	lo, hi := cells.Span(r.index)
	if f.Prefix == "" { // the family has a stored one to itself
		return Family{r, f, seek(cells, lo, hi, f.Stored, ""), seek(cells, lo, hi, f.Stored+"\x00", "")}
	}
	lo = seek(cells, lo, hi, f.Stored, f.Prefix)
	if lo < hi && (cells.Family(hi-1) != f.Stored || compare(cells.Qualifier(hi-1), f.end) >= 0) {
		hi = seek(cells, lo, hi, f.Stored, f.end)
	}
	return Family{r, f, lo, hi}
}

// Family is the requested cells of one family of a Row. They come in the byte
// order of their stored qualifiers, newest first.
type Family struct {
	row    Row
	view   *familyView
	lo, hi int
}

// Len returns the number of qualifiers that have a cell.
func (f Family) Len() int {
	if f.lo == f.hi || f.view.whole != nil && f.view.entry.MaxVersions <= 1 {
		return f.hi - f.lo
	}
	n := 0
	for range f.Cells() {
		n++
	}
	return n
}

// Qualifiers returns the qualifiers that have a cell, sorted as Java sorts strings.
func (f Family) Qualifiers() []string {
	var names []string
	for c := range f.Cells() {
		names = append(names, c.Qualifier())
	}
	slices.SortFunc(names, java.CompareStrings)
	return names
}

// Cells yields the newest cell of each qualifier.
func (f Family) Cells() iter.Seq[Cell] { return f.cells(false) }

// Versions yields every requested version of each qualifier.
func (f Family) Versions() iter.Seq[Cell] { return f.cells(true) }

func (f Family) cells(all bool) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		next, every := 0, f.lo < f.hi && f.view.whole != nil && (all || f.view.entry.MaxVersions <= 1)
		for i := f.lo; i < f.hi; i++ {
			c := f.view.whole
			if !every {
				c = f.columnAt(i, &next, all)
			}
			if c != nil && !yield(Cell{f.row, i, c}) {
				return
			}
		}
	}
}

// columnAt returns the column of cell i, or nil to skip the cell. The cells and
// the requested columns are in the same order; next is the place in the latter.
func (f *Family) columnAt(i int, next *int, all bool) *columnView {
	cells, c := f.row.batch.cells, f.view.whole
	for qualifier := cells.Qualifier(i); c == nil && *next < len(f.view.columns); {
		switch order := compare(qualifier, f.view.columns[*next].stored); {
		case order < 0:
			return nil // a column that the layout does not know
		case order == 0:
			c = f.view.columns[*next]
		default:
			*next++
		}
	}
	if c != nil && !all && c.entry.MaxVersions > 1 && i > f.lo && sameColumn(cells, i-1, i) {
		return nil
	}
	return c
}

// String returns the row as JSON, for messages and tests.
func (r Row) String() string {
	text, err := r.AppendJSON(nil, false)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
