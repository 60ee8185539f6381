package turtle

import (
	"bytes"
	"regexp"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
)

// A recovery says where the next statement starts after a syntax error.
type recovery uint8

const (
	afterDot   recovery = iota
	afterGraph          // a graph, in a syntax that has none
	afterLine           // PREFIX and BASE have no dot
	here                // only the dot of a directive is missing
)

// reject drops the triples of the statement that failed at Pos. If bad
// statements are being skipped, it moves to the next one and passes on the text.
func (p *parser) reject(cause error) error {
	b := &p.out.Batch
	b.Data, b.Count = b.Data[:p.doneBytes], p.doneCount
	if p.out.Positions {
		b.Lines = b.Lines[:p.doneCount]
	}
	line := p.Line(p.Pos + p.errAt)
	if p.Pos == len(p.Buf) || p.resume == here {
		line = p.lastLine()
	}
	if p.out.Skip == nil {
		return &parse.Error{Line: line, Err: cause}
	}
	for s := (skipper{parser: p, done: p.resume == here}); ; line = p.Line(p.Pos) {
		for !s.done && p.Pos-p.Mark < 2*maxPending {
			s.done = !p.need(lex.Lookahead) || s.step()
		}
		if p.fatal != nil {
			return p.fatal
		}
		text := string(bytes.TrimSpace(p.Buf[p.Mark:p.Pos]))
		p.Mark = p.Pos
		if err := p.out.Skip(&parse.Error{Line: line, Text: text, Err: cause}); err != nil || s.done {
			return err
		}
	}
}

// A skipper looks for the end of a bad statement. It knows just enough of the
// grammar not to stop at a dot inside a string, an IRI, a comment or a number,
// or inside the braces of a graph whose name was bad: those triples must not
// fall into the default graph.
type skipper struct {
	*parser
	braces int
	done   bool
}

// step moves past one token, and reports whether the statement has ended.
func (s *skipper) step() bool {
	c, next := s.Buf[s.Pos], byte('\n')
	if s.Pos+1 < len(s.Buf) {
		next = s.Buf[s.Pos+1]
	}
	switch {
	case c == '"' || c == '\'' && !s.follows(lex.NameChars):
		if isLong(s.Buf, s.Pos) {
			s.skipTo(3, string([]byte{c, c, c}), "")
		} else if c != '"' || !s.skipWrappedString() {
			s.skipTo(1, string(c), "\r\n")
		}
		return false
	case c == '<':
		s.skipTo(1, ">", "<\r\n")
		return false
	case c == '#' && !s.follows(localChars):
		for s.need(1) && s.Buf[s.Pos] != '\n' && s.Buf[s.Pos] != '\r' {
			s.Pos++
		}
		return false
	case c == '}' && s.braces == 0 && s.inGraph:
		return true
	}
	s.Pos++
	switch c {
	case '\\', '|':
		if !lex.IsSpace(next) { // an escape, or the end of an annotation
			s.Pos++
		}
	case '{':
		if next != '|' && (lex.IsSpace(next) || s.trig || s.resume == afterGraph) {
			s.braces++
		}
	case '}':
		closes := s.braces == 1 || s.braces == 0 && s.trig
		s.braces = max(0, s.braces-1)
		return closes && !s.inGraph
	case '.':
		return s.braces == 0 && (lex.IsSpace(next) || next == '#' || next == '<')
	case '\n', '\r':
		return s.resume == afterLine
	}
	return false
}

// maxWrapped is how far the end of a string with raw line breaks is sought.
const maxWrapped = 64 << 10

// afterObject matches what follows the closing quote of an object.
var afterObject = regexp.MustCompile(`^(@[\w-]+|\^\^\S+?)?[ \t]*([.;,](\s|$)|[\])}])`)

// skipWrappedString moves past a short string that holds raw line breaks, if there
// is one at Pos, so that its text is not taken for statements or braces. Unlike a
// string that was never closed, its next quote is unpaired on its own line and ends
// an object.
func (s *skipper) skipWrappedString() bool {
	s.need(maxWrapped)
	text := s.Buf[s.Pos:min(len(s.Buf), s.Pos+maxWrapped)]
	end := nextQuote(text, 1)
	if end < 0 || !bytes.ContainsAny(text[:end], "\r\n") {
		return false
	}
	rest, quotes := text[end+1:], 0
	if i := bytes.IndexAny(rest, "\r\n"); i >= 0 {
		rest = rest[:i]
	}
	for i := nextQuote(rest, 0); i >= 0; i = nextQuote(rest, i+1) {
		quotes++
	}
	if quotes%2 != 0 || !afterObject.Match(rest) {
		return false
	}
	s.Pos += end + 1
	return true
}

// nextQuote returns the position of the first unescaped double quote from i on, or -1.
func nextQuote(text []byte, i int) int {
	for ; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i
		case '\\':
			i++
		}
	}
	return -1
}

// follows reports whether the byte before Pos is in the set.
func (s *skipper) follows(set lex.Chars) bool { return s.Pos > s.Mark && set.ASCII(s.Buf[s.Pos-1]) }

// skipTo moves past the n bytes that open a token and on past its closer. If a
// stop byte or the end of the input comes first, the token was never closed,
// and only its opening is passed.
func (s *skipper) skipTo(n int, closer, stop string) {
	for i := n; s.need(i+len(closer)) && s.Pos+i < len(s.Buf); i++ {
		rest := s.Buf[s.Pos+i:]
		switch {
		case bytes.HasPrefix(rest, []byte(closer)):
			s.Pos += i + len(closer)
			return
		case bytes.IndexByte([]byte(stop), rest[0]) >= 0:
			s.Pos += n
			return
		case rest[0] == '\\' && closer != ">":
			i++
		}
	}
	s.Pos += n
}
