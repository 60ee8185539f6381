// Package meta reads and writes the tables that describe a Kiji instance I:
//
//	TABLE               ROW               COLUMN            VALUE
//	kiji.I.system       data-version      value:            "system-2.0"
//	kiji.I.schema_id    uvarint(uid)      schema:           entry
//	                    counter           schema:           the next uid, 8 bytes
//	kiji.I.schema_hash  MD5 of the text   schema:           entry
//	kiji.I.meta         a table's name    layout:layout     the effective layout
//	                                      layout:update     the descriptor as submitted
//	                                      layout:layout_id  the id, as text
//	                                      meta:sheaf.unfinished-import.v1  an [Import], as JSON
//
// An entry is an Avro record of uid, hash and schema text. The layouts are HASH
// cells, and every version of them is kept.
package meta

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/table"
)

const (
	dataVersion  = "system-2.0"
	systemFamily = "value"
	schemaFamily = "schema"
	layoutFamily = "layout"
	metaFamily   = "meta"
)

var (
	dataVersionRow = []byte("data-version")
	counterRow     = []byte("counter")
)

// Instance is a Kiji instance in a store. It holds no handle on the store, so
// it needs no closing, and it is safe for concurrent use.
type Instance struct {
	Store, Name string
	known       schemaCache
}

func (in *Instance) table(suffix string) string { return "kiji." + in.Name + "." + suffix }

// TableName returns the store's name for a user's table.
func (in *Instance) TableName(name string) string { return in.table("table." + name) }

// List returns the names of a store's instances, sorted.
func List(ctx context.Context, store *table.Store) ([]string, error) {
	tables, err := store.Tables(ctx)
	var names []string
	for _, name := range tables {
		if parts := strings.Split(name, "."); len(parts) == 3 && parts[0] == "kiji" && parts[2] == "meta" {
			names = append(names, parts[1])
		}
	}
	slices.Sort(names)
	return names, err
}

// Open returns an existing instance. If there is none, the error wraps
// table.ErrNotFound and lists those that exist.
func Open(ctx context.Context, store *table.Store, name string) (*Instance, error) {
	in := &Instance{Store: store.URL(), Name: name}
	_, err := store.Schema(ctx, in.table("meta"))
	if errors.Is(err, table.ErrNotFound) {
		names, _ := List(ctx, store) // only to improve the message
		return nil, fmt.Errorf("instance %q %w in %s (Kiji instances: %s)", name, table.ErrNotFound, store.URL(), joinNames(names))
	}
	if err != nil {
		return nil, err
	}
	version, err := newest(ctx, store, in.table("system"), dataVersionRow, systemFamily)
	switch v := string(version); {
	case errors.Is(err, table.ErrNotFound): // a copy may leave out the system table
	case err != nil:
		return nil, err
	case v != "" && v != "kiji-1.0" && !strings.HasPrefix(v, "system-1.") && !strings.HasPrefix(v, "system-2."):
		return nil, fmt.Errorf("instance %s has data version %q, which is later than %s", name, v, dataVersion)
	}
	return in, nil
}

func joinNames(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

// newest returns the newest value in a family that has one column, or nil.
func newest(ctx context.Context, store *table.Store, name string, key []byte, family string) ([]byte, error) {
	row, err := store.Get(ctx, name, key, table.Column{Family: family, Versions: 1})
	if err != nil || len(row.Cells) == 0 {
		return nil, err
	}
	return row.Cells[0].Value, nil
}

// Install opens an instance, which it first creates if there is none. Every
// step can be repeated or raced, and the meta table, which marks an instance as
// present, comes last.
func Install(ctx context.Context, store *table.Store, name string) (*Instance, error) {
	in, err := Open(ctx, store, name)
	if !errors.Is(err, table.ErrNotFound) {
		return in, err
	}
	in = &Instance{Store: store.URL(), Name: name}
	ids, hashes, system := table.NewMutations(in.table("schema_id"), 0), table.NewMutations(in.table("schema_hash"), 0), table.NewMutations(in.table("system"), 0)
	now := time.Now().UnixMilli()
	for t := range avro.Null + 1 {
		e := entry{uid: int64(t), schema: avro.Primitive(t)}
		e.putByID(ids, now)
		e.putByHash(hashes, now)
	}
	system.Put(dataVersionRow, systemFamily, nil, now, []byte(dataVersion))
	system.Put([]byte("security-version"), systemFamily, nil, now, []byte("security-0.0"))
	for _, step := range []struct {
		rows   *table.Mutations
		family string
	}{{hashes, schemaFamily}, {ids, schemaFamily}, {system, systemFamily}} {
		if err := store.EnsureTable(ctx, table.Schema{Name: step.rows.Table, Families: []table.Family{{Name: step.family, MaxVersions: 1}}}); err != nil {
			return nil, err
		}
		if err := store.Apply(ctx, step.rows); err != nil {
			return nil, err
		}
	}
	ids.Reset()
	ids.Put(counterRow, schemaFamily, nil, now, binary.BigEndian.AppendUint64(nil, uint64(avro.Null)+1))
	if _, err := store.ApplyIf(ctx, counterRow, table.Condition{Family: schemaFamily, Test: table.Absent}, ids); err != nil {
		return nil, err
	}
	return in, store.EnsureTable(ctx, table.Schema{Name: in.table("meta"), Families: []table.Family{{Name: layoutFamily}, {Name: metaFamily}}})
}

// patience bounds a call to the store that no caller's context covers.
const patience = 2 * time.Minute

// With calls use with a handle on the instance's store. The error is a cell.StoreError.
func (in *Instance) With(use func(context.Context, *table.Store) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := table.With(ctx, in.Store, func(store *table.Store) error { return use(ctx, store) }); err != nil {
		return cell.StoreError{Err: err}
	}
	return nil
}
