package hbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/internal/hbaseexport"
	"github.com/sheaf/sheaf/io/table"
)

// putCells writes the cells that no marker hides, and returns as [table.WriteAndCount].
func putCells(s beam.Scope, url string, exports []Export, markers beam.PCollection, opts files.ReadOptions) (beam.PCollection, error) {
	s = s.Scope("PutCells")
	// The direct runner finishes a PCollection's consumers in the order of building.
	// With a step of its own, the side input is complete before the records come.
	side := beam.ParDo(s, &passFn{}, markers)
	found := beam.ParDo(s, &signalFn{}, markers)
	records, err := readAll(s, exports, func(export Export) (beam.PCollection, error) {
		return files.ReadAfter(s, found, export.Files, format{export.Table}, group, opts)
	})
	if err != nil {
		return records, err
	}
	puts, err := batch.SideMap(s, records, side, &putter{URL: url}, group, opts.Rejects)
	if err != nil {
		return puts, err
	}
	return table.WriteAndCount(s, url, puts, table.WriteOptions{})
}

type passFn struct{}

func (*passFn) ProcessElement(m markers) markers { return m }

// signalFn has an empty output, which is complete when its input is.
type signalFn struct{}

func (*signalFn) ProcessElement(markers, func([]byte)) {}

// putter turns records into puts.
type putter struct {
	URL string

	markers  map[string]rowMarkers // by table; shared by all copies
	cells    []hbaseexport.Cell
	families map[string]map[string]string // by table, those that exist
}

func (p *putter) Side(next func(*markers) bool) {
	if p.markers != nil {
		return
	}
	p.markers = map[string]rowMarkers{}
	for some := (markers{}); next(&some); some = (markers{}) {
		if p.markers[some.Table] == nil {
			p.markers[some.Table] = rowMarkers{}
		}
		p.markers[some.Table].add(some.Cells)
	}
}

func (p *putter) Map(ctx context.Context, in records, out *files.Results[*table.Mutations]) error {
	if p.families == nil {
		p.families = map[string]map[string]string{}
	}
	if p.families[in.Table] == nil {
		p.families[in.Table] = map[string]string{}
	}
	known, markers := p.families[in.Table], p.markers[in.Table]
	puts := table.NewMutations(in.Table, len(in.Batch.Data))
	var read, hidden int64
	for key, value := range in.Batch.All() {
		var err error
		if p.cells, err = hbaseexport.AppendCells(p.cells[:0], value); err != nil {
			reason := fmt.Sprintf("row %s: %v", excerpt(key[min(4, len(key)):]), err)
			if err := out.Reject(files.BadRecord{Source: in.Path, Reason: reason, Data: bytes.Clone(value)}); err != nil {
				return err
			}
			continue
		}
		for i := range p.cells {
			c := &p.cells[i]
			if c.Kind != hbaseexport.Put {
				continue
			}
			if read++; markers.hide(c.Row, c.Family, c.Qualifier, c.Timestamp) {
				hidden++
				continue
			}
			family, exists := known[string(c.Family)]
			if err := check(c, in.Table, exists); err != nil {
				if err := out.Reject(badCell(in.Path, c, err)); err != nil {
					return err
				}
				continue
			}
			if !exists {
				family = string(c.Family)
				if err := ensure(ctx, p.URL, schemaWith(in.Table, family)); err != nil {
					return err
				}
				known[family] = family
			}
			puts.Put(c.Row, family, c.Qualifier, c.Timestamp, c.Value)
		}
	}
	out.Add(CounterRecordsRead, int64(in.Batch.Count))
	out.Add(CounterCellsRead, read)
	if hidden > 0 {
		out.Add(CounterCellsDeleted, hidden)
	}
	if puts.Len() == 0 {
		return nil
	}
	return out.Emit(puts)
}

func schemaWith(name, family string) table.Schema {
	return table.Schema{Name: name, Families: []table.Family{{Name: family}}}
}

// check returns why the store cannot hold a cell.
func check(c *hbaseexport.Cell, name string, familyExists bool) error {
	if len(c.Tags) > 0 {
		return errors.New("the cell has tags, such as visibility labels, which a store cannot keep")
	}
	if !familyExists {
		if err := schemaWith(name, string(c.Family)).Validate(); err != nil {
			return err
		}
	}
	return table.CheckCell(c.Row, c.Qualifier, c.Timestamp, c.Value)
}

// badCell keeps the whole cell, as HBase's shell would show it.
func badCell(path string, c *hbaseexport.Cell, cause error) files.BadRecord {
	show := hbaseexport.Printable
	return files.BadRecord{
		Source: path,
		Reason: fmt.Sprintf("row %s, column %s:%s: %v", excerpt(c.Row), excerpt(c.Family), excerpt(c.Qualifier), cause),
		Data:   fmt.Appendf(nil, "%s\t%s:%s\t%d\t%s", show(c.Row), show(c.Family), show(c.Qualifier), c.Timestamp, show(c.Value)),
	}
}

func excerpt(b []byte) string {
	const most = 100
	if len(b) > most {
		return hbaseexport.Printable(b[:most]) + "..."
	}
	return hbaseexport.Printable(b)
}
