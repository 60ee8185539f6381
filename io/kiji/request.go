package kiji

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/sieve"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// DataRequest says which cells of each row to read. Rows that have none of them
// are left out; a request without columns selects every row, and no cells.
type DataRequest struct {
	Columns []Column `json:",omitzero"`
	// MinTime and MaxTime keep the cells whose timestamp, in milliseconds, is at
	// least MinTime and less than MaxTime. A MaxTime of 0 is no limit.
	MinTime int64 `json:",omitzero"`
	MaxTime int64 `json:",omitzero"`
}

// Request returns the request for the newest cell of each named column, or of
// every column of a named family.
func Request(columns ...string) DataRequest {
	var request DataRequest
	for _, name := range columns {
		request.Columns = append(request.Columns, Column{Name: name})
	}
	return request
}

// AllVersions is the MaxVersions that selects every version.
const AllVersions = math.MaxInt32

// Column is one entry of a DataRequest.
type Column struct {
	// Name is "family:qualifier", or "family" for all its columns.
	Name string
	// MaxVersions is the number of versions of each qualifier, newest first and
	// within the time range. The default is 1.
	MaxVersions int `json:",omitzero"`
	// PageSize, if set, leaves the cells in the store for [Row.Paged], which
	// fetches this many at a time.
	PageSize int          `json:",omitzero"`
	Filter   ColumnFilter `json:",omitzero"`
	// As replaces the column's reader schema. It is the text of an Avro schema,
	// or one of AsWritten, AsBytes and AsCounter.
	As string `json:",omitzero"`
}

// Values of Column.As.
const (
	AsWritten = "written" // each cell under the schema that wrote it
	AsBytes   = "raw"     // the stored bytes, which Cell.Decode also reads as a protocol buffer
	AsCounter = "counter" // 8 bytes, big-endian
)

func (c *Column) override() (o cell.Override, err error) {
	switch c.As {
	case "":
	case AsWritten:
		o.Writer = true
	case AsBytes:
		o.Type = layout.RawBytes
	case AsCounter:
		o.Type = layout.Counter
	default:
		o.Schema, err = avro.Parse(c.As)
	}
	return o, err
}

// ColumnFilter narrows the cells of one entry of a request, in the store. The
// zero ColumnFilter keeps them all.
type ColumnFilter struct {
	terms []filterTerm // a cell must pass one
	err   error
}

type filterTerm struct {
	Range        table.Range `json:",omitzero"`
	Regexes      []string    `json:",omitzero"`
	Strip, First bool        `json:",omitzero"`
}

// maxFilterTerms bounds the alternatives of a filter, which And multiplies.
const maxFilterTerms = 256

// QualifierRange keeps the qualifiers from start up to but excluding end, in
// byte order. An empty bound is open. Append "\x00" to a bound to exclude start,
// or to include end.
func QualifierRange(start, end string) ColumnFilter {
	return ColumnFilter{terms: []filterTerm{{Range: table.Range{Start: []byte(start), End: []byte(end)}}}}
}

// QualifierRegex keeps the qualifiers whose start matches an RE2 pattern. End
// the pattern with "$" to match the whole qualifier.
func QualifierRegex(pattern string) ColumnFilter {
	return ColumnFilter{terms: []filterTerm{{Regexes: []string{pattern}}}}
}

// StripValues keeps qualifiers and timestamps, and leaves values in the store.
func StripValues() ColumnFilter { return ColumnFilter{terms: []filterTerm{{Strip: true}}} }

// FirstCell keeps the first cell of each row.
func FirstCell() ColumnFilter { return ColumnFilter{terms: []filterTerm{{First: true}}} }

func (f ColumnFilter) options() []filterTerm {
	if len(f.terms) == 0 {
		return []filterTerm{{}}
	}
	return f.terms
}

// And keeps the cells that both filters keep.
func (f ColumnFilter) And(other ColumnFilter) ColumnFilter {
	var terms []filterTerm
	for _, a := range f.options() {
		for _, b := range other.options() {
			terms = append(terms, filterTerm{a.Range.Intersect(b.Range), slices.Concat(a.Regexes, b.Regexes), a.Strip || b.Strip, a.First || b.First})
		}
	}
	return f.combined(other, terms)
}

