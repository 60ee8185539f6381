package row

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/term"
)

const (
	// blankPrefix turns a blank node's label into the IRI that Rya stores.
	blankPrefix = "urn:org.apache.rya/bnode/2012/07#"
	// tripleDatatype types the text that stands for a triple term: the triple's
	// binary form, in base64.
	tripleDatatype = "urn:sheaf:triple"
)

// A Key's Original is one byte, then a lexical form if the object's form needs one.
// The byte's low bits are flags, and its high bits are the object's form.
const (
	blankSubject = 1 << iota
	blankGraph
)

// The forms of an object: how it differs from what Rya reads.
const (
	formSame      = iota << 4
	formBlank     // a blank node, not an IRI
	formIRI       // a relative IRI, not an xsd:anyURI literal
	formAnyURI    // an xsd:anyURI literal, not an IRI
	formRespelled // another lexical form, which follows
	formInt       // xsd:int, not xsd:integer; the lexical form follows
	formDirected  // a string with a direction, stored as text@tag--ltr
	formTriple    // a triple term
	formMask      = 0xf0
)

var directions = [...]string{term.LTR: "--ltr", term.RTL: "--rtl"}

// An Encoder turns statements into keys. It stops allocating once its buffers
// have grown. The zero Encoder is ready to use.
type Encoder struct {
	key                                       Key
	subject, context, data, lexical, original []byte
}

// Encode returns the key of s, or says why Rya's tables cannot hold s. The key is
// valid until s changes or the encoder is used again.
func (e *Encoder) Encode(s *term.Statement) (*Key, error) {
	k := &e.key
	var head byte
	k.Subject, k.Predicate, k.Context = s.Subject.Value, s.Predicate.Value, s.Graph.Value
	switch {
	case s.Subject.Kind == term.KindBlank:
		head |= blankSubject
		k.Subject = concat(&e.subject, blankPrefix, k.Subject)
	case s.Subject.Kind != term.KindIRI:
		return nil, errors.New("the subject is neither an IRI nor a blank node")
	}
	switch {
	case s.Graph.Kind == term.KindBlank:
		head |= blankGraph
		k.Context = concat(&e.context, blankPrefix, k.Context)
	case !s.Graph.IsZero() && (s.Graph.Kind != term.KindIRI || k.Context == ""):
		return nil, errors.New("the graph is neither an IRI nor a blank node")
	}
	switch {
	case s.Predicate.Kind != term.KindIRI:
		return nil, errors.New("the predicate is not an IRI")
	case hasSeparator(k.Subject):
		return nil, separatorError("subject")
	case hasSeparator(k.Predicate):
		return nil, separatorError("predicate")
	}
	form, err := e.object(&s.Object)
	if err != nil {
		return nil, err
	}
	if k.Original = ""; head|form != 0 {
		e.original = append(e.original[:0], head|form)
		if form == formRespelled || form == formInt {
			e.original = append(e.original, s.Object.Value...)
		}
		k.Original = borrow(e.original)
	}
	return k, nil
}

// object sets the key's object and returns its form.
func (e *Encoder) object(t *term.Term) (form byte, err error) {
	o := &e.key.Object
	switch {
	case t.Kind == term.KindIRI:
		if *o = (Object{Data: t.Value, Marker: markIRI}); !readsAsIRI(t.Value) {
			form = formIRI
		}
	case t.Kind == term.KindBlank:
		*o, form = Object{Data: concat(&e.data, blankPrefix, t.Value), Marker: markIRI}, formBlank
	case t.Kind == term.KindTriple:
		var s term.Statement
		s.Subject, s.Predicate, s.Object = t.Parts()
		e.lexical, _ = s.AppendBinary(e.lexical[:0])
		e.data = base64.RawURLEncoding.AppendEncode(e.data[:0], e.lexical)
		*o, form = Object{borrow(e.data), tripleDatatype, markCustom}, formTriple
	case t.Kind != term.KindLiteral:
		return 0, errors.New("the statement has no object")
	case t.Language != "" || t.Direction != term.NoDirection:
		if !isLanguageTag(t.Language) || t.Direction > term.RTL {
			return 0, errors.New("the object's language tag is malformed")
		}
		*o = Object{concat(&e.data, t.Value, "@", t.Language, directions[t.Direction]), t.DatatypeIRI(), markCustom}
		if t.Direction != term.NoDirection {
			form = formDirected
		}
	case t.Datatype == "" || t.Datatype == term.XSDString:
		*o = Object{Data: t.Value, Marker: markString}
	default:
		return e.typed(t)
	}
	return form, nil
}

func (e *Encoder) typed(t *term.Term) (form byte, err error) {
	o := &e.key.Object
	if marker := valueMarker(t.Datatype); marker != markCustom {
		var ok bool
		if e.data, ok = appendData(e.data[:0], marker, t.Value); ok {
			*o = Object{Data: borrow(e.data), Marker: marker}
			if t.Datatype == xsdInt {
				return formInt, nil
			}
			if e.lexical, _ = appendLexical(e.lexical[:0], marker, o.Data); string(e.lexical) != t.Value {
				form = formRespelled
			}
			return form, nil
		}
	}
	switch {
	case t.Datatype == term.XSDAnyURI:
		if *o = (Object{Data: t.Value, Marker: markIRI}); readsAsIRI(t.Value) {
			form = formAnyURI
		}
	case t.Datatype == term.RDFLangString:
		return 0, errors.New("the object is an rdf:langString without a language tag")
	case hasSeparator(t.Datatype):
		return 0, separatorError("datatype")
	default:
		*o = Object{t.Value, t.Datatype, markCustom}
	}
	return form, nil
}

// concat joins texts in a buffer, and returns a view of it.
func concat(buffer *[]byte, texts ...string) string {
	b := (*buffer)[:0]
	for _, text := range texts {
		b = append(b, text...)
	}
	*buffer = b
	return borrow(b)
}

// readsAsIRI tells the two kinds of term that share markIRI apart.
func readsAsIRI(data string) bool { return strings.IndexByte(data, ':') >= 0 }

func hasSeparator(iri string) bool {
	return strings.IndexByte(iri, 0) >= 0 || strings.IndexByte(iri, 1) >= 0
}

func separatorError(part string) error {
	return fmt.Errorf("the %s holds U+0000 or U+0001, which separate the parts of Rya's rows", part)
}

// isLanguageTag applies N-Triples' grammar, which is looser than BCP 47.
func isLanguageTag(tag string) bool {
	first, previous := true, byte('-')
	for _, c := range bytesOf(tag) {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z', !first && '0' <= c && c <= '9':
		case c == '-' && previous != '-':
			first = false
		default:
			return false
		}
		previous = c
	}
	return previous != '-'
}
