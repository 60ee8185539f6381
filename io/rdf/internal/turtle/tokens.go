package turtle

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

var errBareWord = errors.New("not a prefixed name")

// peek skips white space and comments, and returns the next byte, with
// lex.Lookahead bytes buffered. It returns 0 at the end of the input or after a
// fatal error.
func (p *parser) peek() byte {
	b, i := p.Buf, p.Pos
	for ; i+lex.Lookahead < len(b); i++ {
		if c := b[i]; !lex.IsSpace(c) {
			if c == '#' {
				break
			}
			p.Pos = i
			return c
		}
	}
	p.Pos = i
	return p.skipSpace(false)
}

// skipSpace is peek's general case. With drop, it lets go of what it skips.
func (p *parser) skipSpace(drop bool) byte {
	for inComment := false; ; p.Pos++ {
		if drop {
			p.Mark = p.Pos
		}
		if p.Pos+lex.Lookahead >= len(p.Buf) && !p.need(lex.Lookahead+1) {
			return 0
		}
		switch c := p.Buf[p.Pos]; {
		case c == '\n' || c == '\r':
			inComment = false
		case c == '#':
			inComment = true
		case !inComment && c != ' ' && c != '\t':
			return c
		}
	}
}

// need buffers n bytes if the input has them, and reports whether it has any.
func (p *parser) need(n int) bool {
	if p.fatal == nil {
		p.fatal = p.Need(n)
	}
	return p.fatal == nil && p.Pos < len(p.Buf)
}

// skipBetweenStatements reports whether there is another statement.
func (p *parser) skipBetweenStatements() bool {
	for p.skipSpace(true) == parse.BOM[0] && p.Take(parse.BOM) {
	}
	return p.fatal == nil && p.Pos < len(p.Buf)
}

func (p *parser) expect(s string) error {
	if p.peek(); !p.Take(s) {
		return p.expected("'" + s + "'")
	}
	return nil
}

func (p *parser) expected(what string) error {
	b := p.Buf[p.Pos:]
	b = b[:min(len(b), lex.Lookahead)]
	found := lex.Found(b, 0)
	if n := (lex.NameChars | lex.Colon).Span(b, 0); n > 1 {
		found = lex.Quote(b[:n])
	}
	if p.Has("{") && !p.trig || p.Has("=") || p.Has("?") {
		found += " (of N3, only the part that is also Turtle can be read)"
	}
	return fmt.Errorf("expected %s, found %s", what, found)
}

// refuse fails on input past a limit, which is not skipped.
func (p *parser) refuse(err error) error {
	p.fatal = &parse.Error{Line: p.Line(p.Pos), Err: err}
	return p.fatal
}

// isWord reports whether word stands alone at Pos, and does not start a prefixed name.
func (p *parser) isWord(word string) bool {
	if !p.Has(word) {
		return false
	}
	for {
		end := lex.NameChars.Span(p.Buf, p.Pos)
		if len(p.Buf)-end > lex.Lookahead || p.EOF || !p.need(len(p.Buf)-p.Pos+1) {
			end = lex.NameChars.Span(p.Buf, p.Pos)
			isPrefix := end < len(p.Buf) && p.Buf[end] == ':' && p.Buf[end-1] != '.'
			after := p.Pos + len(word)
			return !isPrefix && (end == after || p.Buf[after] == '.')
		}
	}
}

// token runs a scanner at Pos. Scanners see only the buffer, so one that stops
// near its end is run again on more input.
func (p *parser) token(scan func(p *parser, b []byte, i int) (int, error)) error {
	for top := len(p.stack); ; p.stack = p.stack[:top] {
		end, err := scan(p, p.Buf, p.Pos)
		seen := end
		for seen < len(p.Buf) && p.Buf[seen] == '.' { // dots may turn out to be inside a name
			seen++
		}
		if len(p.Buf)-seen > lex.Lookahead || p.EOF {
			if err == nil {
				p.Pos = end
			} else if end < len(p.Buf) && err != errBareWord { //nolint:errorlint // never wrapped
				p.errAt = end - p.Pos
			}
			return err
		}
		if !p.need(len(p.Buf) - p.Pos + 1) {
			return cmp.Or(p.fatal, io.ErrUnexpectedEOF)
		}
	}
}

// scanIRI pushes the text of an IRI in angle brackets.
func (p *parser) scanIRI(b []byte, i int) (int, error) {
	iri, end, err := p.lex.IRI(b, i)
	if err == nil && !lex.IsAbsolute(iri) {
		p.scratch = p.base.Append(p.scratch[:0], wire.Str(iri))
		if iri = p.scratch; !lex.IsAbsolute(iri) {
			err = parse.WithBaseHint(lex.Relative(iri))
		}
	}
	p.stack = wire.AppendText(p.stack, iri)
	return end, err
}

// prefixEnd returns the index of the colon that ends the prefix at b[i].
func prefixEnd(b []byte, i int) (end int, ok bool) {
	end = lex.NameChars.Span(b, i)
	return end, end < len(b) && b[end] == ':' && (end == i || b[end-1] != '.')
}

// scanPrefix pushes the bare name that a prefix directive declares.
func (p *parser) scanPrefix(b []byte, i int) (int, error) {
	end, ok := prefixEnd(b, i)
	if !ok || !lex.IsPrefix(wire.Str(b[i:end])) {
		return end, errors.New("expected a prefix that starts with a letter and ends in ':'")
	}
	p.stack = append(p.stack, b[i:end]...)
	return end + 1, nil
}

