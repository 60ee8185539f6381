package rya

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/table"
)

// DefaultPrefix starts the names of an instance's tables, unless options give another.
const DefaultPrefix = "rya_"

// formatVersion is the version of the tables' format: rows, cells, indexes and
// the record. A release reads every version up to its own.
const formatVersion = 1

// The record is one row of a table of its own, and its cells are JSON.
const (
	recordTable   = "instance"
	recordRow     = "instance"
	columnFormat  = "format"  // a format
	columnLoading = "loading" // present from the start of a load until one succeeds
	columnIndex   = "index:"  // with the kind: an indexState
)

type format struct {
	Version int  `json:"version"`
	Hashed  bool `json:"hashed"`
}

type indexState struct {
	Index
	// Complete is false until the statements that were there before the index are in it.
	Complete bool `json:"complete"`
}

// An instance is a set of tables, with what its record said when the pipeline was built.
type instance struct {
	Store, Prefix string
	Hashed        bool
	Indexes       []indexState
	Loading       bool
}

// withInstance calls f with an open store, and an instance whose record is not read yet.
func withInstance(url, prefix string, f func(context.Context, *table.Store, *instance) error) (*instance, error) {
	in := &instance{Prefix: cmp.Or(prefix, DefaultPrefix)}
	if err := in.schema(cell.Entity.String()).Validate(); err != nil {
		return nil, fmt.Errorf("prefix %q: %w", prefix, err)
	}
	ctx := context.Background()
	return in, table.With(ctx, url, func(store *table.Store) error {
		in.Store = store.URL()
		return f(ctx, store, in)
	})
}

// openInstance returns an instance that exists.
func openInstance(url, prefix string) (*instance, error) {
	return withInstance(url, prefix, func(ctx context.Context, store *table.Store, in *instance) error {
		return in.read(ctx, store)
	})
}

func (in *instance) name(t cell.Table) string { return in.Prefix + t.String() }

func (in *instance) schema(suffix string) table.Schema {
	return table.Schema{Name: in.Prefix + suffix, Families: []table.Family{{Name: cell.Family, MaxVersions: 1}}}
}

func (in *instance) index(kind IndexKind) *indexState {
	if i := slices.IndexFunc(in.Indexes, func(x indexState) bool { return x.Kind == kind }); i >= 0 {
		return &in.Indexes[i]
	}
	return nil
}

// has reports whether the instance has an index with these settings.
func (in *instance) has(x Index) bool {
	old := in.index(x.Kind)
	return old != nil && x.equal(old.Index)
}

// everything returns the core tables and all indexes.
func (in *instance) everything() target {
	t := target{Core: true, Hashed: in.Hashed}
	for _, x := range in.Indexes {
		t.Indexes = append(t.Indexes, x.Index)
	}
	return t
}

// read fills the instance from its record. If there is none, the error wraps
// [table.ErrNotFound].
func (in *instance) read(ctx context.Context, store *table.Store) error {
	record, err := store.Get(ctx, in.Prefix+recordTable, []byte(recordRow))
	if err != nil && !errors.Is(err, table.ErrNotFound) {
		return err
	}
	var f format
	in.Indexes, in.Loading = nil, false
	for _, c := range record.Cells {
		switch column := string(c.Qualifier); {
		case column == columnFormat:
			err = json.Unmarshal(c.Value, &f)
		case column == columnLoading:
			in.Loading = true
		case strings.HasPrefix(column, columnIndex):
			var x indexState
			if err = json.Unmarshal(c.Value, &x); err == nil && indexTables[x.Kind] == nil {
				err = fmt.Errorf("this release does not know the index %q", x.Kind)
			}
			in.Indexes = append(in.Indexes, x)
		}
		if err != nil {
			return fmt.Errorf("table %s%s: %w", in.Prefix, recordTable, err)
		}
	}
	switch in.Hashed = f.Hashed; {
	case f.Version == 0:
		return in.missing(ctx, store)
	case f.Version > formatVersion:
		return fmt.Errorf("the Rya instance %s has format version %d, and this release reads up to %d: upgrade sheaf", in.Prefix, f.Version, formatVersion)
	}
	return nil
}

// missing explains why there is no record.
func (in *instance) missing(ctx context.Context, store *table.Store) error {
	names, err := store.Tables(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(names, in.name(cell.SPO)) {
		return fmt.Errorf("table %s has no record of its format: if it was copied, copy %s%s too", in.name(cell.SPO), in.Prefix, recordTable)
	}
	var prefixes []string
	for _, name := range names {
		if prefix, ok := strings.CutSuffix(name, cell.SPO.String()); ok {
			prefixes = append(prefixes, prefix)
		}
	}
	return fmt.Errorf("a Rya instance with the prefix %q %w in %s (prefixes: %s)",
		in.Prefix, table.ErrNotFound, in.Store, cmp.Or(strings.Join(prefixes, ", "), "none"))
}

// create writes the record, unless there is one: of two first loads that disagree,
// only one may decide.
func (in *instance) create(ctx context.Context, store *table.Store) error {
	if err := store.EnsureTable(ctx, in.schema(recordTable)); err != nil {
		return err
	}
	m := recordChange(in, columnFormat, format{formatVersion, in.Hashed})
	for _, x := range in.Indexes {
		putColumn(m, columnIndex+string(x.Kind), x)
	}
	absent := table.Condition{Family: cell.Family, Qualifier: []byte(columnFormat), Test: table.Absent}
	_, err := store.ApplyIf(ctx, []byte(recordRow), absent, m)
	return err
}

type recordValue interface{ format | indexState | bool }

// recordChange returns the change that sets one column of the record.
func recordChange[T recordValue](in *instance, column string, value T) *table.Mutations {
	m := table.NewMutations(in.Prefix+recordTable, 0)
	putColumn(m, column, value)
	return m
}

func putColumn[T recordValue](m *table.Mutations, column string, value T) {
	data, _ := json.Marshal(value) // these types always can be
	m.Put([]byte(recordRow), cell.Family, []byte(column), 0, data)
}

// indexChange returns the change that records an index.
func (in *instance) indexChange(x indexState) *table.Mutations {
	return recordChange(in, columnIndex+string(x.Kind), x)
}

// ensureTables creates the missing tables, and writes Rya's version marker.
func (in *instance) ensureTables(ctx context.Context, store *table.Store) (err error) {
	all := in.everything()
	for _, t := range all.tables() {
		if err := store.EnsureTable(ctx, in.schema(t.String()), in.splits(t)...); err != nil {
			return err
		}
	}
	cell.Marker(in.Hashed, func(c *cell.Cell) {
		m := table.NewMutations(in.name(c.Table), 0)
		m.Put(c.Row, cell.Family, c.Qualifier, c.Timestamp, c.Value)
		err = errors.Join(err, store.Apply(ctx, m))
	})
	return err
}

// splits returns keys that divide a new table evenly, if they can be known.
func (in *instance) splits(t cell.Table) (keys [][]byte) {
	if in.Hashed && t == cell.SPO {
		for _, digit := range []byte("123456789abcdef") {
			keys = append(keys, []byte{digit})
		}
	}
	return keys
}

// notes returns what a reader should know about the instance's state.
func (in *instance) notes() []string {
	if !in.Loading {
		return nil
	}
	return []string{fmt.Sprintf("the last load into %s has not finished, so statements may be missing: if it failed, run it again", in.Prefix)}
}
