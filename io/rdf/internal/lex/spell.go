package lex

import (
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
)

// AppendTerm appends the wire term at b[i] as N-Triples writes it, and returns
// the index after it. It does not check the term. The result is canonical
// N-Triples if lowerTags is set; otherwise language tags keep their case.
func AppendTerm(dst, b []byte, i int, lowerTags bool) ([]byte, int) {
	tag := b[i]
	switch tag & wire.KindMask {
	case wire.None:
		return dst, i + 1
	case wire.Triple:
		dst, i = append(dst, "<<("...), i+1
		for range 3 {
			dst, i = AppendTerm(append(dst, ' '), b, i, lowerTags)
		}
		return append(dst, " )>>"...), i
	}
	text, i := wire.Text(b, i+1)
	switch tag & wire.KindMask {
	case wire.IRI:
		return append(append(append(dst, '<'), text...), '>'), i
	case wire.Blank:
		return append(append(dst, '_', ':'), text...), i
	}
	dst = AppendQuoted(dst, text, tag)
	switch tag & wire.KindMask {
	case wire.Typed:
		text, i = wire.Text(b, i)
		dst = append(append(append(dst, '^', '^', '<'), text...), '>')
	case wire.Lang:
		text, i = wire.Text(b, i)
		dst = append(append(dst, '@'), text...)
		for j := len(dst) - len(text); lowerTags && j < len(dst); j++ {
			dst[j] |= 0x20 // leaves digits and hyphens as they are
		}
		if tag&wire.LTR != 0 {
			dst = append(dst, "--ltr"...)
		} else if tag&wire.RTL != 0 {
			dst = append(dst, "--rtl"...)
		}
	}
	return dst, i
}

var escaped = [256]byte{'\t': 't', '\b': 'b', '\n': 'n', '\r': 'r', '\f': 'f', '"': '"', '\\': '\\'}

// AppendQuoted appends the text of a literal with the given tag, in quotes and
// with the escapes of canonical N-Triples.
func AppendQuoted(dst, text []byte, tag byte) []byte {
	dst = append(dst, '"')
	for tag&wire.Verbatim != wire.Verbatim {
		i := stringChars.Span(text, 0)
		if i == len(text) {
			break
		}
		dst = append(dst, text[:i]...)
		r, n := utf8.DecodeRune(text[i:])
		if c := escaped[text[i]]; c != 0 {
			dst = append(dst, '\\', c)
		} else {
			const hex = "0123456789ABCDEF"
			dst = append(dst, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		}
		text = text[i+n:]
	}
	return append(append(dst, text...), '"')
}

// AppendStatement appends the wire statement at b[i] as a line of N-Quads,
// without the line end. It returns the index after the statement.
func AppendStatement(dst, b []byte, i int, lowerTags bool) ([]byte, int) {
	for range 4 {
		if b[i] == wire.None {
			i++
			continue
		}
		dst, i = AppendTerm(dst, b, i, lowerTags)
		dst = append(dst, ' ')
	}
	return append(dst, '.'), wire.SkipMeta(b, i)
}
