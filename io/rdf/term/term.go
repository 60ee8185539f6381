// Package term is the RDF data model that every syntax and store shares:
// terms, statements with Rya's metadata, and batches of statements.
//
// Terms and statements are plain comparable values. Nothing here normalizes a
// lexical form or the case of a language tag, and constructors do not validate:
// parsers and writers do.
package term

import "github.com/sheaf/sheaf/io/rdf/internal/wire"

// Namespaces, and the datatypes that the data model itself depends on.
const (
	RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	XSD = "http://www.w3.org/2001/XMLSchema#"

	XSDString        = XSD + "string"
	XSDAnyURI        = XSD + "anyURI"
	RDFLangString    = RDF + "langString"
	RDFDirLangString = RDF + "dirLangString"
)

// Kind says what a Term is.
type Kind uint8

// The kinds of term.
const (
	KindNone Kind = iota // the zero Term, which names the default graph
	KindIRI
	KindBlank
	KindLiteral
	KindTriple
)

// Direction is the base direction of a language-tagged string.
type Direction uint8

// The base directions.
const (
	NoDirection Direction = iota
	LTR
	RTL
)

// A Term is an IRI, a blank node, a literal or a triple term. Terms made by
// this package's functions are the same RDF term exactly when they are ==.
type Term struct {
	// Value is the IRI, the blank node's label without "_:", or the lexical
	// form. For a triple term it is opaque: see [Term.Parts].
	Value string
	// Datatype is a literal's datatype IRI. It is empty for xsd:string and for
	// language-tagged strings: see [Term.DatatypeIRI].
	Datatype  string
	Language  string
	Kind      Kind
	Direction Direction
}

// IRI returns the term for an absolute IRI.
func IRI(iri string) Term { return Term{Kind: KindIRI, Value: iri} }

// Blank returns the blank node with a label, which leaves out the "_:".
func Blank(label string) Term { return Term{Kind: KindBlank, Value: label} }

// Literal returns an xsd:string literal.
func Literal(text string) Term { return Term{Kind: KindLiteral, Value: text} }

// Typed returns a literal with a datatype IRI.
func Typed(lexical, datatype string) Term {
	if datatype == XSDString {
		datatype = ""
	}
	return Term{Kind: KindLiteral, Value: lexical, Datatype: datatype}
}

// Lang returns a language-tagged string.
func Lang(text, language string) Term { return DirLang(text, language, NoDirection) }

// DirLang returns a language-tagged string with a base direction.
func DirLang(text, language string, dir Direction) Term {
	return Term{Kind: KindLiteral, Value: text, Language: language, Direction: dir}
}

// Triple returns an RDF 1.2 triple term.
func Triple(subject, predicate, object Term) Term {
	b := object.append(predicate.append(subject.append(nil)))
	return Term{Kind: KindTriple, Value: wire.Str(b)}
}

// IsZero reports whether t is no term, as the graph of a statement in the
// default graph is.
func (t Term) IsZero() bool { return t.Kind == KindNone }

// Parts returns the three terms of a triple term, and zero Terms for any other.
func (t Term) Parts() (subject, predicate, object Term) {
	if b := wire.Bytes(t.Value); t.Kind == KindTriple && wire.IsTriple(b) {
		object.decode(b, predicate.decode(b, subject.decode(b, 0)))
	}
	return subject, predicate, object
}

// DatatypeIRI returns a literal's datatype, implied ones included, and "" for
// any other term.
func (t Term) DatatypeIRI() string {
	switch {
	case t.Kind != KindLiteral:
		return ""
	case t.Direction != NoDirection:
		return RDFDirLangString
	case t.Language != "":
		return RDFLangString
	case t.Datatype == "":
		return XSDString
	}
	return t.Datatype
}
