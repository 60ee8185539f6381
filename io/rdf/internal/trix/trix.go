// Package trix reads TriX, the XML syntax for named graphs.
package trix

import (
	"bytes"
	"io"

	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/xmlscan"
	"github.com/sheaf/sheaf/io/rdf/term"
)

type parser struct {
	xml  *xmlscan.Reader
	out  parse.Output
	base parse.Base
	text []byte
}

// Parse reads a TriX document.
func Parse(r io.Reader, c *parse.Config) (err error) {
	p := parser{out: parse.NewOutput(c)}
	if p.base, err = parse.NewBase(c.Base); err != nil {
		return err
	}
	if p.xml, err = xmlscan.NewReader(r, c); err != nil {
		return err
	}
	if err := p.children(p.root); err != nil {
		return err
	}
	return p.out.Flush()
}

// children calls read at the start of each element, up to the end of their parent.
func (p *parser) children(read func(name string) error) error {
	for {
		if kind, err := p.xml.NextTag(); err != nil || kind != xmlscan.Start {
			return err
		}
		if err := read(p.xml.Name.Local); err != nil {
			return err
		}
	}
}

func (p *parser) unexpected(want string) error {
	return p.xml.Errorf("expected %s, found <%s>", want, p.xml.Name.Qualified)
}

func (p *parser) root(name string) (err error) {
	if name != "TriX" && name != "trix" { // the DTD and the schema disagree
		return p.unexpected("<TriX>")
	}
	if base, ok := p.xml.Attr("xml:base"); ok {
		if p.base, err = parse.NewBase(p.base.Resolve(base)); err != nil {
			return p.xml.Errorf("%w", err)
		}
	}
	return p.children(p.graph)
}

func (p *parser) graph(name string) error {
	if name != "graph" {
		return p.unexpected("<graph>")
	}
	var graph term.Term
	started := false
	return p.children(func(name string) (err error) {
		switch {
		case name == "triple":
			err = p.triple(graph)
		case started:
			err = p.unexpected("<triple>")
		default:
			graph, err = p.term(name)
		}
		started = true
		return err
	})
}

func (p *parser) triple(graph term.Term) error {
	line, terms := p.xml.Line(), make([]term.Term, 0, 3)
	err := p.children(func(name string) error {
		if len(terms) == 3 {
			return p.unexpected("</triple>")
		}
		t, err := p.term(name)
		terms = append(terms, t)
		return err
	})
	if err != nil {
		return err
	}
	terms = terms[:3] // a missing term makes the statement bad
	s := term.Statement{Subject: terms[0], Predicate: terms[1], Object: terms[2], Graph: graph}
	return p.out.Add(&s, func() int64 { return line })
}

func (p *parser) term(name string) (t term.Term, err error) {
	language, _ := p.xml.Attr("xml:lang")
	datatype, _ := p.xml.Attr("datatype")
	var kind xmlscan.Kind
	p.text, kind, err = p.xml.AppendText(p.text[:0])
	switch {
	case err != nil:
		return t, err
	case kind != xmlscan.End:
		return t, p.unexpected("text")
	case name == "uri":
		return term.IRI(p.base.Resolve(string(bytes.TrimSpace(p.text)))), nil
	case name == "id":
		return p.out.Scope.Labelled(string(bytes.TrimSpace(p.text))), nil
	case name == "plainLiteral":
		return term.Lang(string(p.text), language), nil
	case name == "typedLiteral" && datatype != "":
		return term.Typed(string(p.text), p.base.Resolve(datatype)), nil
	}
	return t, p.unexpected("<uri>, <id>, <plainLiteral> or <typedLiteral> with a datatype")
}
