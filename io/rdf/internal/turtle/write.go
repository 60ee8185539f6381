package turtle

import (
	"slices"

	"github.com/sheaf/sheaf/io/rdf/internal/encode"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

type writer struct {
	out      []byte
	names    *names
	previous encode.Quad
	indent   string // of subjects
}

// Append appends a batch as Turtle or TriG, after the prefixes that it uses.
func Append(dst []byte, b term.Batch, trig bool, c *encode.Config) ([]byte, error) {
	w := writer{out: slices.Grow(dst, b.Size()), names: newNames(c.Prefixes, b.Prefixes)}
	err := encode.Each(b, func(q *encode.Quad) error {
		if q.Named() && !trig {
			return encode.ErrGraph
		}
		w.names.learn(q)
		return nil
	})
	if err != nil || b.Count == 0 {
		return dst, err
	}
	encode.EachChecked(b, w.statement)
	w.endGraph()
	return slices.Insert(w.out, len(dst), w.names.declarations()...), nil
}

func (w *writer) put(s string) { w.out = append(w.out, s...) }

func (w *writer) newline(indent string) {
	w.out = append(append(append(w.out, '\n'), w.indent...), indent...)
}

func (w *writer) statement(q *encode.Quad) {
	switch {
	case !q.Continues(&w.previous):
		w.subject(q)
		w.put(" ")
		w.verb(q.Predicate)
	case !encode.Same(q.Predicate, w.previous.Predicate):
		w.put(" ;")
		w.newline("    ")
		w.verb(q.Predicate)
	default:
		w.put(",")
		w.newline("        ")
	}
	w.term(q.Object)
	w.previous = *q
}

func (w *writer) subject(q *encode.Quad) {
	if encode.Same(q.Graph, w.previous.Graph) {
		w.put(" .\n")
		w.newline("")
	} else {
		if w.previous.Graph != nil {
			w.endGraph()
			w.put("\n")
		}
		if q.Named() {
			w.term(q.Graph)
			w.put(" {")
			w.indent = "    "
			w.newline("")
		}
	}
	w.term(q.Subject)
}

func (w *writer) endGraph() {
	if w.put(" .\n"); w.previous.Named() {
		w.put("}\n")
	}
	w.indent = ""
}

func (w *writer) verb(t []byte) {
	if encode.Same(t, rdfType) {
		w.put("a")
	} else {
		w.term(t)
	}
	w.put(" ")
}

func (w *writer) term(t []byte) {
	switch encode.Kind(t) {
	case wire.IRI:
		iri, _ := wire.Text(t, 1)
		w.out = w.names.append(w.out, iri)
	case wire.Typed:
		lexical, datatype := encode.Texts(t)
		if end, bare := bareLiteral(lexical, 0); end == len(lexical) && bare == string(datatype) {
			w.out = append(w.out, lexical...)
		} else {
			w.out = w.names.append(append(lex.AppendQuoted(w.out, lexical, t[0]), "^^"...), datatype)
		}
	case wire.Triple:
		predicate := wire.Skip(t, 1)
		object := wire.Skip(t, predicate)
		w.put("<<( ")
		w.term(t[1:predicate])
		w.put(" ")
		w.verb(t[predicate:object])
		w.term(t[object:])
		w.put(" )>>")
	default:
		w.out, _ = lex.AppendTerm(w.out, t, 0, false)
	}
}
