package freetext

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// MaxDepth is the deepest nesting of parentheses and NOTs that a query may have.
const MaxDepth = 100

// Parse reads a query:
//
//	or   = and { (OR | "|" | "||") and }
//	and  = not { [AND | "&" | "&&"] not }
//	not  = (NOT | "!") not | "(" or ")" | term
//	term = word | word* | *word | "several words"
//
// Keywords and terms may be in any letter case. A term that t splits into several
// tokens is a phrase. Parse also returns the terms that hold no token, such as
// stop words; they match nothing.
func (t Tokenizer) Parse(text string) (q *Query, ignored []string, err error) {
	p := parser{tokenizer: t}
	if p.items, err = lex(text); err != nil {
		return nil, nil, err
	}
	if q, err = p.list(Or, 0); err == nil && len(p.items) > 0 {
		err = errors.New("a ) has no (")
	}
	return q, p.ignored, err
}

// lex returns the query's terms, and its operators in their one-character forms.
func lex(text string) ([]string, error) {
	keywords := map[string]string{"AND": "&", "&&": "&", "OR": "|", "||": "|", "NOT": "!"}
	var items []string
	for text = strings.TrimSpace(text); text != ""; {
		n := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`()&|"`, r) })
		switch {
		case text[0] == '"':
			if n = strings.IndexByte(text[1:], '"') + 2; n == 1 {
				return nil, errors.New("a quote is not closed")
			}
		case strings.HasPrefix(text, "&&"), strings.HasPrefix(text, "||"):
			n = 2
		case n == 0, text[0] == '!':
			n = 1
		case n < 0:
			n = len(text)
		}
		item := text[:n]
		if op, ok := keywords[strings.ToUpper(item)]; ok {
			item = op
		}
		items, text = append(items, item), strings.TrimSpace(text[n:])
	}
	return items, nil
}

type parser struct {
	tokenizer Tokenizer
	items     []string
	ignored   []string
}

func (p *parser) at(item string) bool { return len(p.items) > 0 && p.items[0] == item }

func (p *parser) take(item string) bool {
	if !p.at(item) {
		return false
	}
	p.items = p.items[1:]
	return true
}

// list parses the operands of op, which is Or or And.
func (p *parser) list(op Op, depth int) (*Query, error) {
	q := &Query{Op: op}
	for more := true; more; {
		var child *Query
		var err error
		if op == Or {
			child, err = p.list(And, depth)
			more = p.take("|")
		} else {
			child, err = p.operand(depth)
			more = p.take("&") || len(p.items) > 0 && !p.at("|") && !p.at(")")
		}
		if err != nil {
			return nil, err
		}
		q.Children = append(q.Children, child)
	}
	if len(q.Children) == 1 {
		return q.Children[0], nil
	}
	return q, nil
}

func (p *parser) operand(depth int) (*Query, error) {
	switch {
	case depth > MaxDepth:
		return nil, fmt.Errorf("it is nested more than %d deep", MaxDepth)
	case len(p.items) == 0:
		return nil, errors.New("a word is missing at the end")
	case p.at("&"), p.at("|"), p.at(")"):
		return nil, fmt.Errorf("a word is missing before %s", p.items[0])
	case p.take("!"):
		child, err := p.operand(depth + 1)
		return &Query{Op: Not, Children: []*Query{child}}, err
	case p.take("("):
		q, err := p.list(Or, depth+1)
		if err == nil && !p.take(")") {
			err = errors.New("a ( is not closed")
		}
		return q, err
	}
	item := p.items[0]
	p.items = p.items[1:]
	return p.term(item)
}

func (p *parser) term(item string) (*Query, error) {
	if item[0] != '"' && strings.Contains(item, "*") {
		stem := strings.Trim(item, "*")
		if stem == "" || strings.Count(item, "*") > 1 || stem == item {
			return nil, fmt.Errorf("%s: a word may have one *, at its start or its end", item)
		}
		q := &Query{Op: Prefix, Tokens: [][]byte{bytes.ToLower([]byte(stem))}}
		if item[0] == '*' {
			q.Op = Suffix
		}
		return q, nil
	}
	tokens := slices.Collect(p.tokenizer.Tokens([]byte(strings.Trim(item, `"`))))
	if len(tokens) == 0 {
		p.ignored = append(p.ignored, item)
	}
	return &Query{Op: Phrase, Tokens: tokens}, nil
}
