package layout

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
)

// New checks the descriptor of a new table and gives each element that has no
// id the smallest one that is free. It leaves d unchanged.
func New(d *Desc) (*Layout, error) {
	d = d.Clone()
	d.LayoutID = cmp.Or(d.LayoutID, "1")
	return derive(d, nil, nil)
}

// Update returns the layout that follows l. The descriptor names l's id in
// reference_layout and lists every element of l, by name or by renamed_from.
//
// Kiji gives a new element the id of a deleted one, and with it the deleted
// cells. To prevent that, pass every layout that the table has had as history:
// none of their ids is then given out again.
func (l *Layout) Update(d *Desc, history ...*Layout) (*Layout, error) {
	d = d.Clone()
	var c checker
	root, old := d.source.Root(), l.desc
	c.require(d.Name == old.Name, root.Field("name"), "the table is named %s", old.Name)
	c.require(d.ReferenceLayout == old.LayoutID, root.Field("reference_layout"), "must be %q, the id of the current layout", old.LayoutID)
	c.require(d.Keys.String() == old.Keys.String(), root.Field("keys_format"), "cannot change from %s", &old.Keys)
	c.require(d.Translator == old.Translator, root.Field("column_name_translator"), "cannot change from %s", old.Translator)
	if d.LayoutID == "" {
		n, err := strconv.ParseInt(old.LayoutID, 10, 64)
		c.require(err == nil, root.Field("layout_id"), "must be given, since the current id %q is not a number", old.LayoutID)
		d.LayoutID = strconv.FormatInt(n+1, 10)
	}
	used := map[idPath]bool{}
	for _, past := range history {
		c.require(d.LayoutID != past.ID(), root.Field("layout_id"), "the table has already had a layout %q", d.LayoutID)
		past.desc.markIDs(used)
	}
	c.require(d.LayoutID != old.LayoutID, root.Field("layout_id"), "must differ from the current id")
	if c.err != nil {
		return nil, c.err
	}
	return derive(d, old, used)
}

// idPath holds the ids of a locality group, a family and a column, or the first of them.
type idPath [3]int

func (p idPath) child(id int) idPath {
	p[slices.Index(p[:], 0)] = id
	return p
}

func (d *Desc) markIDs(used map[idPath]bool) {
	for _, g := range d.Groups {
		used[idPath{g.ID}] = true
		for _, f := range g.Families {
			used[idPath{g.ID, f.ID}] = true
			for _, c := range f.Columns {
				used[idPath{g.ID, f.ID, c.ID}] = true
			}
		}
	}
}

// merger applies a descriptor to the one before it.
type merger struct {
	checker
	byName  bool // cells are stored under names rather than ids
	retired map[idPath]bool
}

// derive turns d into the effective descriptor, in place. For a new table, old is nil.
func derive(d, old *Desc, retired map[idPath]bool) (*Layout, error) {
	if err := d.validate(); err != nil {
		return nil, err
	}
	m := &merger{byName: d.Translator != Short, retired: retired}
	old = cmp.Or(old, &Desc{})
	d.Groups = merge(m, d.Groups, old.Groups, idPath{}, d.source.Root(), "locality_groups", m.group)
	if m.err != nil {
		return nil, m.err
	}
	return index(d), nil
}

func (m *merger) group(g, old *GroupDesc, ids idPath, at descriptor.Place) {
	g.Families = merge(m, g.Families, cmp.Or(old, &GroupDesc{}).Families, ids, at, "families", m.family)
}

func (m *merger) family(f, old *FamilyDesc, ids idPath, at descriptor.Place) {
	if old != nil && (f.MapSchema == nil) != (old.MapSchema == nil) {
		m.require(false, at, "a family cannot change between map and group")
	} else if old != nil && f.MapSchema != nil {
		m.cell(f.MapSchema, old.MapSchema, at.Field("map_schema"))
	}
	f.Columns = merge(m, f.Columns, cmp.Or(old, &FamilyDesc{}).Columns, ids, at, "columns", m.column)
}

func (m *merger) column(c, old *ColumnDesc, _ idPath, at descriptor.Place) {
	if old != nil {
		m.cell(&c.Schema, &old.Schema, at.Field("column_schema"))
	}
}

func (m *merger) cell(s, old *CellSchema, at descriptor.Place) {
	m.require(s.Storage == old.Storage, at.Field("storage"), "cannot change from %s", old.Storage)
	m.require(s.Type == old.Type || s.IsAvro() && old.IsAvro(), at.Field("type"), "cannot change from %s to %s", old.Type, s.Type)
	if s.Type == Inline && s.Storage == Final {
		m.require(sameSchema(s.Value, old.Value), at.Field("value"), "a FINAL schema cannot change from %s", old.Value)
	}
}

func sameSchema(a, b string) bool {
	x, errX := avro.Parse(a)
	y, errY := avro.Parse(b)
	return errX == nil && errY == nil && x.String() == y.String()
}

func (e *Element) element() *Element { return e }

// merge matches the elements of one list with the former ones, settles their
// ids, visits each, and returns those that are not deleted.
func merge[T any, P interface {
	*T
	element() *Element
}](m *merger, list, former []T, parent idPath, at descriptor.Place, field string, visit func(now, old *T, ids idPath, at descriptor.Place)) []T {
	unmatched := map[string]*T{}
	for i := range former {
		unmatched[P(&former[i]).element().Name] = &former[i]
	}
	matches, taken := make([]*T, len(list)), map[int]bool{}
	for i := range list {
		e, at := P(&list[i]).element(), at.Item(field, i)
		name := cmp.Or(e.RenamedFrom, e.Name)
		matches[i] = unmatched[name]
		delete(unmatched, name)
		if matches[i] != nil {
			id := P(matches[i]).element().ID
			m.require(e.ID == 0 || e.ID == id, at.Field("id"), "cannot change from %d", id)
			m.require(!m.byName || name == e.Name, at.Field("renamed_from"), "this table stores cells under their names, so a new name would lose them; add an alias instead")
			e.ID = id
		} else {
			m.require(e.RenamedFrom == "", at.Field("renamed_from"), "there is no %s to rename", name)
			m.require(!e.Delete, at.Field("delete"), "there is no %s to delete", name)
		}
		if e.ID != 0 && !e.Delete {
			m.require(!taken[e.ID], at.Field("id"), "%d is already in use", e.ID)
			taken[e.ID] = true
		}
	}
	for i := range former {
		name := P(&former[i]).element().Name
		m.require(unmatched[name] == nil, at.Field(field), "%s is missing: list it, with delete: true to remove it", name)
	}
	var kept []T
	next := 1
	for i := range list {
		e := P(&list[i]).element()
		if e.Delete || m.err != nil {
			continue
		}
		for ; e.ID == 0; next++ {
			if !taken[next] && !m.retired[parent.child(next)] {
				e.ID = next
			}
		}
		e.RenamedFrom = ""
		visit(&list[i], matches[i], parent.child(e.ID), at.Item(field, i))
		kept = append(kept, list[i])
	}
	return kept
}
