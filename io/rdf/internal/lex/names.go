package lex

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
)

// nameStart is the part of PN_CHARS_BASE beyond ASCII, and nameRest what
// PN_CHARS adds to it. XML names have the same ranges.
var (
	nameStart = &unicode.RangeTable{
		R16: []unicode.Range16{
			{Lo: 0xc0, Hi: 0xd6, Stride: 1}, {Lo: 0xd8, Hi: 0xf6, Stride: 1}, {Lo: 0xf8, Hi: 0x2ff, Stride: 1},
			{Lo: 0x370, Hi: 0x37d, Stride: 1}, {Lo: 0x37f, Hi: 0x1fff, Stride: 1}, {Lo: 0x200c, Hi: 0x200d, Stride: 1},
			{Lo: 0x2070, Hi: 0x218f, Stride: 1}, {Lo: 0x2c00, Hi: 0x2fef, Stride: 1}, {Lo: 0x3001, Hi: 0xd7ff, Stride: 1},
			{Lo: 0xf900, Hi: 0xfdcf, Stride: 1}, {Lo: 0xfdf0, Hi: 0xfffd, Stride: 1},
		},
		R32: []unicode.Range32{{Lo: 0x10000, Hi: 0xeffff, Stride: 1}},
	}
	nameRest = &unicode.RangeTable{R16: []unicode.Range16{
		{Lo: 0xb7, Hi: 0xb7, Stride: 1}, {Lo: 0x300, Hi: 0x36f, Stride: 1}, {Lo: 0x203f, Hi: 0x2040, Stride: 1},
	}}
)

// Chars is a set of the groups of characters that names are made of.
type Chars uint8

// The groups. Letter includes the name characters beyond ASCII.
const (
	Letter Chars = 1 << iota
	Digit
	Underscore
	Dash // the hyphen, and the marks that may follow but not start a name
	Dot
	Colon

	// NameChars may stand inside a label, a prefix or an XML name.
	NameChars = Letter | Digit | Underscore | Dash | Dot
)

var asciiGroups = func() (t [256]Chars) {
	for c := range 26 {
		t['a'+c], t['A'+c] = Letter, Letter
	}
	for c := range 10 {
		t['0'+c] = Digit
	}
	t['_'], t['-'], t['.'], t[':'] = Underscore, Dash, Dot, Colon
	return t
}()

// ASCII reports whether c is an ASCII character of the set.
func (set Chars) ASCII(c byte) bool { return asciiGroups[c]&set != 0 }

// At returns the length of the character at b[i] if it is in the set, else 0.
func (set Chars) At(b []byte, i int) int {
	switch {
	case i >= len(b):
		return 0
	case set.ASCII(b[i]):
		return 1
	case b[i] < utf8.RuneSelf:
		return 0
	}
	r, n := utf8.DecodeRune(b[i:])
	if n > 1 && (set&Letter != 0 && unicode.Is(nameStart, r) || set&Dash != 0 && unicode.Is(nameRest, r)) {
		return n
	}
	return 0
}

// Span returns the index of the first character from b[i] on that is not in the set.
func (set Chars) Span(b []byte, i int) int {
	for {
		for i < len(b) && set.ASCII(b[i]) {
			i++
		}
		if i >= len(b) || b[i] < utf8.RuneSelf {
			return i
		}
		n := set.At(b, i)
		if n == 0 {
			return i
		}
		i += n
	}
}

// TrimDots returns end moved back past any dots: a name never ends in one.
func TrimDots(b []byte, start, end int) int {
	for end > start && b[end-1] == '.' {
		end--
	}
	return end
}

// Label scans the blank node whose '_' is at b[i].
func Label(b []byte, i int) (label []byte, end int, err error) {
	if i+1 >= len(b) || b[i+1] != ':' {
		return nil, i + 1, fmt.Errorf("expected ':' after '_', found %s", Found(b, i+1))
	}
	i += 2
	if (Letter|Digit|Underscore).At(b, i) == 0 {
		return nil, i, fmt.Errorf("expected a blank node label, found %s", Found(b, i))
	}
	end = TrimDots(b, i, NameChars.Span(b, i))
	return b[i:end], end, nil
}

