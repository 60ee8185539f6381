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

// withStore calls use with a handle on a store.
func withStore[T any](ctx context.Context, storeURL string, use func(*table.Store) (T, error)) (result T, err error) {
	store, err := table.Open(ctx, storeURL)
	if err != nil {
		return result, err
	}
	result, err = use(store)
	return result, errors.Join(err, store.Close())
}

// List returns the URIs of a store's instances or, if uri names an instance, of
// its tables.
func List(ctx context.Context, storeURL, uri string) ([]URI, error) {
	u, err := ParseURI(uri)
	if err != nil {
		return nil, err
	}
	return withStore(ctx, storeURL, func(store *table.Store) (found []URI, err error) {
		if u.Instance == "" {
			names, err := meta.List(ctx, store)
			for _, name := range names {
				found = append(found, URI{Instance: name})
			}
			return found, err
		}
		instance, err := meta.Open(ctx, store, u.Instance)
		if err != nil {
			return nil, err
		}
		names, err := instance.Tables(ctx, store)
		for _, name := range names {
			found = append(found, URI{Instance: u.Instance, Table: name})
		}
		return found, err
	})
}

// Create creates a table, and its instance if need be, and opens it. If the
// table exists, the error wraps [table.ErrExists].
func Create(ctx context.Context, storeURL, uri string, desc *layout.Desc) (*Table, error) {
	u, err := tableURI(uri)
	if err != nil {
		return nil, err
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
	return withStore(ctx, storeURL, func(store *table.Store) (*Table, error) {
		instance, err := meta.Open(ctx, store, u.Instance)
		if errors.Is(err, table.ErrNotFound) {
			// A layout that is refused must not leave an instance behind.
			if err = checkSchemas(l, new(meta.Instance)); err == nil {
				instance, err = meta.Install(ctx, store, u.Instance)
			}
		}
		if err != nil {
			return nil, err
		}
		exists := fmt.Errorf("table %s %w in %s", u, table.ErrExists, store.URL())
		if _, err := instance.Layouts(ctx, store, u.Table, 1); !errors.Is(err, table.ErrNotFound) {
			return nil, cmp.Or(err, exists)
		}
		if err := checkSchemas(l, instance); err != nil {
			return nil, err
		}
		// The layout comes last, so an interrupted Create can be run again.
		if err := store.EnsureTable(ctx, physical, saltSplits(l)...); err != nil {
			return nil, err
		}
		if won, err := instance.Commit(ctx, store, nil, l, desc); !won {
			return nil, cmp.Or(err, exists)
		}
		return Open(ctx, storeURL, uri)
	})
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
func Drop(ctx context.Context, storeURL, uri string) error {
	u, err := tableURI(uri)
	if err != nil {
		return err
	}
	_, err = withStore(ctx, storeURL, func(store *table.Store) (none struct{}, err error) {
		instance, err := meta.Open(ctx, store, u.Instance)
		if err != nil {
			return none, err
		}
		if _, err := instance.Layouts(ctx, store, u.Table, 1); err != nil {
			return none, err
		}
		// The rows go first, so that no later table of this name inherits them.
		if err := store.DeleteTable(ctx, instance.TableName(u.Table)); err != nil && !errors.Is(err, table.ErrNotFound) {
			return none, err
		}
		return none, instance.Forget(ctx, store, u.Table)
	})
	return err
}
