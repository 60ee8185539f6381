package rdfxml

import (
	"cmp"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/rdf/internal/encode"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/internal/xmlscan"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// Header and Footer surround the chunks of a document.
const (
	Header = `<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<rdf:RDF xmlns:rdf="` + term.RDF + `">` + "\n"
	Footer = "</rdf:RDF>\n"

	endNode = "  </rdf:Description>\n"
)

var (
	errPredicate = errors.New("RDF/XML cannot make an element's name of its predicate")
	errDirection = errors.New("RDF/XML has no text direction")
)

type writer struct {
	out      []byte
	previous encode.Quad
	err      error
}

// Append appends a batch as rdf:Description elements.
func Append(dst []byte, b term.Batch, _ *encode.Config) ([]byte, error) {
	w := writer{out: slices.Grow(dst, b.Size()*5/4)}
	if err := encode.Each(b, w.statement); err != nil || b.Count == 0 {
		return dst, err
	}
	return append(w.out, endNode...), nil
}

func (w *writer) put(s string) { w.out = append(w.out, s...) }

func (w *writer) escaped(text []byte, attribute bool) {
	var err error
	w.out, err = xmlscan.AppendEscaped(w.out, text, attribute)
	w.err = cmp.Or(w.err, err)
}

func (w *writer) attribute(opening string, value []byte) {
	w.put(opening)
	w.escaped(value, true)
	w.put(`"`)
}

// reference writes the attribute that names a node.
func (w *writer) reference(opening string, node []byte) {
	text, _ := encode.Texts(node)
	if encode.Kind(node) == wire.Blank {
		// An XML name cannot start with a digit. Treating '_' alike keeps labels distinct.
		if opening = ` rdf:nodeID="`; (lex.Digit | lex.Underscore).ASCII(text[0]) {
			opening = ` rdf:nodeID="_`
		}
	}
	w.attribute(opening, text)
}

func (w *writer) statement(q *encode.Quad) error {
	iri, _ := encode.Texts(q.Predicate)
	space, local := splitName(iri)
	switch kind := encode.Kind(q.Object); {
	case q.Named():
		return encode.ErrGraph
	case kind == wire.Triple:
		return encode.ErrTripleTerm
	case q.Object[0]&(wire.LTR|wire.RTL) != 0:
		return errDirection
	case local == "", string(space) == "http://www.w3.org/2000/xmlns/",
		string(space) == term.RDF && (isSyntax(local) || local == "li" || local == "Description"):
		return errPredicate
	}
	if !q.Continues(&w.previous) {
		if w.previous.Subject != nil {
			w.put(endNode)
		}
		w.put("  <rdf:Description")
		w.reference(` rdf:about="`, q.Subject)
		w.put(">\n")
	}
	w.previous = *q

	w.put("    <")
	w.put(local)
	w.attribute(` xmlns="`, space)
	text, suffix := encode.Texts(q.Object)
	switch encode.Kind(q.Object) {
	case wire.IRI, wire.Blank:
		w.reference(` rdf:resource="`, q.Object)
		w.put("/>\n")
		return w.err
	case wire.Typed:
		w.attribute(` rdf:datatype="`, suffix)
	case wire.Lang:
		w.attribute(` xml:lang="`, suffix)
	}
	w.put(">")
	w.escaped(text, false)
	w.put("</")
	w.put(local)
	w.put(">\n")
	return w.err
}

// splitName splits an IRI before its longest suffix that is an XML name.
func splitName(iri []byte) (space []byte, local string) {
	start := len(iri)
	for i := len(iri); i > 0; {
		_, n := utf8.DecodeLastRune(iri[:i])
		if i -= n; lex.NameChars.At(iri, i) == 0 {
			break
		} else if (lex.Letter|lex.Underscore).At(iri, i) > 0 {
			start = i
		}
	}
	return iri[:start], wire.Str(iri[start:])
}
