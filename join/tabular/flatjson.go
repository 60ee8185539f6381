package tabular

import (
	"bytes"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// flatJSON is the short cut for the usual JSON record: one whose members are in
// the columns' order, and whose values are plain strings, decimals or words.
// It holds each column's name, in quotes and with its colon.
type flatJSON []string

func (f flatJSON) with(names ...string) flatJSON {
	for _, name := range names {
		f = append(f, string(jsondoc.AppendString(nil, name))+":")
	}
	return f
}

// scan fills a cell for each column. It reports false for any other line, valid
// or not, which is then left to the parser.
func (f flatJSON) scan(line []byte, cells []cell) bool {
	rest, before := line, byte('{')
	for i, head := range f {
		c := &cells[i]
		if len(rest) == 0 || rest[0] != before {
			c.kind, c.data = absent, nil
			continue
		}
		member := skipSpace(rest[1:])
		if len(member) < len(head) || string(member[:len(head)]) != head {
			c.kind, c.data = absent, nil
			continue
		}
		value := skipSpace(member[len(head):])
		n := c.scan(value)
		if n == 0 {
			return false
		}
		rest, before = value[n:], ','
	}
	return before == ',' && len(rest) > 0 && rest[0] == '}' && len(bytes.TrimSpace(rest[1:])) == 0
}

func skipSpace(b []byte) []byte {
	if len(b) > 0 && b[0] == ' ' {
		return b[1:]
	}
	return b
}

// scan makes c the simple value that b begins with, and returns its length, or 0.
func (c *cell) scan(b []byte) (n int) {
	switch {
	case len(b) == 0:
		return 0
	case b[0] == '"':
		if n = plainLength(b[1:]); n < 0 {
			return 0
		}
		c.kind, c.data = plain, b[1:1+n]
		return n + 2
	case bytes.HasPrefix(b, []byte("null")):
		c.kind, c.data = null, nil
		return len("null")
	case bytes.HasPrefix(b, []byte("true")):
		n = len("true")
	case bytes.HasPrefix(b, []byte("false")):
		n = len("false")
	default:
		n = decimalLength(b)
	}
	c.kind, c.data = literal, b[:n]
	return n
}

// plainLength returns the length of the text before a closing quote, or -1 if
// that text holds an escape or is not valid.
func plainLength(b []byte) int {
	n := jsondoc.SkipPlain(b)
	var seen byte
	for ; n < len(b) && b[n] != '"' && b[n] != '\\' && b[n] >= ' '; n++ {
		seen |= b[n]
	}
	if n == len(b) || b[n] != '"' || seen >= utf8.RuneSelf && !utf8.Valid(b[:n]) {
		return -1
	}
	return n
}

// decimalLength returns the length of the JSON number without an exponent that b
// begins with, or 0.
func decimalLength(b []byte) int {
	digitsFrom := func(i int) int {
		for i < len(b) && b[i]-'0' < 10 {
			i++
		}
		return i
	}
	first := 0
	if b[0] == '-' {
		first = 1
	}
	n := digitsFrom(first)
	if n == first || b[first] == '0' && n > first+1 {
		return 0
	}
	if n < len(b) && b[n] == '.' {
		if end := digitsFrom(n + 1); end > n+1 {
			return end
		}
	}
	return n
}
