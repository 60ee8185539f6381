package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Options say what is known about a file. The zero value detects everything.
type Options struct {
	// Dialect is what the file's name suggests. It is tried first; a semicolon,
	// tab, bar or comma is used instead if only that makes sense of the header.
	Dialect Dialect
	// Separator, unless 0, is the only separator tried.
	Separator byte
	// Want lists columns that the header must have. They tell it from a title.
	Want []string
	// NoHeader means that the first row is data. Columns are named 1, 2, 3...
	NoHeader bool
	// SkipLines is a number of lines to ignore at the start of the file.
	SkipLines int
	// Encoding is the WHATWG name of the file's encoding, such as windows-1252.
	// The default is UTF-8. A byte order mark overrides it.
	Encoding string
	// KeepPadding keeps the space after each separator as part of the next field,
	// even if the header is written as "id, name, town".
	KeepPadding bool
}

// Header is what the start of a file says about the rest.
type Header struct {
	Dialect Dialect
	Names   []string
	// Line is the header's own line.
	Line int64
	// Offset is where the records begin, not counting a UTF-8 byte order mark,
	// whose length is BOM.
	Offset, BOM int
	// Titles is the number of rows above the header that were taken for a title.
	Titles int
	// CROnly is set if lines end in a lone carriage return, and Recoded if the
	// file is not UTF-8. Such a file can only be cut up by a [Reader].
	CROnly, Recoded bool

	padded bool // a space after a separator is to be dropped
}

func (h *Header) lineEnd() byte {
	if h.CROnly {
		return '\r'
	}
	return '\n'
}

// Index returns the position of a column; see [Index].
func (h *Header) Index(name string) (int, error) { return Index(h.Names, name) }

// Index returns the position of name among names. Without an exact match it
// ignores letter case, spaces, hyphens and underscores. The error for a missing
// name lists the columns.
func Index(names []string, name string) (int, error) {
	switch found := matches(names, name); len(found) {
	case 0:
		return 0, fmt.Errorf("no column %q; the columns are %s", name, list(names))
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("columns %d and %d are both named %q", found[0]+1, found[1]+1, name)
	}
}

