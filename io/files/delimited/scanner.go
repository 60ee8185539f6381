package delimited

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

var (
	errUnclosed   = errors.New("a quoted field is never closed")
	errAfterQuote = errors.New(`text follows the closing quote of a field; a quote inside a quoted field is written ""`)
	errNotUTF8    = errors.New("the text is not UTF-8; save the file as UTF-8 or name its encoding, such as windows-1252")
)

// Scanner walks the records of one block, without allocating. It passes over
// blank rows: those that hold nothing but separators and spaces.
//
// The slices it returns are valid until the next call of Next.
type Scanner struct {
	dialect Dialect
	eol     byte
	width   int // fields that a record must have; 0 for any number
	padded  bool
	data    []byte
	valid   bool // all of data is UTF-8
	hasCR   bool

	// Bit i of marks is set if data[base+i] is a separator, line end or quote
	// that has not been looked at yet.
	base  int
	marks uint64

	// Field i is data[edges[i]+1:edges[i+1]].
	edges     []int
	next      int
	irregular bool
	err       error
	unescaped []byte

	line    int64 // of data[counted]
	counted int
	blanks  int64
}

// Scan returns a scanner over b that expects as many fields as h has names.
func (h *Header) Scan(b Block) *Scanner {
	s := newScanner(h.Dialect, h.lineEnd(), b)
	s.width, s.padded = len(h.Names), h.padded
	return s
}

func newScanner(d Dialect, eol byte, b Block) *Scanner {
	return &Scanner{dialect: d, eol: eol, data: b.Data, valid: utf8.Valid(b.Data), hasCR: bytes.IndexByte(b.Data, '\r') >= 0, base: -64, line: b.Line}
}

// Next moves to the next record, well formed or not: check [Scanner.Err].
func (s *Scanner) Next() bool {
	for s.next < len(s.data) {
		s.split()
		if c := s.data[s.edges[0]+1]; (c <= quote || c == s.dialect.Separator) && s.blank() {
			s.blanks++
			continue
		}
		switch {
		case s.err != nil:
		case s.width != 0 && s.Len() != s.width:
			s.err = fmt.Errorf("expected %d fields, found %d%s", s.width, s.Len(), s.quoteHint())
		case !s.valid && !utf8.Valid(s.Record()):
			s.err = errNotUTF8
		}
		return true
	}
	return false
}

// split finds the fields of the record at s.next.
func (s *Scanner) split() {
	data, sep, eol := s.data, s.dialect.Separator, s.eol
	edges := append(s.edges[:0], s.next-1)
	s.err, s.irregular, s.unescaped = nil, false, s.unescaped[:0]
	base, marks := s.base, s.marks
	quoted, escape := false, -1
	end := len(data)
record:
	for {
		for marks == 0 {
			if base += 64; base >= len(data) {
				break record
			}
			marks = s.mark(base)
		}
		at := base + bits.TrailingZeros64(marks)
		marks &= marks - 1
		switch c := data[at]; {
		case quoted:
			if c != quote || at == escape {
				continue
			}
			if at+1 < len(data) && data[at+1] == quote {
				escape = at + 1
				continue
			}
			quoted = false
			if at+1 < len(data) && data[at+1] != sep && data[at+1] != eol && !endsLine(data[at+1:]) {
				s.err = errAfterQuote
			}
		case c == sep:
			edges = append(edges, at)
		case c == eol:
			end = at
			break record
		case at == edges[len(edges)-1]+1:
			quoted = true
		default:
			s.irregular = true
		}
	}
	if quoted {
		s.err = errUnclosed
	}
	s.next = end + 1
	for end > edges[len(edges)-1]+1 && data[end-1] == '\r' {
		end--
	}
	s.edges, s.base, s.marks = append(edges, end), base, marks
}

// endsLine reports whether only carriage returns precede the next line feed.
func endsLine(rest []byte) bool {
	for _, c := range rest {
		if c != '\r' {
			return c == '\n'
		}
	}
	return true
}

