package kiji

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// withInstance calls use with a handle on a store, and an instance that it has.
func withInstance(ctx context.Context, store, name string, use func(*table.Store, *meta.Instance) error) error {
	return table.With(ctx, store, func(db *table.Store) error {
		instance, err := meta.Open(ctx, db, name)
		if err != nil {
			return err
		}
		return use(db, instance)
	})
}

// List returns the URIs of a store's instances or, if uri names an instance, of
// its tables.
func List(ctx context.Context, store, uri string) (found []URI, err error) {
	u, err := ParseURI(uri)
	if err != nil {
		return nil, err
	}
	if u.Instance == "" {
		err = table.With(ctx, store, func(db *table.Store) error {
			names, err := meta.List(ctx, db)
			for _, name := range names {
				found = append(found, URI{Instance: name})
			}
			return err
		})
		return found, err
	}
	err = withInstance(ctx, store, u.Instance, func(db *table.Store, instance *meta.Instance) error {
		names, err := instance.Tables(ctx, db)
		for _, name := range names {
			found = append(found, URI{Instance: u.Instance, Table: name})
		}
		return err
	})
	return found, err
}

// Create creates a table, and its instance if need be, and opens it. If the
// table exists, the error wraps [table.ErrExists].
func Create(ctx context.Context, store, uri string, desc *layout.Desc) (t *Table, err error) {
	u, err := tableURI(uri)
	if err != nil {
		return nil, err
	}
	if desc == nil {
		return nil, errNoLayout
	}
	l, err := layout.New(desc)
	if err != nil {
		return nil, err
	}
	if l.Name() != u.Table {
		return nil, fmt.Errorf("the layout is for a table named %s, but the URI names %s", l.Name(), u.Table)
	}
	physical := (&meta.Instance{Name: u.Instance}).Physical(l)
	if err := physical.Validate(); err != nil {
		return nil, err
	}
	err = table.With(ctx, store, func(db *table.Store) error {
		instance, err := meta.Open(ctx, db, u.Instance)
		if errors.Is(err, table.ErrNotFound) {
			// A layout that is refused must not leave an instance behind.
			if err = checkSchemas(l, new(meta.Instance)); err == nil {
				instance, err = meta.Install(ctx, db, u.Instance)
			}
		}
		if err != nil {
			return err
		}
		exists := fmt.Errorf("table %s %w in %s", u, table.ErrExists, db.URL())
		if _, err := instance.Layouts(ctx, db, u.Table, 1); !errors.Is(err, table.ErrNotFound) {
			return cmp.Or(err, exists)
		}
		if err := checkSchemas(l, instance); err != nil {
			return err
		}
		// The layout comes last, so an interrupted Create can be run again.
		if err := db.EnsureTable(ctx, physical, saltSplits(l)...); err != nil {
			return err
		}
		if won, err := instance.Commit(ctx, db, nil, l, desc); !won {
			return cmp.Or(err, exists)
		}
		t, err = Open(ctx, store, uri)
		return err
	})
	return t, err
}

// saltSplits divides a table whose keys start with a hash into even parts, so
// that the first import reaches several servers.
func saltSplits(l *layout.Layout) (splits [][]byte) {
	for i := 1; i < 16 && l.Keys().HashLen() > 0; i++ {
		splits = append(splits, []byte{byte(i << 4)})
	}
	return splits
}

// Drop deletes a table with all its rows and layouts. If there is no such
// table, the error wraps [table.ErrNotFound].
func Drop(ctx context.Context, store, uri string) error {
	u, err := tableURI(uri)
	if err != nil {
		return err
	}
	return withInstance(ctx, store, u.Instance, func(db *table.Store, instance *meta.Instance) error {
		if _, err := instance.Layouts(ctx, db, u.Table, 1); err != nil {
			return err
		}
		// The rows go first, so that no later table of this name inherits them.
		if err := db.DeleteTable(ctx, instance.TableName(u.Table)); err != nil && !errors.Is(err, table.ErrNotFound) {
			return err
		}
		return instance.Forget(ctx, db, u.Table)
	})
}
