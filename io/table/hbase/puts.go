package hbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/internal/hbaseexport"
	"github.com/sheaf/sheaf/io/table"
)

// putter turns records into puts, less those that a marker in the same record hides.
type putter struct {
	URL string

	cells    []hbaseexport.Cell
	families map[string]map[string]string // by table, those that exist
}

func (p *putter) Map(ctx context.Context, in records, out *files.Results[*table.Mutations]) error {
	if p.families == nil {
		p.families = map[string]map[string]string{}
	}
	if p.families[in.Table] == nil {
		p.families[in.Table] = map[string]string{}
	}
	known := p.families[in.Table]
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
		var markers hbaseexport.Markers
		for i := range p.cells {
			markers.Add(&p.cells[i])
		}
		for i := range p.cells {
			c := &p.cells[i]
			if c.Kind != hbaseexport.Put {
				continue
			}
			if read++; markers.Hides(c.Family, c.Qualifier, c.Timestamp) {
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
