package layout

import (
	"fmt"
	"strings"

	"github.com/sheaf/sheaf/io/kiji/entity"
)

// Layout is the effective layout of a table. Nothing that it returns may be
// changed, and it is safe for concurrent use.
type Layout struct {
	desc     *Desc
	families []*Family
	byName   map[string]*Family // by names and aliases
}

// Family is a family of a Layout.
type Family struct {
	Name  string
	Group *GroupDesc
	// Stored is the store's family, and Prefix starts each stored qualifier.
	Stored, Prefix string
	// Map describes every cell of a map family. It is nil for a group family.
	Map     *Column
	Columns []*Column

	byName   map[string]*Column // by names and aliases
	byStored map[string]*Column
}

// Column is a column of a group family, or all the columns of a map family.
type Column struct {
	Family *Family
	Name   string // empty for a map family
	Stored string // the stored qualifier, or the prefix of a map family's
	Schema *CellSchema
	// Index numbers the columns of a layout from 0.
	Index int
}

// String returns "family:column", or the name of a map family.
func (c *Column) String() string { return strings.TrimSuffix(c.Family.Name+":"+c.Name, ":") }

// IsAvro reports whether the cells hold Avro values.
func (s *CellSchema) IsAvro() bool { return s.Type == Inline || s.Type == Class || s.Type == Avro }

// Restore returns the layout of an effective descriptor, as a meta table holds
// it. It checks only what reading needs, since Kiji's rules changed over time.
func Restore(d *Desc) (*Layout, error) {
	d = d.Clone()
	c := checker{version: newestVersion}
	if c.keys(&d.Keys, d.source.Root().Field("keys_format")); c.err != nil {
		return nil, c.err
	}
	return index(d), nil
}

func index(d *Desc) *Layout {
	l := &Layout{desc: d, byName: map[string]*Family{}}
	count := 0
	for i := range d.Groups {
		g := &d.Groups[i]
		for _, fd := range g.Families {
			f := &Family{Name: fd.Name, Group: g, Stored: d.storedName(&g.Element), byName: map[string]*Column{}, byStored: map[string]*Column{}}
			if d.Translator != HBaseNative {
				f.Prefix = d.storedName(&fd.Element) + ":"
			}
			if fd.MapSchema != nil {
				f.Map = &Column{Family: f, Stored: f.Prefix, Schema: fd.MapSchema, Index: count}
				count++
			}
			for k := range fd.Columns {
				cd := &fd.Columns[k]
				c := &Column{Family: f, Name: cd.Name, Stored: f.Prefix + d.storedName(&cd.Element), Schema: &cd.Schema, Index: count}
				count++
				f.Columns, f.byStored[c.Stored] = append(f.Columns, c), c
				enter(f.byName, &cd.Element, c)
			}
			l.families = append(l.families, f)
			enter(l.byName, &fd.Element, f)
		}
	}
	return l
}

func enter[T any](names map[string]*T, e *Element, v *T) {
	names[e.Name] = v
	for _, alias := range e.Aliases {
		names[alias] = v
	}
}

func (d *Desc) storedName(e *Element) string {
	if d.Translator == Short {
		return shortName(e.ID)
	}
	return e.Name
}

// shortName spells an id in base 64, least significant digit first.
func shortName(id int) string {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	var name []byte
	for ; id > 0; id /= len(digits) {
		name = append(name, digits[id%len(digits)])
	}
	return string(name)
}

// Name returns the table's name.
func (l *Layout) Name() string { return l.desc.Name }

// ID returns the layout_id.
func (l *Layout) ID() string { return l.desc.LayoutID }

// Keys returns the format of the row keys.
func (l *Layout) Keys() *entity.Format { return &l.desc.Keys }

// Desc returns a copy of the effective descriptor, with every id filled in.
func (l *Layout) Desc() *Desc { return l.desc.Clone() }

// Families returns the families in the descriptor's order.
func (l *Layout) Families() []*Family { return l.families }

// Columns returns every column and map family, in the order of their Index.
func (l *Layout) Columns() []*Column {
	var all []*Column
	for _, f := range l.families {
		all = append(all, f.All()...)
	}
	return all
}

// All returns the columns of a group family, or the one of a map family.
func (f *Family) All() []*Column {
	if f.Map != nil {
		return []*Column{f.Map}
	}
	return f.Columns
}

// Family returns the family with that name or alias. The error lists the families.
func (l *Layout) Family(name string) (*Family, error) {
	if f := l.byName[name]; f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("table %s has no family %q; it has %s", l.Name(), name, list(l.families, func(f *Family) string { return f.Name }))
}

// Column returns the column that holds family:qualifier, either of which may be
// an alias. The error lists what exists.
func (l *Layout) Column(family, qualifier string) (*Column, error) {
	f, err := l.Family(family)
	if err != nil {
		return nil, err
	}
	if c := f.Lookup(qualifier); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("family %s of table %s has no column %q; it has %s", f.Name, l.Name(), qualifier, list(f.Columns, func(c *Column) string { return c.Name }))
}

// Lookup returns the family with that name or alias, or nil.
func (l *Layout) Lookup(name string) *Family { return l.byName[name] }

// Lookup returns the column that holds a qualifier, or nil.
func (f *Family) Lookup(qualifier string) *Column {
	if f.Map != nil {
		return f.Map
	}
	return f.byName[qualifier]
}

// LookupStored returns the column that holds a stored qualifier, or nil.
func (f *Family) LookupStored(qualifier []byte) *Column {
	if f.Map != nil && len(qualifier) >= len(f.Prefix) && string(qualifier[:len(f.Prefix)]) == f.Prefix {
		return f.Map
	}
	return f.byStored[string(qualifier)]
}

func list[T any](items []T, name func(T) string) string {
	const most = 40
	if len(items) == 0 {
		return "none"
	}
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}
