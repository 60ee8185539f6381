package rdfxml

import (
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/xmlscan"
	"github.com/sheaf/sheaf/io/rdf/term"
)

type attributeSet uint8

const (
	hasID attributeSet = 1 << iota
	hasAbout
	hasNodeID
	hasResource
	hasDatatype
	hasParseType
	hasProperties
)

// attributes are an element's attributes, sorted by their role.
type attributes struct {
	has                                              attributeSet
	id, about, nodeID, resource, datatype, parseType string
	properties                                       []xmlscan.Attr // valid until the next token
}

// isSyntax reports whether a name in the rdf namespace belongs to the syntax, or once did.
func isSyntax(local string) bool {
	switch local {
	case "RDF", "ID", "about", "parseType", "resource", "nodeID", "datatype", "aboutEach", "aboutEachPrefix", "bagID":
		return true
	}
	return false
}

// checkName refuses an element with a name of the syntax, or with the one other
// name in the rdf namespace that its position forbids.
func (p *parser) checkName(forbidden string) error {
	switch name := &p.xml.Name; {
	case name.Space == "":
		return p.xml.Errorf("<%s> is in no namespace, so it is not RDF/XML", name.Qualified)
	case name.Space == term.RDF && (isSyntax(name.Local) || name.Local == forbidden):
		return p.xml.Errorf("<%s> is not allowed here", name.Qualified)
	}
	return nil
}

// attributes sorts the current element's attributes into a, and applies
// xml:lang and xml:base to s.
func (p *parser) attributes(a *attributes, s *scope, allowed attributeSet) error {
	a.properties = p.xml.Attrs[:0]
	for _, attr := range p.xml.Attrs {
		if len(attr.Qualified) >= 3 && strings.EqualFold(attr.Qualified[:3], "xml") { // reserved by XML
			if err := s.apply(attr); err != nil {
				return p.xml.Errorf("%w", err)
			}
			continue
		}
		role := a.take(attr)
		switch {
		case role&allowed == 0 || role&a.has&^hasProperties != 0:
			return p.xml.Errorf("attribute %s is not allowed on <%s>", attr.Qualified, p.xml.Name.Qualified)
		case role&(hasID|hasNodeID) != 0 && !lex.IsNCName(attr.Value):
			return p.xml.Errorf("%s=%s is not an XML name", attr.Qualified, lex.Quote(attr.Value))
		}
		a.has |= role
	}
	return nil
}

// take keeps an attribute and returns its role, which is 0 if it can have none.
// Early RDF/XML wrote some of the syntax's attributes without a prefix.
func (a *attributes) take(attr xmlscan.Attr) attributeSet {
	if attr.Space == term.RDF || attr.Space == "" {
		switch attr.Local {
		case "ID":
			a.id = attr.Value
			return hasID
		case "about":
			a.about = attr.Value
			return hasAbout
		case "resource":
			a.resource = attr.Value
			return hasResource
		case "parseType":
			a.parseType = attr.Value
			return hasParseType
		case "nodeID":
			a.nodeID = attr.Value
			return hasNodeID
		case "datatype":
			a.datatype = attr.Value
			return hasDatatype
		case "type":
			attr.IRI = term.RDF + "type"
		default:
			if attr.Space == "" || isSyntax(attr.Local) || attr.Local == "li" || attr.Local == "Description" {
				return 0
			}
		}
	}
	a.properties = append(a.properties, attr)
	return hasProperties
}

func (s *scope) apply(attr xmlscan.Attr) error {
	switch attr.Qualified {
	case "xml:lang":
		s.language = attr.Value
	case "xml:base":
		base, err := parse.NewBase(s.base.Resolve(attr.Value))
		s.base = &base
		return err
	}
	return nil
}
