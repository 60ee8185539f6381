package jsondoc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Dialect is a superset of JSON.
type Dialect uint8

// The dialects, each including the one before.
const (
	Strict   Dialect = iota
	Comments         // /* */ and //, as in Avro schemas
	Lenient          // single quotes and unquoted names, as in Kiji descriptors
)

// MaxDepth is the deepest nesting of arrays and objects that is accepted.
const MaxDepth = 1024

// usualNodeText is about how many bytes a name or a value takes.
const usualNodeText = 16

const (
	escapeLetters = `"\bfnrt`
	escapedBytes  = "\"\\\b\f\n\r\t"
)

// SyntaxError is malformed JSON.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return e.Cause }

// Doc holds a parsed text. The zero Doc is ready to use.
type Doc struct {
	src       []byte
	pos       int
	dialect   Dialect
	nodes     []node
	unescaped []byte
}

// Parse parses src, which must hold one value and stay unchanged while that
// value is in use. The error is a *SyntaxError.
func (d *Doc) Parse(src []byte, dialect Dialect) (Value, error) {
	src = bytes.TrimPrefix(src, []byte("\uFEFF"))
	*d = Doc{src: src, dialect: dialect, nodes: d.nodes[:0], unescaped: d.unescaped[:0]}
	if len(src) > math.MaxInt32 {
		return Value{}, d.fail("the JSON text is longer than 2 GiB")
	}
	d.nodes = slices.Grow(d.nodes, len(src)/usualNodeText)
	if !utf8.Valid(src) {
		for r, n := utf8.DecodeRune(src); r != utf8.RuneError || n > 1; r, n = utf8.DecodeRune(src[d.pos:]) {
			d.pos += n
		}
		return Value{}, d.fail("byte 0x%02X is not UTF-8; save the file as UTF-8", src[d.pos])
	}
	if err := d.value(0); err != nil {
		return Value{}, err
	}
	if d.peek(); d.pos < len(src) {
		return Value{}, d.unexpected("nothing more after the JSON value")
	}
	return Value{doc: d}, nil
}

func (d *Doc) line(pos int) int { return 1 + bytes.Count(d.src[:pos], []byte("\n")) }

func (d *Doc) fail(format string, args ...any) error {
	return &SyntaxError{Line: d.line(d.pos), Cause: fmt.Sprintf(format, args...)}
}

func (d *Doc) unexpected(want string) error {
	if d.pos >= len(d.src) {
		return d.fail("expected %s, but the text ends", want)
	}
	rest, _, _ := bytes.Cut(d.src[d.pos:min(d.pos+20, len(d.src))], []byte("\n"))
	return d.fail("expected %s at %q", want, bytes.TrimSpace(bytes.ToValidUTF8(rest, nil)))
}

// peek skips blanks and comments and returns the next byte, or 0 at the end.
func (d *Doc) peek() byte {
	if d.pos < len(d.src) {
		if c := d.src[d.pos]; c > ' ' && c != '/' {
			return c
		}
	}
	return d.skipBlanks()
}

func (d *Doc) skipBlanks() byte {
	for d.pos < len(d.src) {
		rest := d.src[d.pos:]
		switch c := rest[0]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			d.pos++
		case d.dialect == Strict:
			return c
		case bytes.HasPrefix(rest, []byte("//")):
			n := bytes.IndexAny(rest, "\r\n")
			if n < 0 {
				n = len(rest)
			}
			d.pos += n
		case bytes.HasPrefix(rest, []byte("/*")) && bytes.Contains(rest[2:], []byte("*/")):
			d.pos += bytes.Index(rest[2:], []byte("*/")) + 4
		default:
			return c
		}
	}
	return 0
}

// scalar records the source from pos to end as one node and moves past it.
func (d *Doc) scalar(kind Kind, end int) {
	d.nodes = append(d.nodes, node{kind: kind, start: int32(d.pos), end: int32(end), pos: int32(d.pos), next: int32(len(d.nodes) + 1)})
	d.pos = end
}

func (d *Doc) value(depth int) error {
	switch c := d.peek(); {
	case c == '"' || c == '\'' && d.dialect == Lenient:
		return d.quoted(c)
	case c == '{':
		return d.container(Object, '}', depth)
	case c == '[':
		return d.container(Array, ']', depth)
	case c == '-' || isDigit(c):
		return d.number()
	}
	end := d.wordEnd()
	switch string(d.src[d.pos:end]) {
	case "null":
		d.scalar(Null, end)
	case "true", "false":
		d.scalar(Bool, end)
	default:
		return d.unexpected("a JSON value")
	}
	return nil
}

