// Package rdfxml reads and writes RDF/XML, as of RDF 1.1.
package rdfxml

import (
	"cmp"
	"io"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/internal/xmlscan"
	"github.com/sheaf/sheaf/io/rdf/term"
)

type parser struct {
	xml        *xmlscan.Reader
	out        parse.Output
	line       func() int64
	unlabelled int64
	ids        map[xxh3.Uint128]struct{} // hashes of the rdf:ID values so far
	text       []byte
	err        error // of the output, which ends the parse at the next element
}

// scope is what an element inherits.
type scope struct {
	base     *parse.Base
	language string
}

func (s scope) iri(ref string) term.Term { return term.IRI(s.base.Resolve(ref)) }

func rdf(name string) term.Term { return term.IRI(term.RDF + name) }

// Parse reads an RDF/XML document.
func Parse(r io.Reader, c *parse.Config) error {
	base, err := parse.NewBase(c.Base)
	if err != nil {
		return err
	}
	xml, err := xmlscan.NewReader(r, c)
	if err != nil {
		return err
	}
	p := &parser{xml: xml, out: parse.NewOutput(c), line: xml.Line, ids: map[xxh3.Uint128]struct{}{}}
	xml.Declared = p.out.Declare
	if _, err := xml.NextTag(); err != nil {
		return err
	}
	if err := p.root(scope{base: &base}); err != nil {
		return cmp.Or(p.err, err)
	}
	if _, err := xml.NextTag(); err != nil || p.err != nil {
		return cmp.Or(p.err, err)
	}
	return p.out.Flush()
}

func (p *parser) root(s scope) error {
	if p.xml.Name.Local == "TriX" {
		return p.xml.Errorf("the root element is <TriX> (read the file as TriX)")
	}
	if p.xml.Name.IRI != term.RDF+"RDF" {
		_, err := p.node(s)
		return err
	}
	var a attributes
	if err := p.attributes(&a, &s, 0); err != nil {
		return err
	}
	for {
		if kind, err := p.xml.NextTag(); err != nil || kind == xmlscan.End {
			return err
		}
		if _, err := p.node(s); err != nil {
			return err
		}
	}
}

func (p *parser) emit(subject, predicate, object term.Term) {
	if p.err == nil {
		p.err = p.out.Add(&term.Statement{Subject: subject, Predicate: predicate, Object: object}, p.line)
	}
}

func (p *parser) newBlank() term.Term {
	p.unlabelled++
	return p.out.Scope.Unlabelled(p.unlabelled)
}

// node reads the node element that has just started.
func (p *parser) node(s scope) (subject term.Term, err error) {
	class := p.xml.Name.IRI
	var a attributes
	if err := cmp.Or(p.checkName("li"), p.attributes(&a, &s, hasID|hasAbout|hasNodeID|hasProperties)); err != nil {
		return subject, err
	}
	switch a.has &^ hasProperties {
	case 0:
		subject = p.newBlank()
	case hasAbout:
		subject = s.iri(a.about)
	case hasNodeID:
		subject = p.out.Scope.Labelled(a.nodeID)
	case hasID:
		if subject, err = p.identify(s, a.id); err != nil {
			return subject, err
		}
	default:
		return subject, p.xml.Errorf("a node may have only one of rdf:about, rdf:ID and rdf:nodeID")
	}
	if class != term.RDF+"Description" {
		p.emit(subject, term.IRI(term.RDF+"type"), term.IRI(class))
	}
	p.propertyAttributes(s, subject, a.properties)
	return subject, p.properties(s, subject)
}

// identify returns the IRI that an rdf:ID defines.
func (p *parser) identify(s scope, id string) (term.Term, error) {
	iri := s.iri("#" + id)
	if !p.out.Lenient {
		hash := xxh3.HashString128(iri.Value)
		if _, seen := p.ids[hash]; seen {
			return iri, p.xml.Errorf("rdf:ID %s is used twice (--lenient allows that)", lex.Quote(id))
		}
		p.ids[hash] = struct{}{}
	}
	return iri, nil
}

func (p *parser) propertyAttributes(s scope, subject term.Term, attrs []xmlscan.Attr) {
	for _, a := range attrs {
		object := term.Lang(a.Value, s.language)
		if a.IRI == term.RDF+"type" {
			object = s.iri(a.Value)
		}
		p.emit(subject, term.IRI(a.IRI), object)
	}
}