func matches(names []string, name string) (found []int) {
	for _, form := range []func(string) string{func(s string) string { return s }, fold} {
		want := form(name)
		for i, n := range names {
			if form(n) == want {
				found = append(found, i)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// fold returns the form in which column names are compared loosely.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '\ufeff' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func list(names []string) string {
	const most = 50
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.60q", names[i])
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

var errShortHead = &Error{1, fmt.Errorf("no header within the first %d MiB", MaxRecord>>20)}

// headRows is how many rows are searched for the header.
const headRows = 20

// row is one of a file's first records.
type row struct {
	values     []string
	filled     int // values that are not blank
	line       int64
	start, end int
	err        error
}

// reading is the start of a file as one dialect sees it.
type reading struct {
	dialect Dialect
	rows    []row
	header  int // index in rows
	missing int // wanted columns that the header lacks
}

// findHeader returns the header and the offset of the first record after it.
// whole says that head is all of the file.
func findHeader(head []byte, whole bool, opts Options) (Header, int, error) {
	if bytes.IndexByte(head[:min(len(head), 4)], 0) >= 0 || bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return Header{}, 0, &Error{1, errors.New("this is not UTF-8 text; export a workbook as CSV, or name the file's encoding, such as utf-16le")}
	}
	var h Header
	if i := bytes.IndexAny(head, "\r\n"); i >= 0 && head[i] == '\r' && !endsLine(head[i:]) {
		h.CROnly = bytes.Count(head, []byte{'\r'}) > 2*bytes.Count(head, []byte{'\n'}) || bytes.IndexByte(head[:i], quote) < 0
	}
	if !whole {
		head = head[:bytes.LastIndexByte(head, h.lineEnd())+1]
	}
	start, line := skipPreamble(head, h.lineEnd(), &opts)

	var best reading
	for i, d := range dialects(opts) {
		r := read(Block{head[start:], line}, d, h.lineEnd(), opts)
		if i == 0 || r.beats(best) {
			best = r
		}
		if len(best.rows) > 0 && best.missing == 0 && best.width() > 1 {
			break // nothing can beat it
		}
	}
	h.Dialect = best.dialect
	if !whole && best.header+1 >= len(best.rows) {
		return h, 0, errShortHead
	}
	if len(best.rows) == 0 {
		return h, len(head), nil
	}
	top := best.rows[best.header]
	if top.err != nil {
		return h, 0, &Error{top.line, top.err}
	}
	if h.Line = top.line; opts.NoHeader {
		for i := range top.values {
			h.Names = append(h.Names, strconv.Itoa(i+1))
		}
		return h, start + top.start, nil
	}
	h.Names, h.Titles = top.values, best.header
	h.padded = !opts.KeepPadding && len(h.Names) > 1 && !slices.ContainsFunc(h.Names[1:], func(name string) bool { return !strings.HasPrefix(name, " ") })
	if h.padded {
		s := h.Scan(Block{Data: head[start+top.start:]})
		if h.padded = s.Next() && bytes.HasPrefix(s.Raw(1, 2), []byte{' '}); h.padded { // and not inside quotes
			h.Names = s.Strings()
		}
	}
	for _, name := range opts.Want {
		if _, err := h.Index(name); err != nil {
			return h, 0, &Error{top.line, fmt.Errorf("%w%s", err, best.laterHeader(name))}
		}
	}
	return h, min(start+top.end, len(head)), nil
}

// skipPreamble passes the lines to be skipped and Excel's "sep=;" line, which it obeys.
func skipPreamble(head []byte, eol byte, opts *Options) (start int, line int64) {
	rest := head
	for line = 1; line <= int64(opts.SkipLines) && len(rest) > 0; line++ {
		_, rest, _ = bytes.Cut(rest, []byte{eol})
	}
	first, after, _ := bytes.Cut(rest, []byte{eol})
	if named, ok := bytes.CutPrefix(bytes.TrimRight(first, "\r"), []byte("sep=")); ok {
		if sep, err := ParseSeparator(string(named)); err == nil && sep != 0 {
			if opts.Separator == 0 {
				opts.Separator = sep
			}
			rest, line = after, line+1
		}
	}
	return len(head) - len(rest), line
}

// dialects lists the dialects to try, likeliest first.
func dialects(opts Options) []Dialect {
	separators := []byte{opts.Dialect.Separator, '\t', ',', ';', '|'}
	if opts.Separator != 0 {
		separators = []byte{opts.Separator}
	}
	var all []Dialect
	for _, sep := range separators {
		d := Dialect{Separator: sep, Quoted: sep != '\t' || opts.Dialect.Quoted}
		if sep != 0 && !slices.Contains(all, d) {
			all = append(all, d)
		}
	}
	return all
}

func read(b Block, d Dialect, eol byte, opts Options) reading {
	r := reading{dialect: d}
	for s := newScanner(d, eol, b); len(r.rows) < headRows && s.Next(); {
		next := row{values: s.Strings(), line: s.Line(), start: s.edges[0] + 1, end: s.next, err: s.Err()}
		for _, v := range next.values {
			if strings.TrimSpace(v) != "" {
				next.filled++
			}
		}
		r.rows = append(r.rows, next)
	}
	if len(r.rows) == 0 || opts.NoHeader {
		return r
	}
	// A header in quotes shows that the file's writer quotes, even between tabs.
	if !d.Quoted && !slices.ContainsFunc(r.rows[0].values, unquoted) {
		return read(b, Dialect{Separator: d.Separator, Quoted: true}, eol, opts)
	}
	r.locate(opts.Want)
	return r
}

func unquoted(v string) bool { return len(v) < 2 || v[0] != quote || v[len(v)-1] != quote }

// locate picks the header: the first row that has the wanted columns and is
// fuller than every row above it. With none such, it is the first row that is
// more than a lone title.
func (r *reading) locate(want []string) {
	lacks := func(candidate row) (n int) {
		for _, name := range want {
			if matches(candidate.values, name) == nil {
				n++
			}
		}
		return n
	}
	fullest := 0
	for i, candidate := range r.rows {
		if len(want) > 0 && candidate.filled > fullest && lacks(candidate) == 0 {
			r.header = i
			return
		}
		fullest = max(fullest, candidate.filled)
	}
	first := slices.IndexFunc(r.rows, func(c row) bool { return c.filled > 1 || strings.TrimSpace(c.values[0]) == "" })
	// Rows of one cell above a single wider row are a column with a ragged row.
	if first > 0 && !slices.ContainsFunc(r.rows[first:], func(c row) bool { return c.err == nil && len(c.values) == 1 }) &&
		(first+1 < len(r.rows) || len(want) > 0) {
		r.header = first
	}
	r.missing = lacks(r.rows[r.header])
}

// laterHeader points to a row that may be the header, under a title as full as it is.
func (r *reading) laterHeader(name string) string {
	for _, candidate := range r.rows[r.header+1:] {
		if matches(candidate.values, name) != nil && matches(r.rows[r.header].values, name) == nil {
			return fmt.Sprintf(" (if the header is line %d, give --skip-lines %d)", candidate.line, candidate.line-1)
		}
	}
	return ""
}

// beats reports whether r makes more sense of the file than a likelier dialect.
func (r *reading) beats(likelier reading) bool {
	if len(r.rows) == 0 || len(likelier.rows) == 0 {
		return false
	}
	if r.missing != likelier.missing {
		return r.missing < likelier.missing
	}
	return likelier.width() == 1 && r.width() > 1 && r.even() && (r.header == 0 || r.missing > 0 || len(r.rows)-r.header > r.header)
}

func (r *reading) width() int { return len(r.rows[r.header].values) }

// even reports whether at least half of the rows have the header's width.
func (r *reading) even() bool {
	same := 0
	for _, c := range r.rows[r.header:] {
		if c.err == nil && len(c.values) == r.width() {
			same++
		}
	}
	return 2*same >= len(r.rows)-r.header
}
