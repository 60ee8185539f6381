package lex

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
)

var kindNames = [8]string{
	wire.None: "nothing", wire.IRI: "an IRI", wire.Blank: "a blank node", wire.Triple: "a triple term",
	wire.String: "a literal", wire.Typed: "a literal", wire.Lang: "a literal",
}

// CheckStatement checks that the wire statement at b[i] is valid RDF.
func CheckStatement(b []byte, i int) (err error) {
	for _, place := range [...]Place{Subject, Predicate, Object, Graph} {
		if i, err = Check(b, i, place); err != nil {
			return err
		}
	}
	return nil
}

// Check checks that the wire term at b[i] is valid and may stand in the place,
// and returns the index after it.
func Check(b []byte, i int, place Place) (_ int, err error) {
	for depth := 0; b[i] == wire.Triple && place == Object; depth++ {
		if depth == MaxDepth {
			return i, ErrDepth
		}
		if i, err = Check(b, i+1, Subject); err != nil {
			return i, err
		}
		if i, err = Check(b, i, Predicate); err != nil {
			return i, err
		}
	}
	tag := b[i]
	if !place.Holds(tag) {
		return i, fmt.Errorf("expected %v, found %s", place, kindNames[tag&wire.KindMask])
	}
	if tag == wire.None || tag&wire.Checked != 0 {
		return wire.Skip(b, i), nil
	}
	text, i := wire.Text(b, i+1)
	switch {
	case tag == wire.IRI:
		return i, CheckIRI(text)
	case tag == wire.Blank && !IsLabel(text):
		return i, fmt.Errorf("bad blank node label %s", Quote(text))
	case !validUTF8(text):
		return i, errors.New("a literal is not valid UTF-8")
	case tag == wire.Blank || tag == wire.String:
		return i, nil
	}
	suffix, i := wire.Text(b, i)
	switch {
	case tag == wire.Lang|wire.LTR|wire.RTL:
		return i, errors.New("a literal has an unknown direction")
	case tag != wire.Typed:
		return i, CheckLanguage(suffix)
	}
	if _, err := DatatypeTag(suffix); err != nil {
		return i, err
	}
	return i, CheckIRI(suffix)
}

// validUTF8 is utf8.Valid, but faster on text that is not ASCII.
func validUTF8(b []byte) bool {
	for i := stringChars.Span(b, 0); i < len(b); i = stringChars.Span(b, i) {
		r, n := utf8.DecodeRune(b[i:])
		if r == utf8.RuneError {
			return false
		}
		i += n
	}
	return true
}
