package meta

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

var (
	layoutColumn = []byte("layout")
	updateColumn = []byte("update")
	idColumn     = []byte("layout_id")
)

// Tables returns the names of the instance's tables, sorted.
func (in *Instance) Tables(ctx context.Context, store *table.Store) ([]string, error) {
	var names []string
	column := table.Column{Family: layoutFamily, Qualifiers: table.Only(layoutColumn), Versions: 1, StripValues: true}
	for b, err := range store.Scan(ctx, in.table("meta"), table.Query{Columns: []table.Column{column}}) {
		if err != nil {
			return nil, err
		}
		for r := range b.Len() {
			names = append(names, string(b.Key(r)))
		}
	}
	return names, nil
}

// Layouts returns a table's layouts, newest first: at most limit, or all if it
// is 0. For a missing table the error wraps table.ErrNotFound and lists the others.
func (in *Instance) Layouts(ctx context.Context, store *table.Store, name string, limit int) ([]*layout.Layout, error) {
	row, err := store.Get(ctx, in.table("meta"), []byte(name), table.Column{Family: layoutFamily, Qualifiers: table.Only(layoutColumn), Versions: limit})
	if err != nil {
		return nil, err
	}
	if len(row.Cells) == 0 {
		names, _ := in.Tables(ctx, store) // only to improve the message
		return nil, fmt.Errorf("table %q %w in instance %s of %s (tables: %s)", name, table.ErrNotFound, in.Name, in.Store, joinNames(names))
	}
	layouts := make([]*layout.Layout, len(row.Cells))
	for i, c := range row.Cells {
		if layouts[i], err = in.decodeLayout(c.Value); err != nil {
			return nil, fmt.Errorf("the stored layout of table %s: %w", name, err)
		}
	}
	return layouts, nil
}

// decodeLayout picks fields by name, since each Kiji release has its own schema for them.
func (in *Instance) decodeLayout(value []byte) (*layout.Layout, error) {
	if len(value) < len(avro.Hash{}) {
		return nil, errors.New("the cell is cut short")
	}
	writer, err := in.ByHash(avro.Hash(value))
	if err != nil {
		return nil, err
	}
	var d layout.Desc
	if err := descriptor.Decode(value[len(avro.Hash{}):], writer, &d); err != nil {
		return nil, err
	}
	return layout.Restore(&d)
}

// encodeLayout returns the cell of a descriptor, with its schemas turned into uids.
func (in *Instance) encodeLayout(d *layout.Desc) ([]byte, error) {
	for spec := range d.CellSchemas() {
		for ref := range spec.Refs() {
			s, err := cell.Resolve(*ref, in)
			if err != nil {
				return nil, err
			}
			if ref.UID == nil {
				uid, err := in.Register(s)
				if err != nil {
					return nil, err
				}
				*ref = layout.SchemaRef{UID: &uid}
			}
		}
	}
	if _, err := in.Register(descriptor.Layout()); err != nil {
		return nil, err
	}
	hash := descriptor.Layout().Hash()
	return descriptor.Encode(hash[:], descriptor.Layout(), d)
}

// Commit stores a table's next layout, and the descriptor that led to it. It
// does nothing and returns false unless the current layout is still previous,
// which is nil for a new table.
func (in *Instance) Commit(ctx context.Context, store *table.Store, previous, next *layout.Layout, submitted *layout.Desc) (bool, error) {
	update, err := in.encodeLayout(submitted.Clone())
	if err != nil {
		return false, err
	}
	effective, err := in.encodeLayout(next.Desc())
	if err != nil {
		return false, err
	}
	key, now := []byte(next.Name()), time.Now().UnixMilli()
	unchanged := table.Condition{Family: layoutFamily, Qualifier: layoutColumn, Test: table.Absent}
	if previous != nil {
		row, err := store.Get(ctx, in.table("meta"), key, table.Column{Family: layoutFamily, Versions: 1, StripValues: true})
		if err != nil {
			return false, err
		}
		unchanged.Qualifier, unchanged.Value = idColumn, []byte(previous.ID())
		for _, c := range row.Cells {
			now = max(now, c.Timestamp+1) // the newest cell is the current one, whatever the clocks say
			if string(c.Qualifier) == string(idColumn) {
				unchanged.Test = table.Equals
			}
		}
	}
	m := table.NewMutations(in.table("meta"), 0)
	m.Put(key, layoutFamily, layoutColumn, now, effective)
	m.Put(key, layoutFamily, updateColumn, now, update)
	m.Put(key, layoutFamily, idColumn, now, []byte(next.ID()))
	return store.ApplyIf(ctx, key, unchanged, m)
}

// Forget removes a table's row from the meta table.
func (in *Instance) Forget(ctx context.Context, store *table.Store, name string) error {
	m := table.NewMutations(in.table("meta"), 0)
	m.DeleteRow([]byte(name))
	return store.Apply(ctx, m)
}

// Physical returns the store's table for a layout.
func (in *Instance) Physical(l *layout.Layout) table.Schema {
	s := table.Schema{Name: in.TableName(l.Name())}
	for _, f := range l.Families() {
		if _, err := s.Family(f.Stored); err == nil {
			continue
		}
		family := table.Family{Name: f.Stored}
		if f.Group.MaxVersions != layout.Forever {
			family.MaxVersions = f.Group.MaxVersions
		}
		if f.Group.TTLSeconds != layout.Forever {
			family.TTL = time.Duration(f.Group.TTLSeconds) * time.Second
		}
		s.Families = append(s.Families, family)
	}
	return s
}