// scanName pushes the text of the IRI that a prefixed name stands for.
func (p *parser) scanName(b []byte, i int) (int, error) {
	colon, ok := prefixEnd(b, i)
	if !ok {
		return colon, errBareWord
	}
	slot := &p.recent[(int(b[i])+colon-i)%len(p.recent)]
	if *slot == nil || (*slot).Name != string(b[i:colon]) {
		if *slot = p.prefixes[string(b[i:colon])]; *slot == nil {
			return colon, fmt.Errorf("prefix %s is not declared", lex.Quote(b[i:colon+1]))
		}
	}
	namespace := (*slot).Namespace
	local, end, err := p.localName(b, colon+1)
	p.stack = append(append(wire.AppendLength(p.stack, len(namespace)+len(local)), namespace...), local...)
	return end, err
}

const localChars = lex.NameChars | lex.Colon

func (p *parser) localName(b []byte, start int) ([]byte, int, error) {
	if (lex.Letter|lex.Digit|lex.Underscore|lex.Colon).At(b, start) == 0 && !isLocalEscape(b, start) {
		return nil, start, nil
	}
	from, end := start, localChars.Span(b, start)
	p.scratch = p.scratch[:0]
	for ; isLocalEscape(b, end); end = localChars.Span(b, from) {
		p.scratch = append(p.scratch, b[from:end]...)
		switch {
		case b[end] == '%' && end+2 < len(b) && isHex(b[end+1]) && isHex(b[end+2]):
			p.scratch, from = append(p.scratch, b[end:end+3]...), end+3
		case b[end] == '\\' && end+1 < len(b) && strings.IndexByte(localEscapes, b[end+1]) >= 0:
			p.scratch, from = append(p.scratch, b[end+1]), end+2
		default:
			return nil, end, fmt.Errorf("bad escape %#q in a prefixed name", b[end:min(end+2, len(b))])
		}
	}
	if end = lex.TrimDots(b, from, end); from == start {
		return b[start:end], end, nil
	}
	p.scratch = append(p.scratch, b[from:end]...)
	return p.scratch, end, nil
}

const localEscapes = "_~.-!$&'()*+,;=/?#@%"

func isLocalEscape(b []byte, i int) bool { return i < len(b) && (b[i] == '%' || b[i] == '\\') }

func isHex(c byte) bool { return lex.Digit.ASCII(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func (p *parser) scanBlank(b []byte, i int) (int, error) {
	label, end, err := lex.Label(b, i)
	if p.out.Scope.Clashes(wire.Str(label)) {
		label = wire.Bytes(p.out.Scope.Labelled(wire.Str(label)).Value)
	}
	p.stack = wire.AppendHeader(p.stack, wire.Blank|wire.Verbatim, len(p.blankPrefix)+len(label))
	p.stack = append(append(p.stack, p.blankPrefix...), label...)
	return end, err
}

// scanString pushes a string in any of the four kinds of quotes.
func (p *parser) scanString(b []byte, i int) (int, error) {
	text, verbatim, end, err := p.lex.Quoted(b, i, isLong(b, i))
	tag := byte(wire.String)
	if verbatim {
		tag |= wire.Verbatim
	}
	p.stack = wire.Append(p.stack, tag, text)
	return end, err
}

func isLong(b []byte, i int) bool { return i+2 < len(b) && b[i+1] == b[i] && b[i+2] == b[i] }

// scanLanguage pushes the text of a language tag, then a byte for its direction.
func (p *parser) scanLanguage(b []byte, i int) (int, error) {
	tag, dir, end, err := lex.Language(b, i)
	p.stack = append(wire.AppendText(p.stack, tag), dir)
	return end, err
}

// scanBare pushes a number or a boolean.
func (p *parser) scanBare(b []byte, i int) (int, error) {
	end, datatype := bareLiteral(b, i)
	if datatype == "" {
		return end, fmt.Errorf("expected a digit, found %s", lex.Found(b, end))
	}
	p.stack = wire.AppendText(wire.Append(p.stack, wire.Typed|wire.Verbatim, b[i:end]), datatype)
	return end, nil
}

// bareLiteral returns the end and the datatype of the number or boolean at
// b[i]. The datatype is empty if there is neither.
func bareLiteral(b []byte, i int) (end int, datatype string) {
	for _, word := range [...]string{"true", "false"} {
		if strings.HasPrefix(wire.Str(b[i:]), word) {
			return i + len(word), term.XSD + "boolean"
		}
	}
	start := afterSign(b, i)
	if end = lex.Digit.Span(b, start); end > start {
		datatype = term.XSD + "integer"
	}
	mantissa := end
	if end < len(b) && b[end] == '.' {
		if mantissa = lex.Digit.Span(b, end+1); mantissa > end+1 {
			end, datatype = mantissa, term.XSD+"decimal"
		}
	}
	if datatype != "" && mantissa < len(b) && b[mantissa]|0x20 == 'e' {
		start = afterSign(b, mantissa+1)
		if exponent := lex.Digit.Span(b, start); exponent > start {
			return exponent, term.XSD + "double"
		}
	}
	return end, datatype
}

func afterSign(b []byte, i int) int {
	if i < len(b) && (b[i] == '+' || b[i] == '-') {
		return i + 1
	}
	return i
}
