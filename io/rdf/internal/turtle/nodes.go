package turtle

import (
	"cmp"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// forms is a set of the ways to write a node.
type forms uint8

const (
	simple       forms = 1 << iota // an IRI, _:label or []
	literal                        // a string, number or boolean
	propertyList                   // [ p o ]
	collection                     // ( a b )
	reified                        // << s p o >>
	tripleTerm                     // <<( s p o )>>

	anyObject = simple | literal | propertyList | collection | reified | tripleTerm
)

var (
	rdfType    = rdfTerm("type")
	rdfFirst   = rdfTerm("first")
	rdfRest    = rdfTerm("rest")
	rdfNil     = rdfTerm("nil")
	rdfReifies = rdfTerm("reifies")
)

func rdfTerm(name string) []byte { return wire.Append(nil, wire.IRI|wire.Verbatim, term.RDF+name) }

// predicateObjects reads "p o, o; p o" and emits its triples.
func (p *parser) predicateObjects(subject []byte) error {
	for top := len(p.stack); ; p.stack = p.stack[:top] {
		predicate, err := p.verb()
		if err != nil {
			return err
		}
		c, err := p.objects(subject, predicate)
		if err != nil || c != ';' {
			return err
		}
		for c == ';' {
			p.Pos++
			c = p.peek()
		}
		if c == '.' || c == ']' || c == '}' || c == '|' {
			return nil
		}
	}
}

// objects reads "o, o" and returns the byte that follows.
func (p *parser) objects(subject, predicate []byte) (byte, error) {
	for top := len(p.stack); p.fatal == nil; p.Pos++ {
		p.stack = p.stack[:top]
		object, _, err := p.node(anyObject, "an object")
		if err != nil {
			return 0, err
		}
		p.emit(subject, predicate, object)
		c := p.peek()
		if c == '~' || c == '{' {
			if err := p.annotations(subject, predicate, object); err != nil {
				return 0, err
			}
			c = p.peek()
		}
		if c != ',' {
			return c, nil
		}
	}
	return 0, p.fatal
}

func (p *parser) verb() ([]byte, error) {
	c := p.peek()
	if c == 'a' && p.Pos+1 < len(p.Buf) && (lex.NameChars|lex.Colon).At(p.Buf, p.Pos+1) == 0 {
		p.Pos++
		return rdfType, nil
	}
	top := len(p.stack)
	p.stack = append(p.stack, wire.IRI|wire.Verbatim)
	err := p.iri(c, "a predicate")
	return p.stack[top:], err
}

// iri pushes the text of the IRI or prefixed name that starts with c.
func (p *parser) iri(c byte, what string) error {
	switch {
	case c == '<' && !p.Has("<<"):
		return p.token((*parser).scanIRI)
	case c == ':' || lex.Letter.At(p.Buf, p.Pos) > 0:
		if err := p.token((*parser).scanName); err != errBareWord { //nolint:errorlint // never wrapped
			return err
		}
	}
	return p.expected(what)
}

// node reads a node in one of the allowed forms, pushes it, and emits the
// triples that it stands for. The slice is valid until the caller pops it.
func (p *parser) node(allowed forms, what string) (node []byte, form forms, err error) {
	top, c := len(p.stack), p.peek()
	switch form = p.formAt(c); {
	case form&allowed == 0:
		return nil, 0, p.expected(what)
	case c == '_':
		err = p.token((*parser).scanBlank)
	case c == '"' || c == '\'':
		err = p.stringLiteral()
	case form == literal:
		err = p.token((*parser).scanBare)
	case form == simple && c != '[':
		p.stack = append(p.stack, wire.IRI|wire.Verbatim)
		err = p.iri(c, what)
	default:
		form, err = p.nested(form, allowed)
	}
	return p.stack[top:], form, err
}

// formAt tells the form of the node that starts with c. It takes every '[' for [].
func (p *parser) formAt(c byte) forms {
	switch c {
	case '"', '\'', '+', '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return literal
	case '.':
		if lex.Digit.At(p.Buf, p.Pos+1) > 0 {
			return literal
		}
	case 't', 'f':
		if p.isWord("true") || p.isWord("false") {
			return literal
		}
	case '(':
		return collection
	case '<':
		if p.Has("<<(") {
			return tripleTerm
		} else if p.Has("<<") {
			return reified
		}
	}
	return simple
}

// nested reads a form that holds other nodes, and leaves only its own on the stack.
func (p *parser) nested(form, allowed forms) (_ forms, err error) {
	if p.depth++; p.depth > lex.MaxDepth {
		return 0, p.refuse(lex.ErrDepth)
	}
	switch form {
	case collection:
		err = p.collection()
	case reified:
		err = p.reified()
	case tripleTerm:
		p.Pos += len("<<(")
		if err = p.triple(0); err == nil {
			err = p.expect(")>>")
		}
	default:
		form, err = p.brackets(allowed)
	}
	p.depth--
	return form, err
}

func (p *parser) brackets(allowed forms) (forms, error) {
	p.Pos++
	node, form := p.pushUnlabelled(), simple
	if top := len(p.stack); p.peek() != ']' && allowed&propertyList != 0 {
		if err := p.predicateObjects(node); err != nil {
			return 0, err
		}
		p.stack, form = p.stack[:top], propertyList
	}
	return form, p.expect("]")
}

func (p *parser) pushUnlabelled() []byte {
	top := len(p.stack)
	p.unlabelled++
	p.scratch = p.out.Scope.AppendUnlabelled(p.scratch[:0], p.unlabelled)
	p.stack = wire.Append(p.stack, wire.Blank|wire.Verbatim, p.scratch)
	return p.stack[top:]
}

func (p *parser) collection() error {
	if p.Pos++; p.peek() == ')' {
		p.Pos++
		p.stack = append(p.stack, rdfNil...)
		return nil
	}
	cell := p.pushUnlabelled()
	top := len(p.stack) // above the head; each later cell takes the place of the last
	for p.fatal == nil {
		item, _, err := p.node(anyObject, "an object or ')'")
		if err != nil {
			return err
		}
		p.emit(cell, rdfFirst, item)
		if p.peek() == ')' {
			p.Pos++
			p.emit(cell, rdfRest, rdfNil)
			p.stack = p.stack[:top]
			return nil
		}
		next := p.pushUnlabelled()
		p.emit(cell, rdfRest, next)
		p.stack = append(p.stack[:top], next...)
		cell = p.stack[top:]
	}
	return p.fatal
}

// triple reads "s p o" and pushes it as a triple term. Its subject and object
// may also take the extra forms.
func (p *parser) triple(extra forms) error {
	p.stack = append(p.stack, wire.Triple)
	s := len(p.stack)
	if _, _, err := p.node(simple|extra, "a subject"); err != nil {
		return err
	}
	v := len(p.stack)
	verb, err := p.verb()
	if err != nil {
		return err
	}
	p.stack = append(p.stack[:v], verb...)
	o := len(p.stack)
	if _, _, err := p.node(simple|literal|tripleTerm|extra, "an object"); err != nil {
		return err
	}
	p.endTriple(s, v, o)
	return nil
}

// endTriple clears the hints that the parts of a triple term must not carry.
func (p *parser) endTriple(s, v, o int) {
	for _, at := range [...]int{s, v, o} {
		p.stack[at] &^= wire.Verbatim
	}
}

// checkDepth refuses to wrap an object in a triple term if it is as deep as one may be.
func (p *parser) checkDepth(triple []byte) error {
	depth := 0
	for i := 0; triple[i] == wire.Triple; depth++ {
		i = wire.Skip(triple, wire.Skip(triple, i+1))
	}
	if depth > lex.MaxDepth {
		return p.refuse(lex.ErrDepth)
	}
	return nil
}

func (p *parser) reified() error {
	p.Pos += len("<<")
	top := len(p.stack)
	if err := p.triple(reified); err != nil {
		return err
	}
	reifier, err := p.reify(p.stack[top:])
	if err != nil {
		return err
	}
	p.stack = append(p.stack[:top], reifier...)
	return p.expect(">>")
}

// reify reads an optional "~ name", pushes that node or a new one, and emits
// that it reifies the triple term.
func (p *parser) reify(triple []byte) (reifier []byte, err error) {
	named := false
	if p.peek() == '~' {
		p.Pos++
		c := p.peek()
		named = c == '<' || c == '_' || c == '[' || c == ':' || lex.Letter.At(p.Buf, p.Pos) > 0
	}
	if !named {
		reifier = p.pushUnlabelled()
	} else if reifier, _, err = p.node(simple, "a reifier"); err != nil {
		return nil, err
	}
	p.emit(reifier, rdfReifies, triple)
	return reifier, nil
}

// annotations reads the "~ name" and "{| p o |}" that follow a triple.
func (p *parser) annotations(subject, predicate, object []byte) error {
	if p.depth++; p.depth > lex.MaxDepth {
		return p.refuse(lex.ErrDepth)
	}
	s := len(p.stack) + 1
	p.stack = append(append(append(append(p.stack, wire.Triple), subject...), predicate...), object...)
	p.endTriple(s, s+len(subject), s+len(subject)+len(predicate))
	triple := p.stack[s-1:]
	if err := p.checkDepth(triple); err != nil {
		return err
	}
	for top := len(p.stack); p.peek() == '~' || p.Has("{|"); p.stack = p.stack[:top] {
		reifier, err := p.reify(triple)
		if err == nil && p.peek() == '{' && p.Take("{|") {
			if err = p.predicateObjects(reifier); err == nil {
				err = p.expect("|}")
			}
		}
		if err = cmp.Or(err, p.fatal); err != nil {
			return err
		}
	}
	p.depth--
	return nil
}

func (p *parser) stringLiteral() error {
	top := len(p.stack)
	if err := p.token((*parser).scanString); err != nil {
		return err
	}
	suffix, tag := len(p.stack), byte(wire.String)
	switch c := p.peek(); {
	case c == '@':
		if err := p.token((*parser).scanLanguage); err != nil {
			return err
		}
		last := len(p.stack) - 1
		tag, p.stack = wire.Lang|p.stack[last], p.stack[:last]
	case c == '^' && p.Take("^^"):
		err := p.iri(p.peek(), "a datatype IRI")
		if err != nil {
			return err
		}
		datatype, _ := wire.Text(p.stack, suffix)
		if tag, err = lex.DatatypeTag(datatype); err != nil {
			return err
		}
		if tag == wire.String {
			p.stack = p.stack[:suffix]
		}
	}
	p.stack[top] = p.stack[top]&wire.Verbatim | wire.Checked | tag
	return nil
}
