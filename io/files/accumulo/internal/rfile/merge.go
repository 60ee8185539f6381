package rfile

import (
	"bytes"
	"cmp"
	"container/heap"
	"fmt"
	"io"

	"github.com/sheaf/sheaf/io/files/internal/window"
)

// Cell is a key and its value.
type Cell struct {
	Row, Family, Qualifier []byte
	Visibility             []byte
	Timestamp              int64
	Value                  []byte
}

// column is a key's row, family, qualifier and visibility.
type column [4][]byte

func (c *column) compare(other *column) int {
	for i := range c {
		if order := bytes.Compare(c[i], other[i]); order != 0 {
			return order
		}
	}
	return 0
}

// The flags ahead of a relative key. Bits 0 to 3 of the first byte say that a
// field of the column is the last key's; those of the second, that it shares a
// prefix with it.
const (
	timestampBit = 1 << 4 // first byte: the same; second byte: a difference
	deletedBit   = 1 << 5
	secondByte   = 1 << 7
)

// cursor is a position in a Run.
type cursor struct {
	Run
	file  io.ReaderAt
	ahead span
	raw   []byte
	block decoder
	left  int32 // cells in block

	column    column
	stored    int64 // the timestamp in the file
	timestamp int64
	deleted   bool
	value     []byte
}

func (c *cursor) next() (ok bool, err error) {
	d := &c.block
	for c.left == 0 {
		if len(d.b) > 0 {
			return false, window.Corrupt(d.offset, "a block holds more cells than the index says")
		}
		if len(c.Blocks) == 0 {
			return false, nil
		}
		b := c.Blocks[0]
		if !c.ahead.holds(b) {
			if c.ahead, err = readSpan(c.file, c.Blocks); err != nil {
				return false, err
			}
		}
		if c.raw, err = b.expand(c.ahead, c.Codec, c.raw); err != nil {
			return false, err
		}
		c.Blocks, c.left, *d = c.Blocks[1:], b.Cells, decoder{b: c.raw, offset: b.Offset}
	}
	c.left--

	same, prefixed := d.fixed(1), int64(0)
	if same&secondByte != 0 {
		prefixed = d.fixed(1)
	}
	for i := range c.column {
		if same>>i&1 != 0 {
			continue
		}
		var keep int64
		if prefixed>>i&1 != 0 {
			if keep = d.vlong(); uint64(keep) > uint64(len(c.column[i])) {
				keep, d.bad = 0, true
			}
		}
		c.column[i] = append(c.column[i][:keep], d.take(d.vlong())...)
	}
	switch {
	case same&timestampBit != 0:
	case prefixed&timestampBit != 0:
		c.stored += d.vlong()
	default:
		c.stored = d.vlong()
	}
	c.timestamp, c.deleted, c.value = c.stored, same&deletedBit != 0, d.take(d.fixed(4))
	if c.File.HasTime {
		c.timestamp = c.File.Time
	}
	if d.bad {
		return false, window.Corrupt(d.offset, "a block's cells are malformed")
	}
	return true, nil
}

// cursors is a heap in Accumulo's key order: by column, newest first, a delete
// ahead of a put of the same time. Between equal keys the later file name wins,
// since Accumulo numbers its files.
type cursors []*cursor

func (h cursors) Less(i, j int) bool {
	a, b := h[i], h[j]
	if order := cmp.Or(a.column.compare(&b.column), cmp.Compare(b.timestamp, a.timestamp)); order != 0 {
		return order < 0
	}
	if a.deleted != b.deleted {
		return a.deleted
	}
	return fileNumber(a.File.Path) > fileNumber(b.File.Path)
}
func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any     { *h = (*h)[:len(*h)-1]; return nil }

// fileNumber returns what counts up in a name such as F000001a.rf.
func fileNumber(path string) string { return path[max(0, len(path)-len("000001a.rf")):] }

// Stats counts the entries of a Piece that were not cells of the table.
type Stats struct {
	// Deleted counts delete markers and the entries that they hide.
	Deleted int64
	// Superseded counts the older versions of live cells.
	Superseded int64
}

// Read calls yield with the newest version of each live cell, in key order.
// The cell is valid only during the call. It takes the file of each of p.Runs.
func (p Piece) Read(files []io.ReaderAt, yield func(Cell) error) (Stats, error) {
	var stats Stats
	var merged cursors
	for i, run := range p.Runs {
		c := &cursor{Run: run, file: files[i]}
		ok, err := c.next()
		for ; ok && p.Rows.startsAfter(c.column[0]); ok, err = c.next() {
		}
		if err != nil {
			return stats, fmt.Errorf("%s: %w", c.File.Path, err)
		} else if ok {
			heap.Push(&merged, c)
		}
	}

	var last column
	var hidden *int64 // where the rest of the column last is counted
	for len(merged) > 0 && !p.Rows.endsBefore(merged[0].column[0]) {
		c := merged[0]
		switch order := c.column.compare(&last); {
		case order < 0:
			return stats, fmt.Errorf("%s: %w", c.File.Path, window.Corrupt(c.block.offset, "a block's keys are out of order"))
		case order == 0 && hidden != nil:
			*hidden++
		default:
			for i, field := range c.column {
				last[i] = append(last[i][:0], field...)
			}
			if hidden = &stats.Superseded; c.deleted {
				hidden = &stats.Deleted
				stats.Deleted++
			} else if err := yield(p.cell(c)); err != nil {
				return stats, err
			}
		}
		switch ok, err := c.next(); {
		case err != nil:
			return stats, fmt.Errorf("%s: %w", c.File.Path, err)
		case !ok:
			heap.Pop(&merged)
		case len(merged) > 1:
			heap.Fix(&merged, 0)
		}
	}
	return stats, nil
}

func (p *Piece) cell(c *cursor) Cell {
	cell := Cell{c.column[0], c.column[1], c.column[2], c.column[3], c.timestamp, c.value}
	if len(cell.Visibility) == 0 {
		cell.Visibility = p.DefaultVisibility
	}
	return cell
}