// properties reads property elements up to the end of their parent.
func (p *parser) properties(s scope, subject term.Term) error {
	for items := 0; p.err == nil; {
		if kind, err := p.xml.NextTag(); err != nil || kind == xmlscan.End {
			return err
		}
		predicate := term.IRI(p.xml.Name.IRI)
		if predicate.Value == term.RDF+"li" {
			items++
			predicate = rdf("_" + strconv.Itoa(items))
		}
		if err := p.property(s, subject, predicate); err != nil {
			return err
		}
	}
	return p.err
}

// property reads the property element that has just started.
func (p *parser) property(s scope, subject, predicate term.Term) (err error) {
	var a attributes
	if err := cmp.Or(p.checkName("Description"), p.attributes(&a, &s, ^hasAbout)); err != nil {
		return err
	}
	var reifier, object term.Term
	if a.has&hasID != 0 {
		if reifier, err = p.identify(s, a.id); err != nil {
			return err
		}
	}
	switch has := a.has &^ hasID; {
	case has == 0 || has == hasDatatype:
		object, err = p.content(s, &a)
	case has == hasParseType:
		object, err = p.parseType(s, a.parseType)
	case has&(hasParseType|hasDatatype) != 0 || has&hasResource != 0 && has&hasNodeID != 0:
		err = p.xml.Errorf("<%s> has attributes that cannot go together", p.xml.Name.Qualified)
	default:
		object, err = p.emptyProperty(s, &a)
	}
	if err != nil {
		return err
	}
	p.emit(subject, predicate, object)
	if !reifier.IsZero() {
		p.emit(reifier, rdf("type"), rdf("Statement"))
		p.emit(reifier, rdf("subject"), subject)
		p.emit(reifier, rdf("predicate"), predicate)
		p.emit(reifier, rdf("object"), object)
	}
	return nil
}

// content reads a property's text, or its one node. The literal is valid until the next is read.
func (p *parser) content(s scope, a *attributes) (object term.Term, err error) {
	var kind xmlscan.Kind
	p.text, kind, err = p.xml.AppendText(p.text[:0])
	switch typed := a.has&hasDatatype != 0; {
	case err != nil:
		return object, err
	case kind == xmlscan.End && typed:
		return p.typed(s, a.datatype)
	case kind == xmlscan.End:
		return term.Lang(wire.Str(p.text), s.language), nil
	case typed || !xmlscan.IsSpace(p.text):
		return object, p.xml.Errorf(`<%s> inside a literal (escape it, or use rdf:parseType="Literal")`, p.xml.Name.Qualified)
	}
	if object, err = p.node(s); err != nil {
		return object, err
	}
	return object, p.end("a property element may hold only one node")
}

func (p *parser) typed(s scope, datatype string) (term.Term, error) {
	if datatype = s.base.Resolve(datatype); datatype == "" {
		return term.Term{}, p.xml.Errorf("rdf:datatype is empty")
	}
	return term.Typed(wire.Str(p.text), datatype), nil
}

func (p *parser) emptyProperty(s scope, a *attributes) (object term.Term, err error) {
	switch {
	case a.has&hasResource != 0:
		object = s.iri(a.resource)
	case a.has&hasNodeID != 0:
		object = p.out.Scope.Labelled(a.nodeID)
	default:
		object = p.newBlank()
	}
	p.propertyAttributes(s, object, a.properties)
	return object, p.end("a property element with rdf:resource, rdf:nodeID or property attributes must be empty")
}

// end reads the end tag that must come next.
func (p *parser) end(rule string) error {
	kind, err := p.xml.NextTag()
	if err == nil && kind != xmlscan.End {
		return p.xml.Errorf("unexpected <%s>: %s", p.xml.Name.Qualified, rule)
	}
	return err
}

func (p *parser) parseType(s scope, parseType string) (object term.Term, err error) {
	switch parseType {
	case "Resource":
		object = p.newBlank()
		return object, p.properties(s, object)
	case "Collection":
		return p.collection(s)
	case "Triple":
		return object, p.xml.Errorf("RDF 1.2's triple terms are not supported in RDF/XML")
	}
	p.text, err = appendLiteral(p.text[:0], p.xml)
	return term.Typed(wire.Str(p.text), term.RDF+"XMLLiteral"), err
}

func (p *parser) collection(s scope) (head term.Term, err error) {
	var last term.Term
	link := func(next term.Term) {
		if last.IsZero() {
			head = next
		} else {
			p.emit(last, rdf("rest"), next)
		}
		last = next
	}
	for {
		if kind, err := p.xml.NextTag(); err != nil {
			return head, err
		} else if kind == xmlscan.End {
			link(rdf("nil"))
			return head, nil
		}
		item, err := p.node(s)
		if err != nil {
			return head, err
		}
		link(p.newBlank())
		p.emit(last, rdf("first"), item)
	}
}