// IsLabel reports whether b may follow "_:".
func IsLabel(b []byte) bool {
	return (Letter|Digit|Underscore).At(b, 0) > 0 && NameChars.Span(b, 0) == len(b) && b[len(b)-1] != '.'
}

// IsNCName reports whether s is an XML name without a colon.
func IsNCName(s string) bool {
	b := wire.Bytes(s)
	return (Letter|Underscore).At(b, 0) > 0 && NameChars.Span(b, 0) == len(b)
}

// IsPrefix reports whether s may stand before the colon of a prefixed name.
func IsPrefix(s string) bool {
	return s == "" || Letter.At(wire.Bytes(s), 0) > 0 && IsLabel(wire.Bytes(s))
}

// Language scans the language tag whose '@' is at b[i], and its direction, if
// any, as wire.LTR or wire.RTL.
func Language(b []byte, i int) (tag []byte, dir byte, end int, err error) {
	for end = i + 1; end < len(b) && (Letter | Digit | Dash).ASCII(b[end]); {
		end++
	}
	tag = b[i+1 : end]
	if n := len(tag) - len("--ltr"); n > 0 {
		switch string(tag[n:]) {
		case "--ltr":
			tag, dir = tag[:n], wire.LTR
		case "--rtl":
			tag, dir = tag[:n], wire.RTL
		}
	}
	return tag, dir, end, CheckLanguage(tag)
}

// CheckLanguage checks a tag against the N-Triples grammar. Of BCP 47 it takes
// only the length of the first subtag, since real tags such as zh-classical
// break the rest.
func CheckLanguage(tag []byte) error {
	i := 0
	for i < len(tag) && Letter.ASCII(tag[i]) {
		i++
	}
	ok := 1 <= i && i <= 8
	for ok && i < len(tag) {
		start := i
		for i++; i < len(tag) && (Letter | Digit).ASCII(tag[i]); {
			i++
		}
		ok = tag[start] == '-' && i > start+1
	}
	switch {
	case ok:
		return nil
	case strings.Contains(wire.Str(tag), "--"):
		return fmt.Errorf("bad language tag %s: a direction is --ltr or --rtl", Quote(tag))
	}
	return fmt.Errorf("bad language tag %s", Quote(tag))
}

// IsAbsolute reports whether an IRI reference starts with a scheme.
func IsAbsolute(iri []byte) bool {
	if len(iri) > 5 && string(iri[:4]) == "http" && (iri[4] == ':' || iri[4] == 's' && iri[5] == ':') {
		return true
	}
	for i, c := range iri {
		if !Letter.ASCII(c) && (i == 0 || !(Digit|Dash|Dot).ASCII(c) && c != '+') {
			return c == ':' && i > 0
		}
	}
	return false
}

// CheckIRI checks that iri is absolute and has only characters that N-Triples allows.
func CheckIRI(iri []byte) error {
	if i := iriChars.Span(iri, 0); i < len(iri) {
		return fmt.Errorf("%s: %w", Quote(iri), badIRIByte(iri[i]))
	}
	if !IsAbsolute(iri) {
		return Relative(iri)
	}
	return nil
}

// ErrRelative reports an IRI that has no scheme and no base to take one from.
var ErrRelative = errors.New("relative IRI")

// Relative returns an ErrRelative that names the IRI.
func Relative(iri []byte) error { return fmt.Errorf("%w %s", ErrRelative, Quote(iri)) }

// DatatypeTag returns the tag of a literal with a datatype: wire.String or wire.Typed.
func DatatypeTag(datatype []byte) (byte, error) {
	const rdf = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	switch string(datatype) {
	case "http://www.w3.org/2001/XMLSchema#string":
		return wire.String, nil
	case rdf + "langString", rdf + "dirLangString":
		return 0, fmt.Errorf("a literal of type rdf:%s needs a language tag instead of the datatype", datatype[len(rdf):])
	}
	return wire.Typed, nil
}
