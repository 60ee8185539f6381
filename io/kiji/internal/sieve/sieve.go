// Package sieve evaluates on the client what a store cannot: alternatives among
// row filters, and a layout's retention where the store's own is laxer. It also
// evaluates whole requests where there is no store.
package sieve

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"rsc.io/binaryregexp"

	"github.com/sheaf/sheaf/io/table"
)

// Test is a condition on a row. All of its parts must hold, so the zero Test
// passes every row.
type Test struct {
	Keys    table.Range       `json:",omitzero"`
	Regexes []string          `json:",omitzero"` // over the key's bytes
	Where   []table.Condition `json:",omitzero"`
	Drop    float64           `json:",omitzero"` // the chance of leaving a row out
	AnyOf   [][]Test          `json:",omitzero"` // in each list, one must hold
}

// And returns the test that both t and other hold.
func (t Test) And(other Test) Test {
	return Test{
		Keys:    t.Keys.Intersect(other.Keys),
		Regexes: slices.Concat(t.Regexes, other.Regexes),
		Where:   slices.Concat(t.Where, other.Where),
		Drop:    1 - (1-t.Drop)*(1-other.Drop),
		AnyOf:   slices.Concat(t.AnyOf, other.AnyOf),
	}
}

// Conditions returns the conditions on columns, at any depth.
func (t Test) Conditions() []table.Condition {
	all := slices.Clone(t.Where)
	for _, option := range slices.Concat(t.AnyOf...) {
		all = append(all, option.Conditions()...)
	}
	return all
}

// ranges returns ranges that hold every key that may pass.
func (t Test) ranges() []table.Range {
	if t.Drop == 1 {
		return nil
	}
	if len(t.AnyOf) == 0 {
		return []table.Range{t.Keys}
	}
	var ranges []table.Range
	for _, option := range t.AnyOf[0] {
		for _, r := range option.ranges() {
			ranges = append(ranges, r.Intersect(t.Keys))
		}
	}
	return ranges
}

// Sieve selects rows and cells as a [table.Query] does. It can be a field of a DoFn.
type Sieve struct {
	Rows    Test
	Columns []table.Column // each names a family
	Time    table.TimeRange
	// Retention holds the policies that the store does not enforce.
	Retention []table.Family
	// OnlyRows says that it is enough to drop the rows which have no cell in the
	// ranges of the Columns. Other cells may stay.
	OnlyRows bool
}

// Plan returns the query to give the store, and what is left to do with its
// rows, which is nil if the store can do it all.
func (s Sieve) Plan() (table.Query, *Sieve) {
	q := table.Query{Ranges: s.Rows.ranges(), Sample: 1 - s.Rows.Drop, Time: s.Time, Where: s.Rows.Where, Columns: slices.Clone(s.Columns)}
	if len(q.Ranges) == 0 || len(q.Columns) == 0 {
		return table.Query{Ranges: []table.Range{{Start: []byte{1}, End: []byte{1}}}}, nil
	}
	if s.Rows.Drop = 0; len(s.Rows.Regexes) > 0 {
		q.RowRegex, s.Rows.Regexes = s.Rows.Regexes[0], s.Rows.Regexes[1:]
	}
	exact := len(s.Rows.Regexes) == 0 && len(s.Rows.AnyOf) == 0
	for i, c := range q.Columns {
		policy := s.policy(c.Family)
		// Versions that the policy retires lie among the newest only if the time range ends.
		exact = exact && policy.TTL == 0 && (policy.MaxVersions == 0 || s.Time.End == 0)
		if policy.MaxVersions > 0 {
			q.Columns[i].Versions = min(c.Versions, policy.MaxVersions)
		}
	}
	conditions := s.Rows.Conditions()
	if exact && !slices.ContainsFunc(conditions, func(c table.Condition) bool { return s.policy(c.Family).TTL > 0 }) {
		return q, nil
	}
	if q.Time.End = 0; len(conditions) > 0 {
		q.Time.Start = 0 // conditions see every time
	}
	for i, c := range q.Columns {
		if s.Time.End != 0 {
			q.Columns[i].Versions = 0
		}
		if q.Time != s.Time || s.policy(c.Family).TTL > 0 { // the store's first cells may not be ours
			q.Columns[i].Limit = 0
		}
	}
	for _, c := range conditions {
		q.Columns = append(q.Columns, table.Column{Family: c.Family, Qualifiers: table.Only(c.Qualifier), Versions: 1})
	}
	return q, &s
}

func (s *Sieve) policy(family string) table.Family {
	for _, f := range s.Retention {
		if f.Name == family {
			return f
		}
	}
	return table.Family{}
}

