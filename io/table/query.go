package table

import (
	"bytes"
	"fmt"
	"slices"

	"rsc.io/binaryregexp"
)

// Query selects rows and cells. The store evaluates all of it. The zero Query
// selects every live version of every cell; rows left without cells are not
// returned. A Query can be a field of a DoFn.
//
// Regular expressions are RE2 over bytes (`\xff` is one byte) and must match
// the whole key or qualifier. Write `(?s:.*)` for any bytes.
type Query struct {
	// Ranges are the rows to read, in any order; they may overlap. No ranges
	// means the whole table.
	Ranges []Range
	// RowRegex, if set, keeps the rows whose key it matches.
	RowRegex string
	// Where keeps the rows that meet every condition. A condition's column
	// need not be among Columns, and Time does not apply to it.
	Where []Condition
	// Sample, if between 0 and 1, keeps each row with that chance.
	Sample float64

	// Columns are the cells to return; none means all. A cell that several
	// select is returned once, with its value unless they all strip it.
	Columns []Column
	// Time keeps the cells whose timestamp it holds.
	Time TimeRange

	// AllowMissing treats a family that the table lacks as one with no cells.
	// Otherwise naming it is an error.
	AllowMissing bool
}

// Column selects cells within a row. Its fields apply in order, after the
// family's retention policy and the query's time range.
type Column struct {
	Family      string   // empty applies this Column to each family in turn
	Qualifiers  Range    // such as Only(q) or Prefix(p); the zero Range is the whole family
	Regexes     []string // the qualifier must match all of them
	Versions    int      // newest versions of each qualifier; 0 is all
	Limit       int      // first cells of each row; 0 is all
	StripValues bool     // return empty values
}

// Condition tests the newest live cell of one column.
type Condition struct {
	Family    string
	Qualifier []byte
	Test      Test
	Value     []byte // for Equals
}

// Test is what a [Condition] asks of its column.
type Test int

// The tests.
const (
	Present  Test = iota // the column has a cell
	Absent               // the column has no cell
	NotEmpty             // the newest value has at least one byte
	Equals               // the newest value is Condition.Value
)

// Holds reports whether the condition is met, given whether its column has a
// live cell and that cell's value.
func (c Condition) Holds(found bool, value []byte) bool {
	switch c.Test {
	case Absent:
		return !found
	case NotEmpty:
		return found && len(value) > 0
	case Equals:
		return found && bytes.Equal(value, c.Value)
	}
	return found
}

// resolve checks q against a table and returns it in the form that
// [Backend.Scan] takes. Its Ranges are empty if it can match nothing.
func (q Query) resolve(s Schema) (Query, error) {
	if !(q.Sample >= 0 && q.Sample <= 1) {
		return q, fmt.Errorf("sample chance %v is not between 0 and 1", q.Sample)
	}
	if q.Sample == 1 {
		q.Sample = 0
	}
	var err error
	if q.RowRegex, err = checkRegex(q.RowRegex); err != nil {
		return q, err
	}
	conditions, possible := q.Where, true
	q.Where = nil
	for _, c := range conditions {
		switch _, missing := s.Family(c.Family); {
		case missing == nil:
			q.Where = append(q.Where, c)
		case q.AllowMissing:
			possible = possible && c.Holds(false, nil)
		default:
			return q, missing
		}
	}
	asked := q.Columns
	if len(asked) == 0 {
		asked = []Column{{}}
	}
	q.Columns = nil
	for _, c := range asked {
		if c.Versions < 0 || c.Limit < 0 {
			return q, fmt.Errorf("family %q: versions and limit cannot be negative", c.Family)
		}
		c.Regexes = slices.Clone(c.Regexes)
		for i, re := range c.Regexes {
			if c.Regexes[i], err = checkRegex(re); err != nil {
				return q, err
			}
		}
		families := s.Families
		if c.Family != "" {
			f, missing := s.Family(c.Family)
			if missing != nil && q.AllowMissing {
				continue
			} else if missing != nil {
				return q, missing
			}
			families = []Family{f}
		}
		for _, f := range families {
			if c.Family = f.Name; !c.Qualifiers.Empty() {
				q.Columns = append(q.Columns, c)
			}
		}
	}
	q.Ranges = disjoint(q.Ranges)
	if start, end := q.Time.Bounds(); start >= end || len(q.Columns) == 0 || !possible {
		q.Ranges = nil
	}
	return q, nil
}

// checkRegex returns re in ASCII, which every store reads alike and which
// survives the trip to a worker.
func checkRegex(re string) (string, error) {
	var ascii []byte
	for _, c := range []byte(re) {
		if c < 0x80 {
			ascii = append(ascii, c)
		} else {
			ascii = fmt.Appendf(ascii, `\x%02x`, c)
		}
	}
	if _, err := binaryregexp.Compile(string(ascii)); err != nil {
		return "", err
	}
	// An unclosed \Q is valid alone, but swallows the anchors that stores add.
	_, err := binaryregexp.Compile("(?:" + string(ascii) + ")")
	return string(ascii), err
}
