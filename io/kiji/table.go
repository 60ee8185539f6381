package kiji

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// Table is an open table, under the layout that it had when it was opened. It
// is safe for concurrent use. Pipelines built from it, and its Rows, do not
// need it to stay open.
type Table struct {
	*codec
	store *table.Store
}

var (
	errNoTable  = errors.New("the table is nil; get one from kiji.Open")
	errNoLayout = errors.New("the layout is nil; get one from layout.Parse")
)

// Open opens the table that uri names, in the store with that URL; "" is the
// default store. The error for a wrong name wraps [table.ErrNotFound] and lists
// what exists. Opening and reading change nothing in the store.
func Open(ctx context.Context, store, uri string) (*Table, error) {
	u, err := tableURI(uri)
	if err != nil {
		return nil, err
	}
	db, err := table.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	c, err := load(ctx, db, tableRef{Store: db.URL(), Instance: u.Instance, Table: u.Table, Token: rand.Text()[:10]})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Table{c, db}, nil
}

func tableURI(uri string) (URI, error) {
	u, err := ParseURI(uri)
	if err == nil && (u.Instance == "" || u.Table == "") {
		err = fmt.Errorf("%q does not name an instance and a table, as kiji://.env/default/users does", uri)
	}
	return u, err
}

// Close gives up the table's handle on its store.
func (t *Table) Close() error { return t.store.Close() }

// Layout returns the table's layout.
func (t *Table) Layout() *layout.Layout { return t.layout }

// Desc returns the layout's descriptor with schemas spelt out in place of their
// uids, so that it can be read, edited, or used in another instance.
func (t *Table) Desc() (*layout.Desc, error) {
	desc := t.layout.Desc()
	for spec := range desc.CellSchemas() {
		for ref := range spec.Refs() {
			s, err := cell.Resolve(*ref, t.instance)
			if err != nil {
				return nil, err
			}
			*ref = layout.SchemaRef{JSON: s.String()}
		}
	}
	return desc, nil
}

// URI returns the table's URI. With StoreURL, it lets a DoFn open the table.
func (t *Table) URI() string { return URI{Instance: t.ref.Instance, Table: t.ref.Table}.String() }

// StoreURL returns the URL of the table's store.
func (t *Table) StoreURL() string { return t.ref.Store }
