package jsonld

import (
	"bytes"
	"errors"
	"slices"

	"github.com/piprate/json-gold/ld"

	"github.com/sheaf/sheaf/io/rdf/internal/encode"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// A document is an array of the chunks' node objects.
const (
	Header    = "[\n"
	Separator = ",\n"
	Footer    = "\n]\n"
)

type writer struct {
	out     []byte
	group   []encode.Quad // about one subject
	started bool
	// datatypes are those found to be well-formed.
	datatypes map[string]bool
}

var errDatatype = errors.New("its datatype is not a well-formed IRI, as JSON-LD requires (write N-Quads or TriG)")

func (w *writer) checkDatatype(object []byte) error {
	if encode.Kind(object) != wire.Typed {
		return nil
	}
	if _, datatype := encode.Texts(object); !w.datatypes[string(datatype)] {
		if !ld.IsAbsoluteIri(string(datatype)) {
			return errDatatype
		}
		w.datatypes[string(datatype)] = true
	}
	return nil
}

// Append appends a batch in expanded form: one node object for each run of
// statements about a subject.
func Append(dst []byte, b term.Batch, _ *encode.Config) ([]byte, error) {
	w := writer{out: slices.Grow(dst, b.Size()), datatypes: map[string]bool{}}
	err := encode.Each(b, func(q *encode.Quad) error {
		if encode.Kind(q.Object) == wire.Triple {
			return encode.ErrTripleTerm
		}
		if err := w.checkDatatype(q.Object); err != nil {
			return err
		}
		if len(w.group) > 0 && !q.Continues(&w.group[0]) {
			w.node()
		}
		w.group = append(w.group, *q)
		return nil
	})
	if err != nil || b.Count == 0 {
		return dst, err
	}
	w.node()
	return w.out, nil
}

func (w *writer) put(s string) { w.out = append(w.out, s...) }

// quoted relies on the escapes of canonical N-Triples being JSON's too.
func (w *writer) quoted(before string, text []byte) {
	w.out = lex.AppendQuoted(append(w.out, before...), text, 0)
}

// id opens an object with a node's @id. IRIs and labels have nothing to escape.
func (w *writer) id(node []byte) {
	if w.put(`{"@id": "`); encode.Kind(node) == wire.Blank {
		w.put("_:")
	}
	text, _ := encode.Texts(node)
	w.out = append(append(w.out, text...), '"')
}

func (w *writer) node() {
	if w.started {
		w.put(Separator)
	}
	first := w.group[0]
	if w.put("  "); first.Named() {
		w.id(first.Graph)
		w.put(`, "@graph": [`)
	}
	w.id(first.Subject)
	// A key may appear only once.
	slices.SortStableFunc(w.group, func(a, b encode.Quad) int { return bytes.Compare(a.Predicate[1:], b.Predicate[1:]) })
	for i, q := range w.group {
		if i > 0 && encode.Same(q.Predicate, w.group[i-1].Predicate) {
			w.out = append(w.out[:len(w.out)-1], ", "...)
		} else {
			iri, _ := encode.Texts(q.Predicate)
			w.quoted(",\n    ", iri)
			w.put(": [")
		}
		w.value(q.Object)
		w.put("}]")
	}
	if w.put("}"); first.Named() {
		w.put("]}")
	}
	w.group, w.started = w.group[:0], true
}

// value writes an object but for its closing brace.
func (w *writer) value(t []byte) {
	kind := encode.Kind(t)
	if kind == wire.IRI || kind == wire.Blank {
		w.id(t)
		return
	}
	text, suffix := encode.Texts(t)
	w.out = lex.AppendQuoted(append(w.out, `{"@value": `...), text, t[0])
	switch kind {
	case wire.Typed:
		w.quoted(`, "@type": `, suffix)
	case wire.Lang:
		w.quoted(`, "@language": `, suffix)
	}
	if t[0]&wire.LTR != 0 {
		w.put(`, "@direction": "ltr"`)
	} else if t[0]&wire.RTL != 0 {
		w.put(`, "@direction": "rtl"`)
	}
}
