package kiji

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// tableRef is what travels to a worker in place of a Table.
type tableRef struct {
	Store, Instance, Table string
	// Layout is the id of the layout that the whole job uses.
	Layout string
	// Token tells apart the caches of tables that were dropped and made again.
	Token string
}

// codec is what it takes to read and write a table's cells.
type codec struct {
	ref      tableRef
	instance *meta.Instance
	layout   *layout.Layout
	physical string
	// lax holds the layout's retention for each stored family that keeps more.
	lax []table.Family
	// absent names the stored families that the table lacked when it was opened. A
	// copy made from cells lacks those that had none.
	absent []string
	// tidy reports whether the store holds no columns but the layout's, as far as is known.
	tidy     func() bool
	encoders []func() (*cell.Encoder, error) // by Column.Index
	begun    begunImport
}

func newCodec(ref tableRef, instance *meta.Instance, l *layout.Layout) *codec {
	ref.Layout = l.ID()
	c := &codec{ref: ref, instance: instance, layout: l, physical: instance.TableName(ref.Table)}
	c.tidy = sync.OnceValue(c.isTidy)
	for _, column := range l.Columns() {
		c.encoders = append(c.encoders, cell.Once(func() (*cell.Encoder, error) {
			if err := c.provide(column.Family.Stored); err != nil {
				return nil, err
			}
			return cell.NewEncoder(column.Schema, instance, c.admitter(column))
		}))
	}
	return c
}

// load reads the layout that ref names or, if it names none, the current one.
func load(ctx context.Context, store *table.Store, ref tableRef) (*codec, error) {
	instance, err := meta.Open(ctx, store, ref.Instance)
	if err != nil {
		return nil, err
	}
	layouts, err := instance.Layouts(ctx, store, ref.Table, 1)
	if err == nil && ref.Layout != "" && layouts[0].ID() != ref.Layout {
		layouts, err = instance.Layouts(ctx, store, ref.Table, 0)
	}
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(layouts, func(l *layout.Layout) bool { return ref.Layout == "" || l.ID() == ref.Layout })
	if i < 0 {
		return nil, fmt.Errorf("table %s no longer has the layout %q with which the job was built", ref.Table, ref.Layout)
	}
	c := newCodec(ref, instance, layouts[i])
	stored, err := store.Schema(ctx, c.physical)
	if err != nil {
		return nil, err
	}
	for _, want := range instance.Physical(c.layout).Families {
		if have, missing := stored.Family(want.Name); missing != nil {
			c.absent = append(c.absent, want.Name)
		} else if looser(have.MaxVersions, want.MaxVersions) || looser(have.TTL, want.TTL) {
			c.lax = append(c.lax, want)
		}
	}
	return c, nil
}

// provide adds an absent family before its first write, unless a later layout
// has deleted it.
func (c *codec) provide(family string) error {
	if !slices.Contains(c.absent, family) {
		return nil
	}
	return c.instance.With(func(ctx context.Context, store *table.Store) error {
		current, err := c.instance.Layouts(ctx, store, c.ref.Table, 1)
		if err != nil {
			return err
		}
		f, err := c.instance.Physical(current[0]).Family(family)
		if err != nil {
			return err
		}
		return store.EnsureTable(ctx, table.Schema{Name: c.physical, Families: []table.Family{f}})
	})
}

// looser compares two limits, of which 0 is none.
func looser[T ~int | ~int64](have, want T) bool { return want != 0 && (have == 0 || have > want) }

// codecs holds, by tableRef, the tables that this process's pipelines use.
var codecs sync.Map

// share returns the reference by which DoFns find c.
func (c *codec) share() tableRef {
	codecs.LoadOrStore(c.ref, c)
	return c.ref
}

// codec returns the table's codec, which a worker loads on first use.
func (ref tableRef) codec() (*codec, error) {
	if c, ok := codecs.Load(ref); ok {
		return c.(*codec), nil
	}
	if ref.Store == "" {
		return nil, errors.New("rows made by kiji.NewRows cannot leave their process")
	}
	var loaded *codec
	err := (&meta.Instance{Store: ref.Store}).With(func(ctx context.Context, store *table.Store) (err error) {
		loaded, err = load(ctx, store, ref)
		return err
	})
	if err != nil {
		return nil, err
	}
	c, _ := codecs.LoadOrStore(ref, loaded)
	return c.(*codec), nil
}

// column finds "family:qualifier", and returns its stored qualifier too.
func (c *codec) column(name string) (*layout.Column, string, error) {
	family, qualifier := splitName(name)
	column, err := c.layout.Column(family, qualifier)
	if err != nil {
		return nil, "", err
	}
	if qualifier == "" {
		return nil, "", fmt.Errorf("%q is a map family; name one of its columns, as in %q", name, family+":qualifier")
	}
	return column, storedQualifier(column.Family, qualifier), nil
}
