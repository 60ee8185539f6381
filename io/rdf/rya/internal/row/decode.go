package row

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/term"
)

// A Decoder turns keys into statements. The zero Decoder is ready to use.
type Decoder struct {
	lexical []byte
}

// Decode sets the four terms of s, and leaves its metadata alone. The terms are
// valid until the key's bytes change or the decoder is used again.
//
// A key without an Original gives what Rya reads, except where Rya fails or
// misreads: objects that hold 00 or 01, and empty ones with a custom datatype.
func (d *Decoder) Decode(k *Key, s *term.Statement) error {
	s.Subject, s.Predicate, s.Graph = term.IRI(k.Subject), term.IRI(k.Predicate), term.Term{}
	if k.Context != "" {
		s.Graph = term.IRI(k.Context)
	}
	if k.Original == "" {
		return d.object(&k.Object, &s.Object)
	}
	head := k.Original[0]
	if head&blankSubject != 0 {
		s.Subject = blank(k.Subject)
	}
	if head&blankGraph != 0 {
		s.Graph = blank(k.Context)
	}
	if head&formMask == formSame {
		return d.object(&k.Object, &s.Object)
	}
	var ok bool
	if s.Object, ok = original(&k.Object, head&formMask, k.Original[1:]); !ok {
		return corrupt("its original term does not fit it")
	}
	return nil
}

func blank(iri string) term.Term { return term.Blank(strings.TrimPrefix(iri, blankPrefix)) }

func holdsValue(marker byte) bool {
	return int(marker) < len(valueTypes) && valueTypes[marker].datatype != ""
}

func (d *Decoder) object(o *Object, t *term.Term) error {
	switch {
	case o.Marker == markString:
		*t = term.Literal(o.Data)
	case o.Marker == markIRI && readsAsIRI(o.Data):
		*t = term.IRI(o.Data)
	case o.Marker == markIRI:
		*t = term.Typed(o.Data, term.XSDAnyURI)
	case o.Marker == markCustom && o.Datatype == term.RDFLangString:
		*t = tagged(o.Data)
	case o.Marker == markCustom:
		*t = term.Typed(o.Data, o.Datatype)
	case holdsValue(o.Marker):
		var ok bool
		if d.lexical, ok = appendLexical(d.lexical[:0], o.Marker, o.Data); !ok {
			return corrupt("its object is not a value of its type")
		}
		*t = term.Typed(borrow(d.lexical), valueTypes[o.Marker].datatype)
	default:
		return corrupt(fmt.Sprintf("its type marker, %d, is unknown", o.Marker))
	}
	return nil
}

// tagged splits text@tag. Rya stored no tags before 4.0.0: those are undetermined.
func tagged(data string) term.Term {
	if at := strings.LastIndexByte(data, '@'); at >= 0 && isLanguageTag(data[at+1:]) {
		return term.Lang(data[:at], data[at+1:])
	}
	return term.Lang(data, "und")
}

func original(o *Object, form byte, lexical string) (term.Term, bool) {
	switch form {
	case formBlank:
		return blank(o.Data), true
	case formIRI:
		return term.IRI(o.Data), true
	case formAnyURI:
		return term.Typed(o.Data, term.XSDAnyURI), true
	case formInt:
		return term.Typed(lexical, xsdInt), true
	case formRespelled:
		if holdsValue(o.Marker) {
			return term.Typed(lexical, valueTypes[o.Marker].datatype), true
		}
	case formDirected:
		for _, direction := range []term.Direction{term.LTR, term.RTL} {
			if data, ok := strings.CutSuffix(o.Data, directions[direction]); ok {
				t := tagged(data)
				return term.DirLang(t.Value, t.Language, direction), true
			}
		}
	case formTriple:
		var s term.Statement
		if b, err := base64.RawURLEncoding.DecodeString(o.Data); err == nil && s.UnmarshalBinary(b) == nil {
			t := term.Triple(s.Subject, s.Predicate, s.Object)
			subject, _, _ := t.Parts()
			return t, !subject.IsZero()
		}
	}
	return term.Term{}, false
}
