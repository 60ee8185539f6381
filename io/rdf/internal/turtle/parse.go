// Package turtle reads and writes Turtle and TriG.
//
// The parser is recursive descent straight over the input buffer. Each term is
// pushed on a stack in wire form, and a triple is a copy of three slices of
// that stack, so nothing is allocated per term.
package turtle

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// maxPending is how much of one statement is held back, so that all of it can
// be rejected if its end turns out bad. A longer one is committed in pieces,
// which keeps memory constant.
const maxPending = 4 << 20

type parser struct {
	parse.Input
	out  parse.Output
	lex  lex.Scanner
	trig bool

	base        parse.Base
	prefixes    map[string]*term.Prefix
	recent      [32]*term.Prefix // by first byte and length; saves most look-ups in prefixes
	blankPrefix string
	unlabelled  int64

	graph   []byte // in wire form
	inGraph bool   // between TriG's braces
	stack   []byte
	scratch []byte
	depth   int

	// The batch holds this many bytes and statements that can no longer be rejected.
	doneBytes, doneCount int

	fatal  error    // a failure that skipping cannot pass
	errAt  int      // how far past Pos the last syntax error lies
	resume recovery // where to go on if the current statement is bad
}

// Parse reads a Turtle or TriG document.
func Parse(r io.Reader, trig bool, c *parse.Config) error {
	base, err := parse.NewBase(c.Base)
	if err != nil {
		return err
	}
	p := &parser{
		Input: parse.NewInput(r, c), out: parse.NewOutput(c), trig: trig,
		base: base, prefixes: map[string]*term.Prefix{}, blankPrefix: c.Scope.Prefix(), graph: []byte{wire.None},
	}
	for p.skipBetweenStatements() {
		p.stack, p.depth, p.errAt, p.resume = p.stack[:0], 0, 0, afterDot
		if err := p.statement(); p.fatal == nil && err != nil {
			p.fatal = p.reject(err)
		}
		p.commit()
	}
	if p.fatal == nil && p.inGraph {
		p.fatal = &parse.Error{Line: p.Line(p.Pos), Err: errors.New("the input ends inside a graph: expected '}'")}
	}
	if p.fatal != nil {
		return p.fatal
	}
	return p.out.Flush()
}

// commit makes the triples so far final.
func (p *parser) commit() {
	if p.fatal == nil && p.out.Full() {
		p.fatal = p.out.Flush()
	}
	p.doneBytes, p.doneCount, p.Mark = len(p.out.Batch.Data), p.out.Batch.Count, p.Pos
}

// emit adds a triple of wire terms to the current graph.
func (p *parser) emit(subject, predicate, object []byte) {
	b := &p.out.Batch
	b.Data = append(append(append(append(append(b.Data, subject...), predicate...), object...), p.graph...), 0)
	b.Count++
	if p.out.Positions {
		b.Lines = append(b.Lines, p.lastLine())
	}
	if len(b.Data)-p.doneBytes > maxPending || p.Pos-p.Mark > maxPending {
		p.commit()
	}
}

// lastLine returns the line on which the last token ended.
func (p *parser) lastLine() int64 {
	i := p.Pos
	for i > p.Mark && lex.IsSpace(p.Buf[i-1]) {
		i--
	}
	return p.Line(i)
}

// statement reads a directive, one subject's triples, or a graph's opening or closing.
func (p *parser) statement() error {
	c := p.peek()
	switch {
	case p.inGraph && c == '}':
		p.Pos++
		p.inGraph, p.graph = false, append(p.graph[:0], wire.None)
		return nil
	case p.inGraph:
	case c == '{':
		return p.openGraph(p.graph)
	case c == '@':
		return p.atDirective()
	case lex.Letter.ASCII(c):
		switch word := p.keyword(); {
		case word == "graph":
			p.Pos += len(word)
			name, _, err := p.node(simple, "a graph name")
			if err != nil {
				return err
			}
			return p.openGraph(name)
		case word != "":
			p.Pos += len(word)
			p.resume = afterLine
			return p.directive(word)
		}
	}
	return p.triples()
}

// keyword returns the directive, in any letter case, that is the word at Pos.
func (p *parser) keyword() string {
	b := p.Buf[p.Pos:]
	b = b[:min(len(b), lex.Lookahead)]
	n := (lex.NameChars | lex.Colon).Span(b, 0)
	for _, word := range [...]string{"prefix", "base", "version", "graph"} {
		if n == len(word) && strings.EqualFold(wire.Str(b[:n]), word) {
			return word
		}
	}
	if strings.EqualFold(wire.Str(b[:n]), "prefix:") && p.prefixes[string(b[:n-1])] == nil {
		return "prefix"
	}
	return ""
}

func (p *parser) openGraph(name []byte) error {
	if !p.trig {
		p.resume = afterGraph
		return errors.New("a graph in braces, which Turtle does not have (TriG can be read, but not the formulas of N3)")
	}
	if err := p.expect("{"); err != nil {
		return err
	}
	p.inGraph, p.graph = true, append(p.graph[:0], name...)
	return nil
}

func (p *parser) atDirective() error {
	b := p.Buf[p.Pos+1:]
	word := string(b[:lex.Letter.Span(b[:min(len(b), lex.Lookahead-1)], 0)])
	if word != "prefix" && word != "base" && word != "version" {
		return fmt.Errorf("expected @prefix, @base or @version, found %q", "@"+word)
	}
	p.Pos += 1 + len(word)
	if err := p.directive(word); err != nil {
		return err
	}
	p.resume = here
	return p.expect(".")
}

// directive reads what follows a directive's keyword. A bad directive undoes the
// one it was to replace, so that skipping it cannot give later IRIs a wrong meaning.
func (p *parser) directive(word string) error {
	switch word {
	case "prefix":
		p.peek()
		if err := p.token((*parser).scanPrefix); err != nil {
			return err
		}
		name := string(p.stack)
		delete(p.prefixes, name)
		clear(p.recent[:])
		iri, err := p.directiveIRI()
		if err == nil {
			p.prefixes[name] = &term.Prefix{Name: name, Namespace: iri}
			p.out.Declare(name, iri)
		}
		return err
	case "base":
		iri, err := p.directiveIRI()
		if p.base = (parse.Base{}); err == nil {
			p.base, err = parse.NewBase(iri)
		}
		return err
	}
	if c := p.peek(); c != '"' && c != '\'' || p.Has(`"""`) || p.Has(`'''`) {
		return p.expected("a version in single quote marks")
	}
	return p.token((*parser).scanString)
}

func (p *parser) directiveIRI() (string, error) {
	if p.peek() != '<' {
		return "", p.expected("an IRI in angle brackets")
	}
	p.stack = p.stack[:0]
	if err := p.token((*parser).scanIRI); err != nil {
		return "", err
	}
	iri, _ := wire.Text(p.stack, 0)
	return string(iri), nil
}

func (p *parser) triples() error {
	subject, form, err := p.node(simple|propertyList|collection|reified, "a subject")
	if err != nil {
		return err
	}
	c := p.peek()
	if c == '{' && form == simple && !p.inGraph {
		return p.openGraph(subject)
	}
	if alone := form&(propertyList|reified) != 0 && (c == '.' || c == '}'); !alone {
		if err := p.predicateObjects(subject); err != nil {
			return err
		}
	}
	switch c = p.peek(); {
	case c == '.':
		p.Pos++
	case c != '}' || !p.inGraph:
		return p.expected("'.', ';' or ','")
	}
	return nil
}
