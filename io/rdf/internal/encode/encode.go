// Package encode is what the RDF writers share. A writer turns a batch into a
// chunk of text that is complete in itself, so that chunks can be made in
// parallel and stored in any order.
package encode

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// Config is one writer's settings. See syntax.WriteOptions for their meaning.
type Config struct {
	Prefixes  map[string]string
	Canonical bool
}

// Things that some syntaxes cannot hold.
var (
	ErrGraph      = errors.New("it is in a named graph (write N-Quads, TriG or JSON-LD)")
	ErrTripleTerm = errors.New("its object is a triple term (write N-Triples, N-Quads, Turtle or TriG)")
)

// Refuse returns the error for the nth statement of a batch, which starts at b.Data[at].
func Refuse(b term.Batch, n, at int, cause error) error {
	var place string
	if file, line := b.FileOf(n), b.Line(n); line > 0 {
		place = fmt.Sprintf("%s:%d: ", file, line)
	} else if file != "" {
		place = file + ": "
	}
	if errors.Is(cause, lex.ErrDepth) {
		return fmt.Errorf("%scannot write a statement: %w", place, cause)
	}
	text, _ := lex.AppendStatement(nil, b.Data, at, false)
	if len(text) > 300 {
		text = append(text[:297], "..."...)
	}
	return fmt.Errorf("%scannot write %s: %w", place, bytes.TrimSuffix(text, []byte(" .")), cause)
}

// A Quad is the wire terms of a statement.
type Quad struct{ Subject, Predicate, Object, Graph []byte }

// next cuts out the statement at b[i] and returns the index after it.
func (q *Quad) next(b []byte, i int) int {
	p := wire.Skip(b, i)
	o := wire.Skip(b, p)
	g := wire.Skip(b, o)
	meta := wire.Skip(b, g)
	q.Subject, q.Predicate, q.Object, q.Graph = b[i:p], b[p:o], b[o:g], b[g:meta]
	return wire.SkipMeta(b, meta)
}

// Named reports whether q is outside the default graph.
func (q *Quad) Named() bool { return q.Graph[0] != wire.None }

// Continues reports whether q has the subject and graph of the statement before it.
func (q *Quad) Continues(previous *Quad) bool {
	return Same(q.Subject, previous.Subject) && Same(q.Graph, previous.Graph)
}

// Same reports whether two wire terms are equal. A nil one equals nothing.
func Same(a, b []byte) bool {
	return len(a) == len(b) && a != nil && a[0]&^wire.Verbatim == b[0]&^wire.Verbatim && bytes.Equal(a[1:], b[1:])
}

// Kind returns the kind of a wire term.
func Kind(t []byte) byte { return t[0] & wire.KindMask }

// Texts returns the text of a wire term that is not a triple term, and its
// datatype or language if it has one.
func Texts(t []byte) (text, suffix []byte) {
	text, i := wire.Text(t, 1)
	if i < len(t) {
		suffix, _ = wire.Text(t, i)
	}
	return text, suffix
}

// Each checks each statement and passes it to write, which may refuse it.
func Each(b term.Batch, write func(*Quad) error) error {
	var q Quad
	for n, at := 0, 0; at < len(b.Data); n++ {
		end := q.next(b.Data, at)
		var err error
		if q.Subject[0]&q.Predicate[0]&q.Object[0]&wire.Checked == 0 || q.Named() && q.Graph[0]&wire.Checked == 0 {
			err = lex.CheckStatement(b.Data, at)
		}
		if err == nil {
			err = write(&q)
		}
		if err != nil {
			return Refuse(b, n, at, err)
		}
		at = end
	}
	return nil
}

// EachChecked is a second pass over a batch that Each has accepted.
func EachChecked(b term.Batch, write func(*Quad)) {
	var q Quad
	for at := 0; at < len(b.Data); {
		at = q.next(b.Data, at)
		write(&q)
	}
}
