// Package accumulo reads the cells of an Accumulo table from its files, with no
// cluster: a folder written by exporttable and filled by distcp, or bare RFiles.
//
// It yields what a scan with every authorization would: files and locality
// groups are merged and clipped to their tablets, deletes are applied, and only
// the newest version of a cell is kept. Visibility is passed on, not enforced.
package accumulo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/accumulo/internal/rfile"
	"github.com/sheaf/sheaf/io/files/internal/ranged"
)

// The counters of a read, in the group "accumulo".
const (
	CounterCellsRead       = "CELLS_READ"
	CounterCellsDeleted    = "CELLS_DELETED" // delete markers and what they hide
	CounterCellsSuperseded = "CELLS_SUPERSEDED"
)

// A Table is the files of one Accumulo table.
type Table struct {
	// Name is the table's name if it is an export, and empty for bare RFiles.
	Name string
	// Source names the export's folder or the RFiles, for messages.
	Source string

	tablets []tablet
}

// tablet travels to the worker that plans it.
type tablet struct {
	Tablet rfile.Tablet
	Files  []files.File // of Tablet.Files, as they were matched
}

// IsTableFile reports, by its name, whether a file is an RFile or the metadata
// of an export.
func IsTableFile(file files.File) bool {
	name := vfs.Base(file.Path)
	return name == rfile.ExportMetadata || strings.EqualFold(name[max(0, len(name)-3):], ".rf")
}

// Tables finds the Accumulo tables among matched files, and returns the files
// that belong to none. A folder with exportMetadata.zip is one table. All the
// RFiles outside such folders are another, so that a delete in one file hides
// the cell in another.
func Tables(ctx context.Context, matched []files.File) (tables []Table, others []files.File, err error) {
	exports := map[string]bool{}
	for _, file := range matched {
		if vfs.Base(file.Path) == rfile.ExportMetadata {
			t, err := openExport(ctx, file)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", file.Path, err)
			}
			tables, exports[vfs.Dir(file.Path)] = append(tables, t), true
		}
	}
	var bare tablet
	for _, file := range matched {
		switch {
		case exports[vfs.Dir(file.Path)] && (IsTableFile(file) || vfs.Base(file.Path) == "distcp.txt"):
		case IsTableFile(file):
			bare.Files, bare.Tablet.Files = append(bare.Files, file), append(bare.Tablet.Files, rfile.File{Path: file.Path})
		default:
			others = append(others, file)
		}
	}
	if len(bare.Files) > 0 {
		if bare.Tablet.Source = bare.Files[0].Path; len(bare.Files) > 1 {
			bare.Tablet.Source += " and other RFiles"
		}
		tables = append(tables, Table{Source: bare.Tablet.Source, tablets: []tablet{bare}})
	}
	return tables, others, nil
}

func openExport(ctx context.Context, metadata files.File) (Table, error) {
	export, err := rfile.ReadExport(ranged.At(ctx, metadata), metadata.Size)
	if err != nil {
		return Table{}, err
	}
	system, err := vfs.Of(metadata.Path)
	if err != nil {
		return Table{}, err
	}
	dir := vfs.Dir(metadata.Path)
	entries, err := system.List(ctx, dir)
	if err != nil {
		return Table{}, err
	}
	beside := map[string]files.File{}
	for _, entry := range entries {
		beside[vfs.Base(entry.Path)] = entry.File
	}
	table := Table{Name: export.Table, Source: cmp.Or(strings.TrimSuffix(dir, "/"), metadata.Path)}
	for _, exported := range export.Tablets {
		t := tablet{Tablet: exported}
		t.Tablet.Source = table.Source
		for i, listed := range exported.Files {
			file, ok := beside[listed.Path]
			if !ok {
				return Table{}, fmt.Errorf("the table's file %q is not in this folder: copy the files that distcp.txt lists into it", listed.Path)
			}
			t.Files, t.Tablet.Files[i].Path = append(t.Files, file), file.Path
		}
		table.tablets = append(table.tablets, t)
	}
	return table, nil
}

// Open is [Tables] for patterns that name one table and nothing else.
func Open(ctx context.Context, patterns ...string) (Table, error) {
	matched, err := files.Match(ctx, patterns...)
	if err != nil {
		return Table{}, err
	}
	tables, others, err := Tables(ctx, matched)
	switch {
	case err != nil:
		return Table{}, err
	case len(others) > 0:
		return Table{}, fmt.Errorf("%s is neither an RFile (.rf) nor part of an Accumulo export", others[0].Path)
	case len(tables) > 1:
		return Table{}, fmt.Errorf("%s and %s are two tables; read one at a time", tables[0].Source, tables[1].Source)
	}
	return tables[0], nil
}

// ReadOptions are the options of [Read].
type ReadOptions struct {
	// SplitSize is the size in bytes, before compression, of the pieces that
	// workers take. The default is 2 MiB.
	SplitSize int64
	// NoCounters leaves the counters out, for a job whose user may not know
	// about cells beyond their authorizations.
	NoCounters bool
}

// Read returns a PCollection of a table's [Cell]s.
func Read(s beam.Scope, table Table, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("accumulo.Read")
	batches, err := ReadBatches(s, table, opts)
	if err != nil {
		return batches, err
	}
	return batch.Unpack(s, batches, &unpacker{})
}

// Scan calls yield with each of the table's cells in key order, without a
// pipeline. The cell is valid only during the call.
func (t Table) Scan(ctx context.Context, yield func(Cell) error) error {
	for _, tablet := range t.tablets {
		pieces, err := tablet.plan(ctx, defaultSplitSize)
		if err != nil {
			return err
		}
		for _, p := range pieces {
			if _, err := p.read(ctx, yield); err != nil {
				return err
			}
		}
	}
	return nil
}

// piece travels to the worker that reads it.
type piece struct {
	Piece rfile.Piece
	Files []files.File // of Piece.Runs
	// Bytes is its share of the job's progress.
	Bytes int64
}

func (t tablet) plan(ctx context.Context, size int64) (pieces []piece, err error) {
	indexes := make([]*rfile.Index, len(t.Files))
	byPath := map[string]files.File{}
	var total int64
	for i, file := range t.Files {
		if indexes[i], err = rfile.ReadIndex(ranged.At(ctx, file), file.Size); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		byPath[file.Path] = file
		total += file.Size
	}
	planned := rfile.Plan(t.Tablet, indexes, size)
	for _, each := range planned {
		p := piece{Piece: each, Bytes: total / int64(len(planned))}
		for _, run := range each.Runs {
			p.Files = append(p.Files, byPath[run.File.Path])
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

func (p piece) read(ctx context.Context, yield func(Cell) error) (rfile.Stats, error) {
	sources := make([]io.ReaderAt, len(p.Files))
	for i, file := range p.Files {
		sources[i] = ranged.At(ctx, file)
	}
	return p.Piece.Read(sources, func(c rfile.Cell) error { return yield(Cell(c)) })
}
