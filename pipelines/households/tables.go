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

// freshTables removes what an earlier run stored, and creates the Kiji table.
// Tables of the same names that the tour did not make are left alone.
func freshTables(ctx context.Context, store string) (*kiji.Table, error) {
	desc, err := layout.Parse("layout.json", layoutJSON)
	if err != nil {
		return nil, err
	}
	old, err := kiji.Open(ctx, store, Table)
	if errors.Is(err, table.ErrNotFound) {
		return createFirst(ctx, store, desc)
	} else if err != nil {
		return nil, err
	}
	defer old.Close()
	if old.Layout().Desc().Description != desc.Description {
		return nil, errNotOurs(Table)
	}
	if err := rya.Drop(ctx, store, RyaPrefix); err != nil {
		return nil, err
	}
	if err := kiji.Drop(ctx, store, Table); err != nil {
		return nil, err
	}
	return kiji.Create(ctx, store, Table, desc)
}

func createFirst(ctx context.Context, store string, desc *layout.Desc) (*kiji.Table, error) {
	tables, err := table.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	defer tables.Close()
	if _, err := tables.Schema(ctx, RyaPrefix+"spo"); err == nil {
		return nil, errNotOurs(RyaPrefix + "spo")
	}
	return kiji.Create(ctx, store, Table, desc)
}

func errNotOurs(name string) error {
	return fmt.Errorf("the store has a table %s that this job did not make and will not replace; use another --store", name)
}
