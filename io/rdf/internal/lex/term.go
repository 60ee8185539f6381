package lex

import (
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
)

// A Place is a position in a statement: the set of kinds of term it may hold.
type Place uint8

// The places.
const (
	Predicate Place = 1 << wire.IRI
	Subject         = Predicate | 1<<wire.Blank
	Graph           = Subject | 1<<wire.None
	Object          = Subject | 1<<wire.String | 1<<wire.Typed | 1<<wire.Lang | 1<<wire.Triple
)

// TriplePlaces are the places of a triple, in order.
var TriplePlaces = [3]Place{Subject, Predicate, Object}

// Holds reports whether a term with the given tag may stand in the place.
func (p Place) Holds(tag byte) bool { return p>>(tag&wire.KindMask)&1 != 0 }

// String says what the place holds.
func (p Place) String() string {
	switch p {
	case Subject:
		return "a subject (an IRI or a blank node)"
	case Predicate:
		return "a predicate (an IRI)"
	case Graph:
		return "a graph name (an IRI or a blank node)"
	}
	return "an object"
}

// IsSpace reports whether c is white space, in Turtle and XML alike.
func IsSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

// Blanks returns the index of the first byte from b[i] on that is neither a space nor a tab.
func Blanks(b []byte, i int) int {
	for i < len(b) && (b[i] == ' ' || b[i] == '\t') {
		i++
	}
	return i
}

// Term scans the N-Triples term at b[i] and appends its wire form to dst.
func (s *Scanner) Term(dst, b []byte, i int, place Place) ([]byte, int, error) {
	var c byte
	if i < len(b) {
		c = b[i]
	}
	switch {
	case c == '<':
		// Nearly every term is an IRI with no escapes.
		if end := iriChars.Span(b, i+1); end < len(b) && b[end] == '>' && IsAbsolute(b[i+1:end]) {
			return wire.Append(dst, wire.IRI|wire.Verbatim, b[i+1:end]), end + 1, nil
		}
		if i+1 < len(b) && b[i+1] == '<' {
			return s.tripleTerm(dst, b, i, place)
		}
		iri, end, err := s.absoluteIRI(b, i)
		return wire.Append(dst, wire.IRI|wire.Verbatim, iri), end, err
	case c == '"' && place == Object:
		return s.literal(dst, b, i)
	case c == '_' && place != Predicate:
		label, end, err := Label(b, i)
		dst = wire.AppendHeader(dst, wire.Blank|wire.Verbatim, len(s.BlankPrefix)+len(label))
		return append(append(dst, s.BlankPrefix...), label...), end, err
	}
	return dst, i, fmt.Errorf("expected %v, found %s", place, Found(b, i))
}

func (s *Scanner) absoluteIRI(b []byte, i int) ([]byte, int, error) {
	iri, end, err := s.IRI(b, i)
	if err == nil && !IsAbsolute(iri) {
		return nil, i, Relative(iri)
	}
	return iri, end, err
}

func (s *Scanner) literal(dst, b []byte, i int) ([]byte, int, error) {
	text, verbatim, end, err := s.Quoted(b, i, false)
	if err != nil {
		return dst, end, err
	}
	at, tag := len(dst), byte(wire.String)
	dst = wire.Append(dst, tag, text)
	var suffix []byte
	switch i = Blanks(b, end); {
	case i < len(b) && b[i] == '@':
		suffix, tag, end, err = Language(b, i)
		tag |= wire.Lang
	case has(b, i, "^^"):
		if i = Blanks(b, i+2); !has(b, i, "<") {
			return dst, i, fmt.Errorf("expected a datatype IRI, found %s", Found(b, i))
		}
		if suffix, end, err = s.absoluteIRI(b, i); err == nil {
			tag, err = DatatypeTag(suffix)
		}
	}
	if tag != wire.String {
		dst = wire.AppendText(dst, suffix)
	}
	if verbatim {
		tag |= wire.Verbatim
	}
	dst[at] = tag | wire.Checked
	return dst, end, err
}

// tripleTerm needs no recursion, because triple terms nest only as objects.
func (s *Scanner) tripleTerm(dst, b []byte, i int, place Place) (_ []byte, _ int, err error) {
	if place != Object {
		return dst, i, fmt.Errorf("expected %v, found \"<<\"", place)
	}
	depth := 0
	for ; has(b, i, "<<"); depth++ {
		if !has(b, i, "<<(") {
			return dst, i, errors.New(`expected "<<(" to start a triple term, found "<<"`)
		}
		if depth == MaxDepth {
			return dst, i, ErrDepth
		}
		dst, i = append(dst, wire.Triple), Blanks(b, i+3)
		for _, place := range TriplePlaces {
			if place == Object && has(b, i, "<<") {
				break
			}
			at := len(dst)
			if dst, i, err = s.Term(dst, b, i, place); err != nil {
				return dst, i, err
			}
			dst[at] &^= wire.Verbatim
			if i = Blanks(b, i); place == Object && has(b, i, "<<") {
				return dst, i, fmt.Errorf("expected \")>>\", found %s", Found(b, i))
			}
		}
	}
	for range depth {
		if i = Blanks(b, i); !has(b, i, ")>>") {
			return dst, i, fmt.Errorf("expected \")>>\", found %s", Found(b, i))
		}
		i += 3
	}
	return dst, i, nil
}

func has(b []byte, i int, s string) bool { return len(b)-i >= len(s) && string(b[i:i+len(s)]) == s }
