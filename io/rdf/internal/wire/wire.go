// Package wire is the binary form of terms and statements. Parsers write it
// and writers read it directly, so that no term is allocated on the way.
//
//	statement = term term term term meta     subject, predicate, object, graph
//	term      = 00                           none: the default graph
//	          | 01 text                      IRI
//	          | 02 text                      blank node label
//	          | 03 text                      xsd:string literal
//	          | 04 text text                 lexical form, datatype IRI
//	          | 05 text text                 lexical form, language (0d: ltr, 15: rtl)
//	          | 06 term term term            triple term
//	meta      = fields [text] [text] [text] [varint]
//	text      = uvarint(length) bytes
//
// The four low bits of fields say which of qualifier, visibility, value and
// timestamp follow.
package wire

import (
	"encoding/binary"
	"unsafe"
)

// The tag that starts each term.
const (
	None = iota
	IRI
	Blank
	String
	Typed
	Lang
	Triple

	KindMask = 0x07
	LTR      = 0x08
	RTL      = 0x10

	// Checked is a parser's promise that a term is valid where it stands, and
	// Verbatim adds that its text needs no escapes in N-Triples. They save writers
	// a second scan. They appear only in batches, and never inside a triple term:
	// everywhere else, equal terms have equal bytes.
	Checked  = 0x40
	Verbatim = 0x80 | Checked
)

// The bits of a statement's fields byte.
const (
	Qualifier = 1 << iota
	Visibility
	Value
	Timestamp
)

// Chars is text in either of Go's forms.
type Chars interface{ ~string | ~[]byte }

// AppendHeader starts a term whose first text is n bytes long.
func AppendHeader(dst []byte, tag byte, n int) []byte {
	return AppendLength(append(dst, tag), n)
}

// Append adds a tag and its first text.
func Append[T Chars](dst []byte, tag byte, text T) []byte {
	return append(AppendHeader(dst, tag, len(text)), text...)
}

// AppendLength starts a text of n bytes.
func AppendLength(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

// AppendText adds a text.
func AppendText[T Chars](dst []byte, text T) []byte {
	return append(AppendLength(dst, len(text)), text...)
}

// Text returns the text at b[i] and the index after it. Like Skip and
// SkipMeta, it trusts b to be well formed.
func Text(b []byte, i int) ([]byte, int) {
	n := int(b[i])
	for shift := uint(7); b[i] >= 0x80; shift += 7 {
		i++
		n += (int(b[i]) - 1) << shift // the 1 cancels the last byte's top bit
	}
	return b[i+1 : i+1+n], i + 1 + n
}

// Skip returns the index after the term at b[i].
func Skip(b []byte, i int) int {
	for left := 1; left > 0; left-- {
		switch b[i] & KindMask {
		case None:
			i++
		case Triple:
			i++
			left += 3
		case Typed, Lang:
			_, i = Text(b, i+1)
			_, i = Text(b, i)
		default:
			_, i = Text(b, i+1)
		}
	}
	return i
}

// SkipMeta returns the index after the metadata at b[i].
func SkipMeta(b []byte, i int) int {
	fields := b[i]
	i++
	if fields == 0 {
		return i
	}
	for bit := byte(Qualifier); bit <= Value; bit <<= 1 {
		if fields&bit != 0 {
			_, i = Text(b, i)
		}
	}
	if fields&Timestamp != 0 {
		_, n := binary.Varint(b[i:])
		i += n
	}
	return i
}

// Str views b as a string. The bytes must not change while it is in use.
func Str(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes views s as bytes, which must only be read.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
