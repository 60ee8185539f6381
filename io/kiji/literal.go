package kiji

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"reflect"
	"slices"
	"strconv"

	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// NewRows returns the rows that a request would read from a table that holds
// the puts, with no store. They are in the order of their first puts.
//
// With a nil layout, ids take the types of the puts' components, every family
// takes any qualifier, and each value is read as it was put. One that is not a
// primitive then needs a Schema.
func NewRows(l *layout.Layout, request DataRequest, puts ...Put) (_ []Row, err error) {
	if l == nil {
		if l, err = layout.New(openLayout(request, puts)); err != nil {
			return nil, err
		}
	}
	instance := new(meta.Instance)
	c := newCodec(tableRef{Table: l.Name(), Token: rand.Text()}, instance, l)
	c.lax = instance.Physical(l).Families
	v, err := newView(c, request)
	if err != nil {
		return nil, err
	}
	m, err := c.mutations(puts)
	if err != nil {
		return nil, err
	}
	all, err := v.sieve(ReadOptions{})
	if err != nil {
		return nil, err
	}
	v.literal = asBatch(m)
	b := v.batch(v.literal, &all)
	rows := make([]Row, b.Len())
	for i := range rows {
		rows[i] = b.Row(i)
	}
	return rows, nil
}

// asBatch returns the cells that a store would hold after m.
func asBatch(m *table.Mutations) *table.Batch {
	var keys []string
	rows := map[string][]table.Cell{}
	for put := range m.All() {
		key := string(put.Row)
		if rows[key] == nil {
			keys = append(keys, key)
		}
		rows[key] = append(rows[key], put.Cell)
	}
	order := func(a, b table.Cell) int {
		return cmp.Or(cmp.Compare(a.Family, b.Family), bytes.Compare(a.Qualifier, b.Qualifier), cmp.Compare(b.Timestamp, a.Timestamp))
	}
	b := new(table.Batch)
	for _, key := range keys {
		cells := rows[key]
		slices.SortStableFunc(cells, order)
		b.AddRow([]byte(key))
		for i, c := range cells {
			if i+1 == len(cells) || order(c, cells[i+1]) != 0 { // the last put of a cell wins
				b.AddCell(c.Family, c.Qualifier, c.Timestamp, c.Value)
			}
		}
	}
	return b
}

// openLayout returns a descriptor that has room for the request and the puts.
func openLayout(request DataRequest, puts []Put) *layout.Desc {
	keys := &entity.RowKeyFormat2{Salt: &entity.Salt{HashType: "MD5", HashSize: 2}, RangeScanStart: 1, NullableStart: 1}
	group := layout.GroupDesc{Element: layout.Element{Name: "literal"}, MaxVersions: layout.Forever, TTLSeconds: layout.Forever}
	addFamily := func(column string) {
		name, _ := splitName(column)
		if !slices.ContainsFunc(group.Families, func(f layout.FamilyDesc) bool { return f.Name == name }) {
			schema := &layout.CellSchema{Type: layout.Avro, Storage: layout.UID, Policy: layout.None}
			group.Families = append(group.Families, layout.FamilyDesc{Element: layout.Element{Name: name}, MapSchema: schema})
		}
	}
	addComponent := func(t entity.Type) {
		keys.Components = append(keys.Components, entity.Component{Name: "c" + strconv.Itoa(len(keys.Components)), Type: t})
	}
	for _, column := range request.Columns {
		addFamily(column.Name)
	}
	for _, put := range puts {
		addFamily(put.Column)
		for i := len(keys.Components); i < len(put.ID) && put.ID[i] != nil; i++ {
			switch v := reflect.ValueOf(put.ID[i]); {
			case v.Kind() == reflect.Int32:
				addComponent(entity.Integer)
			case v.CanInt() || v.CanUint():
				addComponent(entity.Long)
			default:
				addComponent(entity.String)
			}
		}
	}
	if len(keys.Components) == 0 {
		addComponent(entity.String)
	}
	return &layout.Desc{
		Name: "literal", Version: "layout-1.5", Groups: []layout.GroupDesc{group},
		Keys: entity.Format{Encoding: entity.Formatted, RowKeyFormat2: keys},
	}
}
