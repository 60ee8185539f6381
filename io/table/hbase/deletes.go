package hbase

import (
	"bytes"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/internal/hbaseexport"
	"github.com/sheaf/sheaf/io/table"
)

// markers is some of a table's delete markers.
type markers struct {
	Table string
	Cells []marker
}

type marker struct {
	Row, Family, Qualifier []byte
	Timestamp, Kind        int64
}

// findMarkers returns a PCollection of markers.
func findMarkers(s beam.Scope, exports []Export, opts files.ReadOptions) (beam.PCollection, error) {
	s = s.Scope("FindMarkers")
	records, err := readAll(s, exports, func(export Export) (beam.PCollection, error) {
		return files.Read(s, export.Files, format{export.Table}, group, opts)
	})
	if err != nil {
		return records, err
	}
	return batch.Map(s, records, &markerFinder{}, group, nil)
}

// rowMarkers holds a table's markers by row key.
type rowMarkers map[string]*hbaseexport.Markers

func (r rowMarkers) add(cells []marker) {
	for _, m := range cells {
		if r[string(m.Row)] == nil {
			r[string(m.Row)] = new(hbaseexport.Markers)
		}
		r[string(m.Row)].Add(&hbaseexport.Cell{Family: m.Family, Qualifier: m.Qualifier, Timestamp: m.Timestamp, Kind: hbaseexport.Kind(m.Kind)})
	}
}

func (r rowMarkers) hide(row, family, qualifier []byte, timestamp int64) bool {
	markers := r[string(row)]
	return markers != nil && markers.Hides(family, qualifier, timestamp)
}

type markerFinder struct{ cells []hbaseexport.Cell }

func (f *markerFinder) Map(_ context.Context, in records, out *files.Results[markers]) error {
	found := markers{Table: in.Table}
	for _, value := range in.Batch.All() {
		var err error
		if f.cells, err = hbaseexport.AppendCells(f.cells[:0], value); err != nil {
			continue // the putter reports it
		}
		for i := range f.cells {
			if c := &f.cells[i]; c.Kind != hbaseexport.Put {
				found.Cells = append(found.Cells, marker{bytes.Clone(c.Row), bytes.Clone(c.Family), bytes.Clone(c.Qualifier), c.Timestamp, int64(c.Kind)})
			}
		}
	}
	if len(found.Cells) == 0 {
		return nil
	}
	out.Add(CounterDeleteMarkers, int64(len(found.Cells)))
	return out.Emit(found)
}

// afterFn holds markers back until its side input exists.
type afterFn struct{}

func (*afterFn) ProcessElement(m markers, _ int64) markers { return m }

// deleter deletes the stored cells that markers cover. A store has no marker of
// its own, nor a way to delete a family up to a timestamp, so it reads the rows.
type deleter struct{ URL string }

func (d *deleter) Map(ctx context.Context, in markers, out *files.Results[*table.Mutations]) error {
	byRow := rowMarkers{}
	byRow.add(in.Cells)
	query := table.Query{Columns: []table.Column{{StripValues: true}}}
	for row := range byRow {
		if key := []byte(row); table.CheckCell(key, nil, 0, nil) == nil { // no other row can be stored
			query.Ranges = append(query.Ranges, table.Only(key))
		}
	}
	if len(query.Ranges) == 0 {
		return nil
	}
	deletes := table.NewMutations(in.Table, 0)
	err := table.With(ctx, d.URL, func(store *table.Store) error {
		for rows, err := range store.Scan(ctx, in.Table, query) {
			if err != nil {
				return err
			}
			for i := range rows.Len() {
				row := rows.Row(i)
				for _, c := range row.Cells {
					if byRow.hide(row.Key, []byte(c.Family), c.Qualifier, c.Timestamp) {
						deletes.DeleteCells(row.Key, c.Family, c.Qualifier, table.TimeRange{Start: c.Timestamp, End: c.Timestamp + 1})
					}
				}
			}
		}
		return nil
	})
	if err != nil || deletes.Len() == 0 {
		return err
	}
	out.Add(CounterCellsDeleted, int64(deletes.Len()))
	return out.Emit(deletes)
}
