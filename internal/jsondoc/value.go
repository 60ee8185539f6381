// Package jsondoc parses JSON, in the dialects that Kiji accepts, into a flat
// tree that keeps member order, exact numbers and source lines. A reused Doc
// parses without allocating.
package jsondoc

import (
	"bytes"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// A node is followed by its children; an object's alternate name and value.
type node struct {
	kind       Kind
	escaped    bool  // the text is in Doc.unescaped rather than Doc.src
	start, end int32 // the text of a scalar; for a container, end is its length
	pos        int32 // offset in the source
	next       int32 // index of the first node after this subtree
}

// Value is one value of a Doc, valid until the Doc parses again.
type Value struct {
	doc *Doc
	i   int32
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.doc.nodes[v.i].kind }

// Len returns the number of items of an array or members of an object.
func (v Value) Len() int { return int(v.doc.nodes[v.i].end) }

// Bytes returns a string's content, or another scalar as it was written.
func (v Value) Bytes() []byte {
	n := &v.doc.nodes[v.i]
	switch {
	case n.kind >= Array:
		return nil
	case n.escaped:
		return v.doc.unescaped[n.start:n.end]
	}
	return v.doc.src[n.start:n.end]
}

// Text is Bytes as a string.
func (v Value) Text() string { return string(v.Bytes()) }

// Line returns the line on which v starts, counted from 1.
func (v Value) Line() int { return v.doc.line(int(v.doc.nodes[v.i].pos)) }

// Offset returns the position in the text at which v starts, after any byte order mark.
func (v Value) Offset() int { return int(v.doc.nodes[v.i].pos) }

// Int returns v if it is a whole number that fits 64 bits, such as 7 or 7.0.
func (v Value) Int() (int64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	return ParseInt(v.Bytes())
}

// ParseInt reads a whole decimal number, which may end in a fraction of zeros.
func ParseInt(text []byte) (int64, bool) {
	if i := bytes.IndexByte(text, '.'); i >= 0 && len(bytes.TrimRight(text[i+1:], "0")) == 0 {
		text = text[:i]
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}

// Items yields the items of an array.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		nodes := v.doc.nodes
		for n, i := 0, v.i+1; i < nodes[v.i].next; n, i = n+1, nodes[i].next {
			if !yield(n, Value{v.doc, i}) {
				return
			}
		}
	}
}

// Members yields the names and values of an object, in source order.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		nodes := v.doc.nodes
		for i := v.i + 1; i < nodes[v.i].next; i = nodes[i+1].next {
			if !yield(Value{v.doc, i}, Value{v.doc, i + 1}) {
				return
			}
		}
	}
}

// Get returns the member of that name, if v is an object and has one.
func (v Value) Get(name string) (Value, bool) {
	if v.Kind() == Object {
		for key, member := range v.Members() {
			if string(key.Bytes()) == name {
				return member, true
			}
		}
	}
	return Value{}, false
}

// Describe names v for an error message.
func (v Value) Describe() string {
	const longest = 40
	text := v.Text()
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	switch v.Kind() {
	case Array:
		return "an array"
	case Object:
		return "an object"
	case String:
		return "the string " + strconv.Quote(text)
	default:
		return text
	}
}

// AppendString appends text as a JSON string, escaped as Java's Jackson does
// it. A byte that is not UTF-8 becomes U+FFFD.
func AppendString[T string | []byte](dst []byte, text T) []byte {
	dst = append(dst, '"')
	start, from := len(dst), 0
	var seen byte
	for i := range len(text) {
		c := text[i]
		seen |= c
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(append(dst, text[from:i]...), '\\')
		from = i + 1
		if j := strings.IndexByte(escapedBytes, c); j >= 0 {
			dst = append(dst, escapeLetters[j])
		} else {
			dst = append(dst, 'u', '0', '0', '0'+c>>4, "0123456789ABCDEF"[c&15])
		}
	}
	dst = append(dst, text[from:]...)
	if seen >= utf8.RuneSelf && !utf8.Valid(dst[start:]) {
		dst = append(dst[:start], bytes.ToValidUTF8(dst[start:], []byte("\uFFFD"))...)
	}
	return append(dst, '"')
}

// AppendFloat appends a number of the given bit size. Those that JSON lacks
// become the strings "NaN", "Infinity" and "-Infinity".
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}
