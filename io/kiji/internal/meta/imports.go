package meta

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sheaf/sheaf/io/table"
)

// importColumn is among the keys and values that Kiji lets tools keep for a table.
var importColumn = []byte("sheaf.unfinished-import.v1")

// An Import is the record of a table's latest import, until that is complete.
type Import struct {
	// Inputs is a digest of the files and of how they are read.
	Inputs string `json:"inputs"`
	// Time is the default timestamp of the cells, in milliseconds.
	Time int64 `json:"time"`
}

// UnfinishedImport returns a table's record, or the zero Import.
func (in *Instance) UnfinishedImport(ctx context.Context, store *table.Store, name string) (found Import, err error) {
	row, err := store.Get(ctx, in.table("meta"), []byte(name), table.Column{Family: metaFamily, Qualifiers: table.Only(importColumn), Versions: 1})
	if errors.Is(err, table.ErrNotFound) { // a copy may lack the family
		return found, nil
	}
	if err != nil || len(row.Cells) == 0 {
		return found, err
	}
	err = json.Unmarshal(row.Cells[0].Value, &found)
	return found, err
}

// BeginImport replaces a table's record.
func (in *Instance) BeginImport(ctx context.Context, store *table.Store, name string, record Import) error {
	m := table.NewMutations(in.table("meta"), 0)
	if err := store.EnsureTable(ctx, table.Schema{Name: m.Table, Families: []table.Family{{Name: metaFamily}}}); err != nil {
		return err
	}
	text, _ := json.Marshal(record) // plain fields cannot fail
	m.Put([]byte(name), metaFamily, importColumn, 0, text)
	return store.Apply(ctx, m)
}

// EndImport deletes a table's record, unless a later import has replaced it.
func (in *Instance) EndImport(ctx context.Context, store *table.Store, name string, record Import) error {
	if latest, err := in.UnfinishedImport(ctx, store, name); err != nil || latest != record {
		return err
	}
	m := table.NewMutations(in.table("meta"), 0)
	m.DeleteCells([]byte(name), metaFamily, importColumn, table.TimeRange{})
	return store.Apply(ctx, m)
}