// Or keeps the cells that either filter keeps.
func (f ColumnFilter) Or(other ColumnFilter) ColumnFilter {
	return f.combined(other, slices.Concat(f.options(), other.options()))
}

func (f ColumnFilter) combined(other ColumnFilter, terms []filterTerm) ColumnFilter {
	if f.err != nil || other.err != nil || len(terms) > maxFilterTerms {
		return ColumnFilter{err: fmt.Errorf("the column filter has more than %d alternatives", maxFilterTerms)}
	}
	return ColumnFilter{terms: terms}
}

// MarshalJSON lets a request be a field of a DoFn.
func (f ColumnFilter) MarshalJSON() ([]byte, error) {
	if f.err != nil {
		return nil, f.err
	}
	return json.Marshal(f.terms)
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (f *ColumnFilter) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &f.terms) }

// selectors returns the store's columns for an entry, less its paging. It is for
// the whole family if qualifier is empty.
func (c *Column) selectors(family *layout.Family, qualifier string) ([]table.Column, error) {
	if c.MaxVersions < 0 || c.PageSize < 0 {
		return nil, errors.New("MaxVersions and PageSize cannot be negative")
	}
	var selectors []table.Column
	for _, term := range c.Filter.options() {
		s := table.Column{Family: family.Stored, Versions: min(max(c.MaxVersions, 1), AllVersions), StripValues: term.Strip}
		if term.First {
			s.Limit = 1
		}
		var err error
		if family.Map != nil && qualifier == "" {
			err = term.narrowMap(&s, family.Prefix)
		} else {
			err = term.narrowNamed(&s, family, qualifier)
		}
		if err != nil {
			return nil, err
		}
		if !s.Qualifiers.Empty() {
			selectors = append(selectors, s)
		}
	}
	return selectors, c.Filter.err
}

func (t filterTerm) narrowMap(s *table.Column, prefix string) error {
	bounds := table.Range{Start: append([]byte(prefix), t.Range.Start...)}
	if len(t.Range.End) > 0 {
		bounds.End = append([]byte(prefix), t.Range.End...)
	}
	s.Qualifiers = table.Prefix([]byte(prefix)).Intersect(bounds)
	for _, pattern := range t.Regexes {
		pattern, err := sieve.ByteRegex(pattern)
		if err != nil {
			return err
		}
		s.Regexes = append(s.Regexes, sieve.Quote(prefix)+pattern+sieve.AnyBytes)
	}
	return nil
}

// narrowNamed applies a filter to names that are known beforehand, since the
// store may know them only by their ids.
func (t filterTerm) narrowNamed(s *table.Column, family *layout.Family, qualifier string) error {
	names := []string{qualifier}
	if qualifier == "" {
		names = nil
		for _, column := range family.Columns {
			names = append(names, column.Name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !t.Range.Contains([]byte(name)) })
	for _, pattern := range t.Regexes {
		if _, err := regexp.Compile(pattern); err != nil {
			return err
		}
		re := regexp.MustCompile(`(?s)^(?:` + pattern + `)`)
		names = slices.DeleteFunc(names, func(name string) bool { return !re.MatchString(name) })
	}
	switch s.Qualifiers = table.Prefix([]byte(family.Prefix)); len(names) {
	case 0:
		s.Qualifiers = table.Range{Start: []byte{0}, End: []byte{0}}
	case 1:
		s.Qualifiers = table.Only([]byte(storedQualifier(family, names[0])))
	default:
		// A first cell must not be one of a deleted column.
		if len(names) < len(family.Columns) || t.First {
			for i, name := range names {
				names[i] = sieve.Quote(storedQualifier(family, name))
			}
			s.Regexes = []string{strings.Join(names, "|")}
		}
	}
	return nil
}

// storedQualifier translates a qualifier that the family has.
func storedQualifier(family *layout.Family, qualifier string) string {
	if family.Map != nil {
		return family.Prefix + qualifier
	}
	return family.Lookup(qualifier).Stored
}
