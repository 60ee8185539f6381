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

// UpdateLayout gives a table its next layout, by the rules of
// [layout.Layout.Update], and returns it. In place of a reference_layout, desc
// may carry the current layout_id, as an edited copy of the current layout does.
// It refuses a schema that could not read the cells which a column may hold.
// Tables that are already open keep the layout they have.
func UpdateLayout(ctx context.Context, store, uri string, desc *layout.Desc) (next *layout.Layout, err error) {
	u, err := tableURI(uri)
	if err != nil {
		return nil, err
	}
	if desc == nil {
		return nil, errNoLayout
	}
	err = withInstance(ctx, store, u.Instance, func(db *table.Store, instance *meta.Instance) error {
		history, err := instance.Layouts(ctx, db, u.Table, 0)
		if err == nil {
			next, err = update(ctx, db, instance, history, desc.Clone())
		}
		return err
	})
	return next, err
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
	if err := cmp.Or(checkSchemas(next, instance), checkRevived(next, history), checkReadable(next, history, instance)); err != nil {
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

// storedAs returns the column of l whose cells are stored where those of another
// layout's column are, or nil.
func storedAs(l *layout.Layout, column *layout.Column) *layout.Column {
	for _, f := range l.Families() {
		if c := f.LookupStored([]byte(column.Stored)); c != nil && f.Stored == column.Family.Stored {
			return c
		}
	}
	return nil
}

// checkReadable refuses a layout under which a cell could no longer be read.
func checkReadable(next *layout.Layout, history []*layout.Layout, schemas cell.Schemas) error {
	for _, column := range next.Columns() {
		var earlier []*layout.CellSchema
		for _, l := range history {
			if c := storedAs(l, column); c != nil {
				earlier = append(earlier, c.Schema)
			}
		}
		if err := cell.CheckChange(column.Schema, earlier, schemas); err != nil {
			return fmt.Errorf("%s: %w", column, err)
		}
	}
	return nil
}

// checkRevived refuses a new column that would show the cells of a deleted one.
func checkRevived(next *layout.Layout, history []*layout.Layout) error {
	for _, column := range next.Columns() {
		held := func(l *layout.Layout) bool { return storedAs(l, column) != nil }
		if !held(history[0]) && slices.ContainsFunc(history, held) {
			return fmt.Errorf("%s would show the cells of a deleted column, which were stored as %s:%s; give it another name or id", column, column.Family.Stored, column.Stored)
		}
	}
	return nil
}

// checkSchemas applies [cell.Check] to every column.
func checkSchemas(l *layout.Layout, schemas cell.Schemas) error {
	for _, column := range l.Columns() {
		if err := cell.Check(column.Schema, schemas); err != nil {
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
	desc, now := history[0].Desc(), storedAs(history[0], column)
	if now == nil {
		return errors.New("the column has been deleted")
	}
	spec := slices.Collect(desc.CellSchemas())[now.Index]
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
