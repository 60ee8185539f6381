package households

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/table"
)

// The tour's Kiji table, and the prefix of its Rya tables.
const (
	Table     = "kiji://.env/default/households"
	RyaPrefix = "households_"
)

// Sample holds made-up inputs: sample/households.jsonl and sample/places.csv.
//
//go:embed sample
var Sample embed.FS

//go:embed layout.json
var layoutJSON []byte

// ownTable opens the tour's Kiji table, and creates it if need be. It refuses a
// store in which someone else made tables of the tour's names.
func ownTable(ctx context.Context, store string) (*kiji.Table, error) {
	desc, err := layout.Parse("layout.json", layoutJSON)
	if err != nil {
		return nil, err
	}
	db, err := table.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	households, err := kiji.Open(ctx, store, Table)
	if errors.Is(err, table.ErrNotFound) {
		if _, err := db.Schema(ctx, RyaPrefix+"spo"); err == nil {
			return nil, errNotOurs(RyaPrefix + "spo")
		}
		return kiji.Create(ctx, store, Table, desc)
	}
	if err == nil && households.Layout().Desc().Description != desc.Description {
		return nil, errors.Join(errNotOurs(Table), households.Close())
	}
	return households, err
}

func errNotOurs(name string) error {
	return fmt.Errorf("the store has a table %s that this job did not make and will not replace; use another --store", name)
}

// dropTables removes what an earlier run stored.
func dropTables(ctx context.Context, store string) error {
	households, err := ownTable(ctx, store)
	if err != nil {
		return err
	}
	defer households.Close()
	if err := rya.Drop(ctx, store, RyaPrefix); err != nil {
		return err
	}
	return kiji.Drop(ctx, store, Table)
}
