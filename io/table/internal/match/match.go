// Package match decides which cells a query selects. Both backends use it, so
// they cannot disagree.
package match

import (
	"bytes"
	"math"
	"slices"
	"time"

	"rsc.io/binaryregexp"

	"github.com/sheaf/sheaf/io/table"
)

// Verdict is what to do with a cell.
type Verdict int

// The verdicts.
const (
	Keep       Verdict = iota // return it
	Strip                     // return it without its value
	TooNew                    // leave it out; an older version may be wanted
	NextColumn                // leave it out, and the rest of its column
)

// Matcher applies retention policies and a query's Columns and Time to cells
// that it is shown in table order: call Row, then Family for each of the row's
// families, Column for each of their qualifiers and Cell for each version.
// Showing it only the cells that it kept before gives the same result.
type Matcher struct {
	families   []family
	start, end int64
	row        int // counts rows, so that starting one resets nothing

	family   *family     // nil if the current one is not wanted
	first    int         // family.columns before this lie behind us
	active   []*selector // those that select the current qualifier
	versions int         // seen of the current column
	inRange  int         // those of them in the time range
}

type family struct {
	name        string
	maxVersions int
	oldest      int64
	columns     []selector // by the start of their range
}

type selector struct {
	table.Column
	regexes    []*binaryregexp.Regexp
	row, taken int // taken cells were counted in that row
}

// New returns a Matcher for a query in the form that backends receive.
func New(s table.Schema, q table.Query, now time.Time) *Matcher {
	m := new(Matcher)
	m.start, m.end = q.Time.Bounds()
	for _, f := range s.Families {
		fam := family{name: f.Name, maxVersions: orAll(f.MaxVersions), oldest: max(f.Oldest(now), m.start)}
		for _, c := range q.Columns {
			if c.Family != f.Name {
				continue
			}
			c.Versions, c.Limit = orAll(c.Versions), orAll(c.Limit)
			sel := selector{Column: c}
			for _, re := range c.Regexes {
				sel.regexes = append(sel.regexes, Whole(re))
			}
			fam.columns = append(fam.columns, sel)
		}
		slices.SortFunc(fam.columns, func(a, b selector) int { return bytes.Compare(a.Qualifiers.Start, b.Qualifiers.Start) })
		if len(fam.columns) > 0 {
			m.families = append(m.families, fam)
		}
	}
	return m
}

func orAll(n int) int {
	if n == 0 {
		return math.MaxInt
	}
	return n
}

// Whole compiles a valid regular expression so that it must match all its input.
func Whole(re string) *binaryregexp.Regexp {
	return binaryregexp.MustCompile(`\A(?:` + re + `)\z`)
}

// Row starts a row.
func (m *Matcher) Row() { m.row++ }

// Family starts a family. It returns the name as a string, or "" if none of
// the family's cells are wanted.
func (m *Matcher) Family(name []byte) string {
	m.family, m.first = nil, 0
	for i := range m.families {
		if f := &m.families[i]; f.name == string(name) {
			m.family = f
			return f.name
		}
	}
	return ""
}

// Column starts a qualifier.
func (m *Matcher) Column(qualifier []byte) {
	m.active, m.versions, m.inRange = m.active[:0], 0, 0
	if m.family == nil {
		return
	}
	for i := m.first; i < len(m.family.columns); i++ {
		sel := &m.family.columns[i]
		if start := sel.Qualifiers.Start; len(start) > 0 && bytes.Compare(start, qualifier) > 0 {
			break
		}
		if m.spent(sel, qualifier) {
			if i == m.first {
				m.first++
			}
		} else if sel.matches(qualifier) {
			m.active = append(m.active, sel)
		}
	}
}

// spent reports whether sel wants nothing more of this row, from qualifier on.
func (m *Matcher) spent(sel *selector, qualifier []byte) bool {
	if sel.row != m.row {
		sel.row, sel.taken = m.row, 0
	}
	end := sel.Qualifiers.End
	return sel.taken >= sel.Limit || len(end) > 0 && bytes.Compare(qualifier, end) >= 0
}

func (sel *selector) matches(qualifier []byte) bool {
	for _, re := range sel.regexes {
		if !re.Match(qualifier) {
			return false
		}
	}
	return true
}

// Cell judges the next version of the current column.
func (m *Matcher) Cell(timestamp int64) Verdict {
	m.versions++
	switch {
	case len(m.active) == 0 || m.versions > m.family.maxVersions || timestamp < m.family.oldest:
		return NextColumn
	case timestamp >= m.end:
		return TooNew
	}
	m.inRange++
	verdict := NextColumn
	for _, sel := range m.active {
		if m.inRange > sel.Versions || sel.taken >= sel.Limit {
			continue
		}
		sel.taken++
		if sel.StripValues {
			verdict = min(verdict, Strip)
		} else {
			verdict = Keep
		}
	}
	return verdict
}

// Next returns the first qualifier after the current one that could be wanted
// in the current family, so that a scan can seek there.
func (m *Matcher) Next(current []byte) (qualifier []byte, ok bool) {
	if m.family == nil {
		return nil, false
	}
	next := table.After(current)
	for i := m.first; i < len(m.family.columns); i++ {
		if sel := &m.family.columns[i]; !m.spent(sel, next) {
			return sel.Qualifiers.Intersect(table.Range{Start: next}).Start, true
		}
	}
	return nil, false
}
