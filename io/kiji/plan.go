package kiji

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/io/kiji/internal/sieve"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// sieve returns all that a read selects.
func (v *view) sieve(opts ReadOptions) (sieve.Sieve, error) {
	var bounds [2][]byte
	for i, spelling := range []string{opts.StartRow, opts.LimitRow} {
		if spelling != "" {
			id, err := v.layout.Keys().Parse(spelling)
			if err != nil {
				return sieve.Sieve{}, err
			}
			bounds[i] = id.Key()
		}
	}
	keys := table.Range{Start: bounds[0], End: bounds[1]}
	if keys.Empty() && string(keys.Start) != string(keys.End) {
		return sieve.Sieve{}, fmt.Errorf("the start row %s (key %x) lies after the limit row %s (key %x): rows are in the order of their stored keys, salt included", opts.StartRow, keys.Start, opts.LimitRow, keys.End)
	}
	test, err := opts.Filter.test(v.codec)
	if err != nil {
		return sieve.Sieve{}, fmt.Errorf("row filter: %w", err)
	}
	s := sieve.Sieve{Rows: test.And(sieve.Test{Keys: keys}), Columns: slices.Clone(v.selectors), Time: v.time(), Retention: v.lax}
	for i := range s.Columns {
		s.Columns[i].StripValues = s.Columns[i].StripValues || opts.StripValues
	}
	// As in Kiji, a filter's column keeps a row that has no requested cell. It
	// joins the read only where no Row can show it.
	for _, c := range test.Conditions() {
		if !v.shows(c.Family, c.Qualifier) {
			s.Columns = append(s.Columns, table.Column{Family: c.Family, Qualifiers: table.Only(c.Qualifier), Versions: 1, StripValues: true})
		}
	}
	return s, nil
}

// plan returns the store's query for a read, and what is left to do with its rows.
// Only a scan of many rows repays a search for simpler selectors.
func (c *codec) plan(s sieve.Sieve, scan bool) (table.Query, *sieve.Sieve) {
	q, rest := s.Plan()
	q.AllowMissing = len(c.absent) > 0
	if scan && rest == nil {
		if joined, changed := c.join(q.Columns); changed && c.tidy() {
			// A later layout may yet put cells between the columns.
			q.Columns, rest = joined, &sieve.Sieve{Columns: q.Columns, OnlyRows: true}
		}
	}
	return q, rest
}

// join replaces the selectors of each stored family by one, where they are alike
// and it takes in no other column of the layout. A store tests every cell against
// each selector's bounds, and Bigtable copies the row for each.
func (c *codec) join(selectors []table.Column) (joined []table.Column, changed bool) {
	for _, f := range c.instance.Physical(c.layout).Families {
		own := slices.DeleteFunc(slices.Clone(selectors), func(s table.Column) bool { return s.Family != f.Name })
		differs := func(s table.Column) bool {
			return s.Regexes != nil || s.Limit > 0 || s.Versions != own[0].Versions || s.StripValues != own[0].StripValues
		}
		if len(own) > 0 && !slices.ContainsFunc(own, differs) {
			if one := hull(own); c.covers(own, table.Range{}) {
				one.Qualifiers = table.Range{}
				own, changed = []table.Column{one}, true
			} else if len(own) > 1 && c.covers(own, one.Qualifiers) {
				own, changed = []table.Column{one}, true
			}
		}
		joined = append(joined, own...)
	}
	return joined, changed
}

// covers reports whether one stored family's selectors take in all that the layout
// has in a range of its qualifiers.
func (c *codec) covers(selectors []table.Column, qualifiers table.Range) bool {
	for _, column := range c.layout.Columns() {
		cells := table.Only([]byte(column.Stored))
		if column == column.Family.Map {
			cells = table.Prefix([]byte(column.Stored))
		}
		cells = cells.Intersect(qualifiers)
		takes := func(s table.Column) bool {
			common := s.Qualifiers.Intersect(cells)
			return bytes.Equal(common.Start, cells.Start) && bytes.Equal(common.End, cells.End)
		}
		if column.Family.Stored == selectors[0].Family && !cells.Empty() && !slices.ContainsFunc(selectors, takes) {
			return false
		}
	}
	return true
}

// isTidy reports whether every column that the table has had is in c's layout.
func (c *codec) isTidy() bool {
	const longHistory = 16 // not worth reading
	switch desc := c.layout.Desc(); {
	case desc.Translator == layout.HBaseNative: // other programs write to such a table
		return false
	case desc.ReferenceLayout == "":
		return true
	}
	var history []*layout.Layout
	err := c.instance.With(func(ctx context.Context, store *table.Store) (err error) {
		history, err = c.instance.Layouts(ctx, store, c.ref.Table, longHistory)
		return err
	})
	gone := func(column *layout.Column) bool { return storedAs(c.layout, column) == nil }
	return err == nil && len(history) < longHistory &&
		!slices.ContainsFunc(history, func(l *layout.Layout) bool { return slices.ContainsFunc(l.Columns(), gone) })
}

// hull returns one column that selects at least what the given ones of a family do.
func hull(columns []table.Column) table.Column {
	h := columns[0]
	for _, c := range columns[1:] {
		h.Regexes, h.Limit, h.StripValues = nil, 0, h.StripValues && c.StripValues
		if slices.Compare(c.Qualifiers.Start, h.Qualifiers.Start) < 0 {
			h.Qualifiers.Start = c.Qualifiers.Start
		}
		if len(h.Qualifiers.End) > 0 && (len(c.Qualifiers.End) == 0 || slices.Compare(c.Qualifiers.End, h.Qualifiers.End) > 0) {
			h.Qualifiers.End = c.Qualifiers.End
		}
	}
	return h
}
