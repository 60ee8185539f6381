// Package hbase loads the output of HBase's Export job into a store's tables.
package hbase

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/internal/hbaseexport"
	"github.com/sheaf/sheaf/io/table"
)

func init() {
	files.RegisterFormat[format]()
	batch.RegisterSideMap[*putter]()
	batch.RegisterMap[*markerFinder]()
	batch.RegisterMap[*deleter]()
	travel.Register[createFn]()
	travel.Register[afterFn]()
	travel.Register[passFn]()
	travel.Register[signalFn]()
}

// The counters of an import, in the group "hbase". It also counts
// [table.CounterCellsWritten].
const (
	CounterRecordsRead   = "RECORDS_READ" // a row, or a part of one
	CounterCellsRead     = "CELLS_READ"
	CounterDeleteMarkers = "DELETE_MARKERS"
	CounterCellsDeleted  = "CELLS_DELETED" // in the export or in the table
)

const group = "hbase"

// An Export is the files of one table.
type Export struct {
	Table string
	Files []files.File
}

// Import loads exports into a store, which is a URL as for [table.Open], creating
// tables and families as needed. New families keep every version. It returns a
// PCollection of one int64, which appears once every change is durable.
//
// Delete markers are applied as in HBase: they hide the cells that they cover
// wherever those come from, the table's earlier contents included. The markers
// must fit in a worker's memory. A cell that the store cannot hold is a bad record.
// A failed job may have applied some of its changes; running it again completes them.
func Import(s beam.Scope, store string, exports []Export, opts files.ReadOptions) (done beam.PCollection, err error) {
	s = s.Scope("hbase.Import")
	url, err := table.Resolve(store)
	if err != nil {
		return done, err
	}
	if len(exports) == 0 {
		return done, errors.New("no exports were given")
	}
	create := &createFn{URL: url}
	for _, export := range exports {
		if err := (table.Schema{Name: export.Table}).Validate(); err != nil {
			return done, err
		}
		create.Tables = append(create.Tables, export.Table)
	}
	// A marker may cover cells in any record, so a first pass finds them all. Writing
	// such a cell and then deleting it would not do: a late retry would bring it back.
	markers, err := findMarkers(s, exports, opts)
	if err != nil {
		return done, err
	}
	written, err := putCells(s, url, exports, markers, opts)
	if err != nil {
		return done, err
	}
	// That leaves the cells that the tables had before.
	markers = beam.ParDo(s, &afterFn{}, markers, beam.SideInput{Input: beam.ParDo(s, create, written)})
	deletes, err := batch.Map(s, markers, &deleter{URL: url}, group, nil)
	if err != nil {
		return done, err
	}
	return table.WriteAndCount(s, url, deletes, table.WriteOptions{NoCounters: true})
}

// records is some of an export's records, and where they are from.
type records struct {
	Table, Path string
	Batch       seq.Batch
}

// readAll returns the records of all the exports, as read gives them for each.
func readAll(s beam.Scope, exports []Export, read func(Export) (beam.PCollection, error)) (_ beam.PCollection, err error) {
	parts := make([]beam.PCollection, len(exports))
	for i, export := range exports {
		if parts[i], err = read(export); err != nil {
			return beam.PCollection{}, err
		}
	}
	return beam.Flatten(s, parts...), nil
}

type format struct{ Table string }

func (format) Splittable(files.File) bool { return true }

func (f format) Read(_ context.Context, split *files.Split[records]) error {
	return seqfile.ReadSplit(split, func(h seq.Header) (seqfile.Decoder[records], error) {
		if err := seqfile.Expect(h, hbaseexport.KeyClass, hbaseexport.ValueClass); err != nil {
			return nil, fmt.Errorf("not an HBase export: %w", err)
		}
		return func(b seq.Batch, _ int64, out *files.Results[records]) error {
			return out.Emit(records{Table: f.Table, Path: split.File.Path, Batch: b})
		}, nil
	})
}

// ensure creates a table or adds families to it.
func ensure(ctx context.Context, url string, schema table.Schema) error {
	return table.With(ctx, url, func(store *table.Store) error {
		if store.EnsureTable(ctx, schema) == nil {
			return nil
		}
		return store.EnsureTable(ctx, schema) // another worker may have added the same family
	})
}

// createFn creates the tables whose exports had no cells.
type createFn struct {
	URL    string
	Tables []string
}

func (fn *createFn) ProcessElement(ctx context.Context, written int64) (int64, error) {
	for _, name := range fn.Tables {
		if err := ensure(ctx, fn.URL, table.Schema{Name: name}); err != nil {
			return 0, job.Fail(ctx, err)
		}
	}
	return written, nil
}
