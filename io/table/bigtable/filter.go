package bigtable

import (
	"bytes"
	"math"
	"slices"
	"time"

	bt "cloud.google.com/go/bigtable"

	"github.com/sheaf/sheaf/io/table"
)

// maxFilter is the service's limit on a filter, in bytes. A filter's text is
// longer than its encoding, so the text is what is measured.
const maxFilter = 20480

// rowFilter returns the filter for a query. If the exact one is too large, it
// returns one that lets more cells through; the caller's Matcher drops those.
func rowFilter(schema table.Schema, q table.Query, now time.Time) bt.Filter {
	f := exactFilter(schema, q, now)
	if len(f.String()) > maxFilter {
		q.Columns = widen(q.Columns)
		return exactFilter(schema, q, now)
	}
	return f
}

func exactFilter(schema table.Schema, q table.Query, now time.Time) bt.Filter {
	var steps, families []bt.Filter
	if q.RowRegex != "" {
		steps = append(steps, bt.RowKeyFilter(q.RowRegex))
	}
	if q.Sample > 0 {
		steps = append(steps, bt.RowSampleFilter(q.Sample))
	}
	for _, c := range q.Where {
		pass, block := bt.PassAllFilter(), bt.BlockAllFilter()
		if c.Test == table.Absent {
			pass, block = block, pass
		}
		steps = append(steps, bt.ConditionFilter(predicate(schema, c, now), pass, block))
	}
	for _, f := range schema.Families {
		columns := slices.DeleteFunc(slices.Clone(q.Columns), func(c table.Column) bool { return c.Family != f.Name })
		if len(columns) > 0 {
			families = append(families, familyFilter(f, len(schema.Families) == 1, columns, q.Time, now))
		}
	}
	return chain(append(steps, interleave(families))...)
}

// familyFilter applies, in this order, a family's policy, the time range, and
// each Column. alone says that the table has no other family.
func familyFilter(f table.Family, alone bool, columns []table.Column, t table.TimeRange, now time.Time) bt.Filter {
	var steps []bt.Filter
	// A step that passes every cell still costs time. A Limit needs it, since it
	// would count the cells of a family that was added after the schema was read.
	if span := hull(columns); !alone || len(span.Start)+len(span.End) > 0 || columns[0].Limit > 0 {
		steps = append(steps, qualifiers(f.Name, span))
	}
	if f.MaxVersions > 0 {
		steps = append(steps, bt.LatestNFilter(f.MaxVersions))
	}
	start, end := t.Bounds()
	if start = max(start, f.Oldest(now)); start >= end {
		return bt.BlockAllFilter()
	}
	if start > 0 || end <= table.MaxTimestamp {
		steps = append(steps, bt.TimestampRangeFilterMicros(micros(start), micros(end)))
	}
	var branches []bt.Filter
	for _, c := range columns {
		var own []bt.Filter
		if len(columns) > 1 {
			own = append(own, qualifiers(f.Name, c.Qualifiers))
		}
		for _, re := range c.Regexes {
			own = append(own, bt.ColumnFilter(re))
		}
		if c.Versions > 0 && (f.MaxVersions == 0 || c.Versions < f.MaxVersions) {
			own = append(own, bt.LatestNFilter(min(c.Versions, math.MaxInt32)))
		}
		if c.Limit > 0 {
			own = append(own, bt.CellsPerRowLimitFilter(min(c.Limit, math.MaxInt32)))
		}
		if c.StripValues {
			own = append(own, bt.StripValueFilter())
		}
		if len(columns) == 1 {
			return chain(append(steps, own...)...)
		}
		branches = append(branches, chain(own...))
	}
	return chain(append(steps, interleave(branches))...)
}

// predicate passes a cell if c holds, or for Absent, if it does not.
func predicate(schema table.Schema, c table.Condition, now time.Time) bt.Filter {
	f, _ := schema.Family(c.Family) // the Store has checked it
	newest := familyFilter(f, false, []table.Column{{Qualifiers: table.Only(c.Qualifier), Versions: 1}}, table.TimeRange{}, now)
	switch c.Test {
	case table.NotEmpty:
		return chain(newest, bt.ValueRangeFilter([]byte{0}, nil))
	case table.Equals:
		return chain(newest, bt.ValueRangeFilter(c.Value, table.After(c.Value)))
	}
	return newest
}

// widen merges each family's Columns into one that selects at least as much.
// Those with a Limit stay, since they may be guarding against a huge row.
func widen(columns []table.Column) (wide []table.Column) {
	merged := map[string]int{}
	for _, c := range columns {
		i, ok := merged[c.Family]
		switch {
		case c.Limit > 0:
			wide = append(wide, c)
		case !ok:
			merged[c.Family], c.Regexes = len(wide), nil
			wide = append(wide, c)
		default:
			w := &wide[i]
			w.Qualifiers, w.StripValues = hull([]table.Column{*w, c}), w.StripValues && c.StripValues
			if w.Versions > 0 && (c.Versions == 0 || c.Versions > w.Versions) {
				w.Versions = c.Versions
			}
		}
	}
	return wide
}

// hull returns the smallest range that holds the qualifiers of every column.
func hull(columns []table.Column) table.Range {
	r := columns[0].Qualifiers
	for _, c := range columns[1:] {
		if bytes.Compare(c.Qualifiers.Start, r.Start) < 0 {
			r.Start = c.Qualifiers.Start
		}
		if end := c.Qualifiers.End; len(r.End) > 0 && (len(end) == 0 || bytes.Compare(end, r.End) > 0) {
			r.End = end
		}
	}
	return r
}

func qualifiers(family string, r table.Range) bt.Filter {
	return bt.ColumnRangeFilter(family, string(r.Start), string(r.End))
}

func chain(steps ...bt.Filter) bt.Filter {
	switch len(steps) {
	case 0:
		return bt.PassAllFilter()
	case 1:
		return steps[0]
	}
	return bt.ChainFilters(steps...)
}

func interleave(branches []bt.Filter) bt.Filter {
	if len(branches) == 1 {
		return branches[0]
	}
	return bt.InterleaveFilters(branches...)
}

// micros converts a timestamp of at most table.MaxTimestamp+1, which fits.
func micros(millis int64) bt.Timestamp { return bt.Timestamp(millis * 1000) }