// mark finds the structural bytes among the 64 at base, eight at a time.
func (s *Scanner) mark(base int) uint64 {
	const ones, low7, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	var window *[64]byte
	if rest := s.data[base:]; len(rest) >= 64 {
		window = (*[64]byte)(rest)
	} else {
		var padded [64]byte
		copy(padded[:], rest)
		window = &padded
	}
	sep, eol := ones*uint64(s.dialect.Separator), ones*uint64(s.eol)
	quotes := eol
	if s.dialect.Quoted {
		quotes = ones * quote
	}
	var marks uint64
	for i := 0; i < 64; i += 8 {
		// All three are ASCII, so comparing seven bits cannot carry between bytes.
		word := binary.LittleEndian.Uint64(window[i : i+8])
		low := word & low7
		differs := ((low ^ sep) + low7) & ((low ^ eol) + low7) & ((low ^ quotes) + low7)
		marks = marks>>8 | ^(differs|word|low7)*gather&(0xff<<56)
	}
	return marks
}

func (s *Scanner) blank() bool {
	if s.err != nil {
		return false
	}
	for i := range s.Len() {
		raw := s.Raw(i, i+1)
		if s.dialect.Quoted && s.Len() > 1 && string(raw) == `""` {
			continue
		}
		for _, c := range raw {
			if c != ' ' && c != '\t' {
				return false
			}
		}
	}
	return true
}

// Err says what is wrong with the current record, if anything. Scanning may go
// on after a bad record, but its fields must not be used.
func (s *Scanner) Err() error { return s.err }

// Len returns the number of fields in the record.
func (s *Scanner) Len() int { return len(s.edges) - 1 }

// Field returns the value of field i, without its quotes.
func (s *Scanner) Field(i int) []byte {
	raw := s.Raw(i, i+1)
	if s.padded && i > 0 && len(raw) > 0 && raw[0] == ' ' {
		if raw = raw[1:]; !bytes.HasSuffix(raw, []byte{quote}) {
			return raw
		}
	}
	if len(raw) < 2 || raw[0] != quote || !s.dialect.Quoted {
		return raw
	}
	return s.unquote(raw[1 : len(raw)-1])
}

func (s *Scanner) unquote(text []byte) []byte {
	i := bytes.IndexByte(text, quote)
	if i < 0 {
		return text
	}
	start := len(s.unescaped)
	for ; i >= 0; i = bytes.IndexByte(text, quote) {
		s.unescaped = append(s.unescaped, text[:i+1]...)
		text = text[min(i+2, len(text)):]
	}
	s.unescaped = append(s.unescaped, text...)
	return s.unescaped[start:len(s.unescaped):len(s.unescaped)]
}

// Strings returns a copy of the record's values.
func (s *Scanner) Strings() []string {
	values := make([]string, s.Len())
	for i := range values {
		values[i] = string(s.Field(i))
	}
	return values
}

// Raw returns fields from to to-1 as they are written, with their quotes and
// the separators between them.
func (s *Scanner) Raw(from, to int) []byte { return s.data[s.edges[from]+1 : s.edges[to]] }

// Regular reports whether [Scanner.Raw] is fit to be copied to a file of the
// same dialect. It is not if a field may lack quotes that it needs, as in 6" nail.
func (s *Scanner) Regular() bool {
	return !s.irregular && s.eol == '\n' && (!s.hasCR || !s.dialect.Quoted || bytes.IndexByte(s.Record(), '\r') < 0)
}

// Record returns the record as it is written, without its line ending.
func (s *Scanner) Record() []byte { return s.Raw(0, s.Len()) }

// Line returns the line on which the record begins.
func (s *Scanner) Line() int64 {
	start := s.edges[0] + 1
	s.line += int64(bytes.Count(s.data[s.counted:start], []byte{s.eol}))
	s.counted = start
	return s.line
}

// Blanks returns the number of blank rows passed over so far.
func (s *Scanner) Blanks() int64 { return s.blanks }

// quoteHint explains a record of the wrong width whose writer may have meant its
// quotes to hold a field together.
func (s *Scanner) quoteHint() string {
	record, sep := s.Record(), s.dialect.Separator
	switch {
	case !s.dialect.Quoted && (bytes.HasPrefix(record, []byte{quote}) || bytes.Contains(record, []byte{sep, quote})):
		return " (quotes are text in TSV; if they wrap fields here, give --from csv --separator tab)"
	case s.dialect.Quoted && bytes.Contains(record, []byte{sep, ' ', quote}):
		return " (a quote after a space is text; remove the spaces after the separators)"
	}
	return ""
}