// Apply returns what s selects from a batch.
func (s *Sieve) Apply(in *table.Batch) *table.Batch {
	if s.OnlyRows && s.selectsEachFirstCell(in) {
		return in
	}
	out, cells := new(table.Batch), s.Cursor()
	for r := range in.Len() {
		if s.passes(&s.Rows, in, r, cells.now) {
			cells.Restart()
			cells.Copy(out, in, r)
		}
	}
	return out
}

func (s *Sieve) selectsEachFirstCell(b *table.Batch) bool {
rows:
	for r := range b.Len() {
		first, _ := b.Span(r)
		for i := range s.Columns {
			if c := &s.Columns[i]; c.Qualifiers.Contains(b.Qualifier(first)) && c.Family == b.Family(first) {
				continue rows
			}
		}
		return false
	}
	return true
}

func (s *Sieve) passes(t *Test, b *table.Batch, r int, now time.Time) bool {
	if !t.Keys.Contains(b.Key(r)) || !matchAll(t.Regexes, b.Key(r)) || t.Drop > 0 && rand.Float64() < t.Drop {
		return false
	}
	for _, c := range t.Where {
		i, end := b.Span(r)
		for i < end && (b.Family(i) != c.Family || !bytes.Equal(b.Qualifier(i), c.Qualifier)) {
			i++
		}
		if i == end || b.Timestamp(i) < s.policy(c.Family).Oldest(now) || !c.Holds(true, b.Value(i)) {
			return false
		}
	}
	for _, options := range t.AnyOf {
		if !slices.ContainsFunc(options, func(option Test) bool { return s.passes(&option, b, r, now) }) {
			return false
		}
	}
	return true
}

var compiled sync.Map // of pattern to *binaryregexp.Regexp

// matchAll takes patterns that [ByteRegex] or a QuoteMeta made, which are valid.
func matchAll(patterns []string, text []byte) bool {
	for _, pattern := range patterns {
		re, ok := compiled.Load(pattern)
		if !ok {
			re, _ = compiled.LoadOrStore(pattern, binaryregexp.MustCompile(`\A(?:`+pattern+`)\z`))
		}
		if !re.(*binaryregexp.Regexp).Match(text) {
			return false
		}
	}
	return true
}

// Cursor selects the cells of one row, which may come in several pages.
type Cursor struct {
	sieve *Sieve
	now   time.Time
	taken []int // by each column, in this row

	// About the qualifier at hand:
	family        string
	qualifier     []byte
	matches       []int // the columns that select it
	seen, inRange int   // its versions so far
}

// Cursor returns a cursor at the start of a row.
func (s *Sieve) Cursor() *Cursor {
	return &Cursor{sieve: s, now: time.Now(), taken: make([]int, len(s.Columns))}
}

// Restart moves the cursor to the start of another row.
func (c *Cursor) Restart() {
	clear(c.taken)
	c.family = ""
}

// Copy adds the selected cells of row r to out as a row, if there are any.
func (c *Cursor) Copy(out, in *table.Batch, r int) {
	started := false
	for i, end := in.Span(r); i < end; i++ {
		cell := in.Cell(i)
		keep, withValue := c.next(&cell)
		if !keep {
			continue
		}
		if !started {
			started = true
			out.AddRow(in.Key(r))
		}
		if !withValue {
			cell.Value = nil
		}
		out.AddCell(cell.Family, cell.Qualifier, cell.Timestamp, cell.Value)
	}
}

func (c *Cursor) next(cell *table.Cell) (keep, withValue bool) {
	s := c.sieve
	if cell.Family != c.family || !bytes.Equal(cell.Qualifier, c.qualifier) {
		c.family, c.qualifier, c.matches, c.seen, c.inRange = cell.Family, cell.Qualifier, c.matches[:0], 0, 0
		for i := range s.Columns {
			if column := &s.Columns[i]; column.Family == cell.Family && column.Qualifiers.Contains(cell.Qualifier) && matchAll(column.Regexes, cell.Qualifier) {
				c.matches = append(c.matches, i)
			}
		}
	}
	policy := s.policy(cell.Family)
	start, end := s.Time.Bounds()
	if c.seen++; policy.MaxVersions > 0 && c.seen > policy.MaxVersions || cell.Timestamp < max(start, policy.Oldest(c.now)) || cell.Timestamp >= end {
		return false, false
	}
	c.inRange++
	for _, i := range c.matches {
		if column := &s.Columns[i]; c.inRange <= column.Versions && (column.Limit == 0 || c.taken[i] < column.Limit) {
			c.taken[i]++
			keep, withValue = true, withValue || !column.StripValues
		}
	}
	return keep, withValue
}
