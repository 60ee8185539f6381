// Package visibility checks and evaluates Accumulo's column visibility
// expressions.
//
//	visibility = empty | expr
//	expr       = term { "&" term } | term { "|" term }
//	term       = bare | quoted | "(" expr ")"
//	bare       = one or more of  A-Z a-z 0-9 _ - . : /
//	quoted     = '"', one or more bytes, '"'   (inside, " and \ are written \" and \\)
//
// There is no white space and no negation. The empty expression is visible to
// everyone, and a malformed one to no one.
package visibility

import (
	"bytes"
	"fmt"
)

// MaxDepth is the deepest nesting of parentheses that an expression may have.
const MaxDepth = 200

// A SyntaxError says where an expression leaves the grammar. It does not quote
// the expression, whose labels may themselves be confidential.
type SyntaxError struct {
	Offset int // in bytes, from zero
	Cause  string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("bad visibility at character %d: %s", e.Offset+1, e.Cause)
}

// Check returns a [*SyntaxError] if expr is malformed.
func Check(expr []byte) error {
	_, err := Authorizations{}.evaluate(expr)
	return err
}

// Authorizations are the labels that a reader holds. The zero value holds none.
// They are safe for concurrent use.
type Authorizations struct {
	held map[string]bool
}

// NewAuthorizations returns the given labels, which are neither quoted nor
// escaped.
func NewAuthorizations(labels ...string) Authorizations {
	held := make(map[string]bool, len(labels))
	for _, label := range labels {
		held[label] = true
	}
	return Authorizations{held}
}

// Allow reports whether the reader may see what is labelled with expr.
func (a Authorizations) Allow(expr []byte) bool {
	if len(expr) == 0 {
		return true
	}
	visible, err := a.evaluate(expr)
	return visible && err == nil
}

func (a Authorizations) evaluate(expr []byte) (bool, error) {
	if len(expr) == 0 {
		return true, nil
	}
	p := parser{text: expr, held: a.held}
	visible, err := p.expr(0)
	if err == nil && p.pos < len(expr) {
		err = p.fail("expected & or |")
	}
	return visible, err
}

// A parser evaluates as it parses. It never short-circuits, so that a malformed
// tail is found whatever the reader holds.
type parser struct {
	text []byte
	pos  int
	held map[string]bool
}

func (p *parser) fail(cause string) error { return &SyntaxError{p.pos, cause} }

func (p *parser) at(c byte) bool { return p.pos < len(p.text) && p.text[p.pos] == c }

func (p *parser) expr(depth int) (bool, error) {
	result, err := p.term(depth)
	var op byte
	for err == nil && (p.at('&') || p.at('|')) {
		if op != 0 && !p.at(op) {
			return false, p.fail("& and | cannot be mixed without parentheses")
		}
		op = p.text[p.pos]
		p.pos++
		var next bool
		next, err = p.term(depth)
		if op == '&' {
			result = result && next
		} else {
			result = result || next
		}
	}
	return result, err
}

func (p *parser) term(depth int) (bool, error) {
	switch {
	case p.at('"'):
		return p.quoted()
	case p.at('('):
		if depth == MaxDepth {
			return false, p.fail(fmt.Sprintf("more than %d levels of parentheses", MaxDepth))
		}
		p.pos++
		result, err := p.expr(depth + 1)
		if err == nil && !p.at(')') {
			err = p.fail("expected &, | or )")
		}
		p.pos++
		return result, err
	}
	start := p.pos
	for p.pos < len(p.text) && isBare(p.text[p.pos]) {
		p.pos++
	}
	if p.pos == start {
		return false, p.fail("expected a label: letters, digits and _-.:/, or any text in double quotes")
	}
	return p.held[string(p.text[start:p.pos])], nil
}

func (p *parser) quoted() (bool, error) {
	var room [64]byte
	label := room[:0]
	for p.pos++; !p.at('"'); p.pos++ {
		if p.at('\\') {
			if p.pos++; !p.at('"') && !p.at('\\') {
				return false, p.fail(`only " and \ may follow a backslash`)
			}
		}
		if p.pos == len(p.text) {
			return false, p.fail("the quote is not closed")
		}
		label = append(label, p.text[p.pos])
	}
	if len(label) == 0 {
		return false, p.fail("the quoted label is empty")
	}
	p.pos++
	return p.held[string(label)], nil
}

func isBare(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		bytes.IndexByte([]byte("_-.:/"), c) >= 0
}