func (d *Doc) container(kind Kind, closer byte, depth int) error {
	if depth == MaxDepth {
		return d.fail("JSON is nested more than %d deep", MaxDepth)
	}
	self := len(d.nodes)
	d.nodes = append(d.nodes, node{kind: kind, pos: int32(d.pos)})
	d.pos++
	var n int32
	for ; d.peek() != closer; n++ {
		if n > 0 {
			if d.peek() != ',' {
				return d.unexpected(`"," or "` + string(closer) + `"`)
			}
			comma := d.pos
			if d.pos++; d.peek() == closer {
				d.pos = comma
				return d.fail(`remove the comma before "%c"`, closer)
			}
		}
		if kind == Object {
			if err := d.name(); err != nil {
				return err
			}
		}
		if err := d.value(depth + 1); err != nil {
			return err
		}
	}
	d.pos++
	d.nodes[self].end, d.nodes[self].next = n, int32(len(d.nodes))
	return nil
}

// name reads a member's name and its colon.
func (d *Doc) name() error {
	switch c := d.peek(); {
	case c == '"' || c == '\'' && d.dialect == Lenient:
		if err := d.quoted(c); err != nil {
			return err
		}
	case d.dialect == Lenient && d.wordEnd() > d.pos:
		d.scalar(String, d.wordEnd())
	default:
		return d.unexpected("a name in double quotes")
	}
	if d.peek() != ':' {
		return d.unexpected(`":"`)
	}
	d.pos++
	return nil
}

func isDigit(c byte) bool { return c-'0' < 10 }

func (d *Doc) wordEnd() int {
	i := d.pos
	for i < len(d.src) && (isDigit(d.src[i]) || d.src[i]|0x20-'a' < 26 || d.src[i] == '_' || d.src[i] == '$') {
		i++
	}
	return i
}

func (d *Doc) number() error {
	src, i := d.src, d.pos
	skip := func(a, b byte) bool {
		found := i < len(src) && (src[i] == a || src[i] == b)
		if found {
			i++
		}
		return found
	}
	digits := func() bool {
		from := i
		for i < len(src) && isDigit(src[i]) {
			i++
		}
		return i > from
	}
	skip('-', '-')
	first := i
	ok := digits() && (src[first] != '0' || i == first+1)
	if ok && skip('.', '.') {
		ok = digits()
	}
	if ok && skip('e', 'E') {
		skip('+', '-')
		ok = digits()
	}
	if !ok {
		return d.unexpected("a JSON number")
	}
	d.scalar(Number, i)
	return nil
}

// SkipPlain returns a number of bytes at the start of b that are ASCII and stand
// for themselves in a string. It looks at eight at a time, and leaves the last few.
func SkipPlain(b []byte) (n int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(b); n += 8 {
		// The lowest mark is at the first quote, backslash, control or non-ASCII byte.
		w := binary.LittleEndian.Uint64(b[n:])
		if marks := (((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones) | (w - ' '*ones) | w) & highs; marks != 0 {
			return n + bits.TrailingZeros64(marks)/8
		}
	}
	return n
}

func (d *Doc) quoted(quote byte) error {
	src := d.src
	n := node{kind: String, start: int32(d.pos + 1), pos: int32(d.pos), next: int32(len(d.nodes) + 1)}
	for from := d.pos + 1; ; from = d.pos {
		i := from
		if quote == '"' {
			i += SkipPlain(src[i:])
		}
		for i < len(src) && src[i] != quote && src[i] != '\\' && src[i] >= ' ' {
			i++
		}
		switch d.pos = i; {
		case i == len(src) || src[i] == '\n' || src[i] == '\r':
			return d.fail("a string lacks its closing quote")
		case src[i] == quote:
			if n.end = int32(i); n.escaped {
				d.unescaped = append(d.unescaped, src[from:i]...)
				n.end = int32(len(d.unescaped))
			}
			d.nodes = append(d.nodes, n)
			d.pos++
			return nil
		case src[i] != '\\':
			return d.fail("control character %U in a string must be escaped", src[i])
		case !n.escaped:
			n.escaped, n.start = true, int32(len(d.unescaped))
		}
		d.unescaped = append(d.unescaped, src[from:i]...)
		if err := d.escape(); err != nil {
			return err
		}
	}
}

// escape moves the backslash escape at pos to unescaped.
func (d *Doc) escape() error {
	if r, ok := d.codeUnit(d.pos); ok {
		width := 6
		if utf16.IsSurrogate(r) {
			low, _ := d.codeUnit(d.pos + 6)
			if r, width = utf16.DecodeRune(r, low), 12; r == utf8.RuneError {
				return d.unexpected("both halves of a surrogate pair")
			}
		}
		d.unescaped = utf8.AppendRune(d.unescaped, r)
		d.pos += width
		return nil
	}
	var c byte
	if d.pos+1 < len(d.src) {
		c = d.src[d.pos+1]
	}
	if i := strings.IndexByte(escapeLetters, c); i >= 0 {
		c = escapedBytes[i]
	} else if c != '/' && (c != '\'' || d.dialect != Lenient) {
		return d.unexpected("a JSON escape")
	}
	d.unescaped = append(d.unescaped, c)
	d.pos += 2
	return nil
}

// codeUnit reads \uXXXX at pos.
func (d *Doc) codeUnit(pos int) (rune, bool) {
	if pos+6 > len(d.src) || string(d.src[pos:pos+2]) != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(string(d.src[pos+2:pos+6]), 16, 16)
	return rune(n), err == nil
}
