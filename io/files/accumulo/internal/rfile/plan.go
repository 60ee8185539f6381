package rfile

import (
	"bytes"
	"slices"
	"sort"
)

// Rows is a range of rows. The zero Rows holds them all.
type Rows struct {
	// With HasAfter the range starts just after the row After, and with
	// HasThrough its last row is Through.
	After, Through       []byte
	HasAfter, HasThrough bool
}

func (r *Rows) startsAfter(row []byte) bool { return r.HasAfter && bytes.Compare(row, r.After) <= 0 }
func (r *Rows) endsBefore(row []byte) bool  { return r.HasThrough && bytes.Compare(row, r.Through) > 0 }

// Tablet is a range of a table's rows and the files that hold them. A file may
// hold other rows too, which are no longer part of the table.
type Tablet struct {
	// Source names the tablet's export or files, for messages.
	Source string
	Rows   Rows
	Files  []File
	// DefaultVisibility is given to the cells that have none.
	DefaultVisibility []byte
}

// File is one of a tablet's RFiles.
type File struct {
	Path string
	// With HasTime, Time stands for every timestamp in the file, as after a
	// bulk import that set the time.
	Time    int64
	HasTime bool
}

// Piece is a part of a tablet that can be read by itself. It holds whole rows.
type Piece struct {
	Source            string
	Rows              Rows
	Runs              []Run
	DefaultVisibility []byte
}

// Run is consecutive data blocks of one locality group.
type Run struct {
	File   File
	Codec  string
	Blocks []Block
}

// plannedGroup is what is left of a locality group to be put into pieces.
type plannedGroup struct {
	file  File
	codec string
	group
}

// clip returns the blocks that can hold any of rows.
func (g group) clip(rows Rows) group {
	n := len(g.blocks)
	from := sort.Search(n, func(i int) bool { return !rows.startsAfter(g.rows[i+1]) })
	to := max(from, sort.Search(n, func(i int) bool { return rows.endsBefore(g.rows[i]) }))
	return group{blocks: g.blocks[from:to], rows: g.rows[from : to+1]}
}

// Plan cuts a tablet into pieces of about size bytes before compression, in
// row order. It takes the index of each of t.Files.
func Plan(t Tablet, indexes []*Index, size int64) []Piece {
	type blockEnd struct {
		row  []byte
		size int64
	}
	var waiting, active []plannedGroup
	var ends []blockEnd
	for i, index := range indexes {
		for _, g := range index.groups {
			if g = g.clip(t.Rows); len(g.blocks) > 0 {
				waiting = append(waiting, plannedGroup{t.Files[i], index.codec, g})
			}
			for j, b := range g.blocks {
				ends = append(ends, blockEnd{g.rows[j+1], b.RawSize})
			}
		}
	}
	slices.SortFunc(ends, func(a, b blockEnd) int { return bytes.Compare(a.row, b.row) })
	slices.SortFunc(waiting, func(a, b plannedGroup) int { return bytes.Compare(a.rows[0], b.rows[0]) })

	var pieces []Piece
	rest := t.Rows
	cut := func(rows Rows) {
		for len(waiting) > 0 && !rows.endsBefore(waiting[0].rows[0]) {
			active, waiting = append(active, waiting[0]), waiting[1:]
		}
		p := Piece{Source: t.Source, Rows: rows, DefaultVisibility: t.DefaultVisibility}
		for _, g := range active {
			if blocks := g.clip(rows).blocks; len(blocks) > 0 {
				p.Runs = append(p.Runs, Run{g.file, g.codec, blocks})
			}
		}
		if len(p.Runs) > 0 {
			pieces = append(pieces, p)
		}
		rest.After, rest.HasAfter = rows.Through, true
		active = slices.DeleteFunc(active, func(g plannedGroup) bool { return rest.startsAfter(g.rows[len(g.blocks)]) })
	}
	var filled int64
	var blocks int
	for i, end := range ends {
		filled, blocks = filled+end.size, blocks+1
		// Each group's block at a cut is read twice, so keep those the minority.
		if filled >= size && blocks >= 4*len(active) && i+1 < len(ends) &&
			!bytes.Equal(end.row, ends[i+1].row) && !rest.endsBefore(ends[i+1].row) {
			cut(Rows{After: rest.After, HasAfter: rest.HasAfter, Through: end.row, HasThrough: true})
			filled, blocks = 0, 0
		}
	}
	cut(rest)
	return pieces
}
