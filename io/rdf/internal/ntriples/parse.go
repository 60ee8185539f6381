// Package ntriples reads and writes N-Triples and N-Quads.
package ntriples

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

var errGraph = errors.New("a fourth term, but N-Triples has no graph names (read the file as N-Quads)")

// Parse reads a whole stream.
func Parse(r io.Reader, quads bool, c *parse.Config) error {
	in := parse.NewInput(r, c)
	for !in.EOF {
		if err := in.Fill(); err != nil {
			return err
		}
		end := len(in.Buf)
		if !in.EOF {
			end = bytes.LastIndexAny(in.Buf, "\r\n") + 1
		}
		batch, err := ParseLines(in.Buf[:end], in.Line(0), quads, c)
		if err == nil && batch.Count > 0 {
			err = c.Emit(batch)
		}
		if err != nil {
			return err
		}
		in.Pos, in.Mark = end, end
	}
	return nil
}

// ParseLines parses a block of whole lines, the first of which has the given
// number. It returns the batch instead of emitting it, and does not keep b.
func ParseLines(b []byte, line int64, quads bool, c *parse.Config) (term.Batch, error) {
	p := parser{quads: quads, Scanner: lex.Scanner{JoinSurrogates: true, BlankPrefix: c.Scope.Prefix()}}
	batch := parse.NewOutput(c).Batch
	if size := len(b) + len(b)/32; cap(batch.Data) < size {
		batch.Data = spare.Get(size)
	}
	for i := 0; i < len(b); i++ {
		start := i
		if b[i] == parse.BOM[0] && bytes.HasPrefix(b[i:], []byte(parse.BOM)) {
			i += len(parse.BOM) // on any line, since dumps get concatenated
		}
		var err error
		data := batch.Data
		switch i = lex.Blanks(b, i); {
		case atLineEnd(b, i):
		case b[i] == 'V' && bytes.HasPrefix(b[i:], []byte("VERSION")):
			i, err = p.version(b, i+len("VERSION"))
		default:
			data, i, err = p.statement(data, b, i)
		}
		if i = lex.Blanks(b, i); err == nil && !atLineEnd(b, i) {
			err = fmt.Errorf("expected the end of the line, found %s", lex.Found(b, i))
		}
		for i < len(b) && b[i] != '\n' && b[i] != '\r' {
			i++
		}
		if err != nil {
			p.subject, p.graph = recent{}, recent{} // the next statement overwrites this one
			if err := c.Reject(&parse.Error{Line: line, Text: string(b[start:i]), Err: explain(err, b[start:i])}); err != nil {
				return batch, err
			}
		} else if len(data) > len(batch.Data) {
			batch.Data = data
			batch.Count++
			if c.Positions {
				batch.Lines = append(batch.Lines, line)
			}
		}
		if i < len(b) && b[i] == '\n' {
			line++
		}
	}
	return batch, nil
}

// atLineEnd reports whether nothing but a comment is left of the line.
func atLineEnd(b []byte, i int) bool {
	return i == len(b) || b[i] == '\n' || b[i] == '\r' || b[i] == '#'
}

type parser struct {
	lex.Scanner
	quads          bool
	subject, graph recent
}

// recent is the IRI that a place last held, as text and in wire form. Subjects
// and graphs come in runs, and comparing is much faster than scanning.
type recent struct{ text, wire []byte }

func (p *parser) repeatable(r *recent, dst, b []byte, i int, place lex.Place) ([]byte, int, error) {
	if r.text != nil && bytes.HasPrefix(b[i:], r.text) {
		return append(dst, r.wire...), i + len(r.text), nil
	}
	at := len(dst)
	dst, end, err := p.Term(dst, b, i, place)
	if err == nil && b[i] == '<' {
		*r = recent{b[i:end], dst[at:]}
	}
	return dst, end, err
}

func (p *parser) statement(dst, b []byte, i int) (_ []byte, _ int, err error) {
	if dst, i, err = p.repeatable(&p.subject, dst, b, i, lex.Subject); err != nil {
		return dst, i, err
	}
	if dst, i, err = p.Term(dst, b, lex.Blanks(b, i), lex.Predicate); err != nil {
		return dst, i, err
	}
	if dst, i, err = p.Term(dst, b, lex.Blanks(b, i), lex.Object); err != nil {
		return dst, i, err
	}
	i = lex.Blanks(b, i)
	switch {
	case i == len(b) || b[i] != '<' && b[i] != '_':
		dst = append(dst, wire.None)
	case !p.quads:
		return dst, i, errGraph
	default:
		if dst, i, err = p.repeatable(&p.graph, dst, b, i, lex.Graph); err != nil {
			return dst, i, err
		}
		i = lex.Blanks(b, i)
	}
	if i == len(b) || b[i] != '.' {
		return dst, i, fmt.Errorf("expected '.', found %s", lex.Found(b, i))
	}
	return append(dst, 0), i + 1, nil
}

// version skips the argument of RDF 1.2's VERSION directive.
func (p *parser) version(b []byte, i int) (int, error) {
	if i = lex.Blanks(b, i); i == len(b) || b[i] != '"' {
		return i, fmt.Errorf("expected a version in quotes, found %s", lex.Found(b, i))
	}
	_, _, i, err := p.Quoted(b, i, false)
	return i, err
}

// explain names the likely cause when a line is in another syntax.
func explain(err error, line []byte) error {
	for _, directive := range []string{"@prefix", "@base", "PREFIX", "BASE"} {
		if bytes.HasPrefix(line, []byte(directive)) {
			return fmt.Errorf("%s is a directive of Turtle and TriG (read the file as one of those)", directive)
		}
	}
	if errors.Is(err, lex.ErrRelative) {
		return fmt.Errorf("%w (this syntax takes only absolute IRIs)", err)
	}
	return err
}
