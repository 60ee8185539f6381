package kiji

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

var errRaced = errors.New("someone else changed the layout meanwhile")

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

// UpdateLayout gives a table its next layout, by the rules of
// [layout.Layout.Update], and returns it. In place of a reference_layout, desc
// may carry the current layout_id, as an edited copy of the current layout does.
// Tables that are already open keep the layout they have.
func UpdateLayout(ctx context.Context, storeURL, uri string, desc *layout.Desc) (*layout.Layout, error) {
	u, err := tableURI(uri)
	if err != nil {
		return nil, err
	}
	return withStore(ctx, storeURL, func(store *table.Store) (*layout.Layout, error) {
		instance, err := meta.Open(ctx, store, u.Instance)
		if err != nil {
			return nil, err
		}
		history, err := instance.Layouts(ctx, store, u.Table, 0)
		if err != nil {
			return nil, err
		}
		return update(ctx, store, instance, history, desc.Clone())
	})
}

func update(ctx context.Context, store *table.Store, instance *meta.Instance, history []*layout.Layout, desc *layout.Desc) (*layout.Layout, error) {
	current := history[0]
	if desc.LayoutID == current.ID() {
		desc.LayoutID, desc.ReferenceLayout = "", current.ID()
	}
	next, err := current.Update(desc, history...)
	if err != nil {
		return nil, err
	}
	before, after := instance.Physical(current), instance.Physical(next)
	if err := cmp.Or(checkSchemas(next, instance), checkRevived(next, history)); err != nil {
		return nil, err
	}
	// New families come before the layout, and whatever may lose cells after it.
	if err := store.EnsureTable(ctx, after); err != nil {
		return nil, err
	}
	if won, err := instance.Commit(ctx, store, current, next, desc); !won {
		return nil, cmp.Or(err, errRaced)
	}
	for _, old := range before.Families {
		if now, gone := after.Family(old.Name); gone != nil {
			if failed := store.DeleteFamily(ctx, after.Name, old.Name); !errors.Is(failed, table.ErrNotFound) {
				err = errors.Join(err, failed)
			}
		} else if now != old {
			err = errors.Join(err, store.SetFamily(ctx, after.Name, now))
		}
	}
	return next, err
}

// checkRevived refuses a new column that would show the cells of a deleted one.
func checkRevived(next *layout.Layout, history []*layout.Layout) error {
	for _, column := range next.Columns() {
		held := func(l *layout.Layout) bool {
			_, ok := l.FromStored(column.Family.Stored, column.Stored)
			return ok
		}
		if !held(history[0]) && slices.ContainsFunc(history, held) {
			return fmt.Errorf("%s would show the cells of a deleted column, which were stored as %s:%s; give it another name or id", column, column.Family.Stored, column.Stored)
		}
	}
	return nil
}

// checkSchemas makes sure that the schemas a layout names exist and that, under
// the policies that promise it, every reader can read every writer.
func checkSchemas(l *layout.Layout, schemas cell.Schemas) error {
	for _, column := range l.Columns() {
		spec := column.Schema
		readers, err1 := cell.ResolveAll(spec.Readers, schemas)
		writers, err2 := cell.ResolveAll(slices.Concat(spec.Writers, spec.Written), schemas)
		_, err3 := cell.NewDecoder(spec, schemas, cell.Override{})
		err := cmp.Or(err1, err2, err3)
		for _, reader := range readers {
			for _, writer := range writers {
				if err == nil && (spec.Policy == layout.Strict || spec.Policy == layout.Developer) {
					err = avro.Resolve(writer, reader).Check()
				}
			}
		}
		if err != nil {
			return fmt.Errorf("the schemas of %s: %w", column, err)
		}
	}
	return nil
}

// admitter returns the function that adds a writer schema to a DEVELOPER column.
func (c *codec) admitter(column *layout.Column) func(*avro.Schema) error {
	return func(writer *avro.Schema) error {
		if c.ref.Store == "" {
			return nil
		}
		return c.instance.With(func(ctx context.Context, store *table.Store) error {
			for {
				if err := c.addWriter(ctx, store, column, writer); !errors.Is(err, errRaced) {
					return err
				}
			}
		})
	}
}

func (c *codec) addWriter(ctx context.Context, store *table.Store, column *layout.Column, writer *avro.Schema) error {
	history, err := c.instance.Layouts(ctx, store, c.ref.Table, 0)
	if err != nil {
		return err
	}
	desc := history[0].Desc()
	i := slices.IndexFunc(history[0].Columns(), func(now *layout.Column) bool {
		return now.Family.Stored == column.Family.Stored && now.Stored == column.Stored
	})
	if i < 0 {
		return errors.New("the column has been deleted")
	}
	spec := slices.Collect(desc.CellSchemas())[i]
	writers, err := cell.ResolveAll(spec.Writers, c.instance)
	if err != nil || slices.ContainsFunc(writers, func(s *avro.Schema) bool { return s.Hash() == writer.Hash() }) {
		return err
	}
	ref := layout.SchemaRef{JSON: writer.String()}
	spec.Writers, spec.Written = append(spec.Writers, ref), append(spec.Written, ref)
	if _, err = update(ctx, store, c.instance, history, desc); err != nil {
		return fmt.Errorf("adding a writer schema to the layout: %w", err)
	}
	return nil
}
