package xmlscan

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
)

// All entity references together may expand to freeExpansion bytes, and
// expansionRatio more for each byte of the document up to them.
const (
	freeExpansion  = 10 << 20
	expansionRatio = 100
	maxEntityDepth = 32
)

var errExpansion = fmt.Errorf("entities expand to more than %d MiB plus %d times the size of the input", freeExpansion>>20, expansionRatio)

// A context is where a reference stands.
type context uint8

const (
	inText context = iota
	inValue
)

// entities are the general entities that a DOCTYPE declares.
type entities struct {
	text     map[string][]byte // nil for an external entity
	expanded int64
	depth    int
}

var predefined = map[string]byte{"lt": '<', "gt": '>', "amp": '&', "apos": '\'', "quot": '"'}

// appendReference expands the reference at b[i], which lies about offset bytes into the document.
func (e *entities) appendReference(dst, b []byte, i int, where context, offset int64) ([]byte, int, error) {
	if i+1 < len(b) && b[i+1] == '#' {
		return appendCharacter(dst, b, i)
	}
	end := nameChars.Span(b, i+1)
	if end == i+1 || end == len(b) || b[end] != ';' {
		return dst, end, errors.New("a bare '&' (write it as &amp;)")
	}
	name := b[i+1 : end]
	if c, ok := predefined[string(name)]; ok {
		return append(dst, c), end + 1, nil
	}
	text, declared := e.text[string(name)]
	switch e.expanded += int64(len(text)); {
	case !declared:
		return dst, i, fmt.Errorf("entity &%.80s; is not declared in the document", name)
	case text == nil:
		return dst, i, fmt.Errorf("entity &%.80s; is external, and external entities are never read", name)
	case e.expanded > freeExpansion+expansionRatio*offset:
		return dst, i, errExpansion
	case len(dst) > parse.MaxText:
		return dst, i, parse.ErrTooLong
	case e.depth == maxEntityDepth:
		return dst, i, fmt.Errorf("entities refer to themselves, or nest more than %d deep", maxEntityDepth)
	}
	e.depth++
	defer func() { e.depth-- }()
	for j := 0; j < len(text); {
		switch c := text[j]; {
		case c == '<':
			return dst, i, fmt.Errorf("entity &%.80s; holds markup, which is not supported", name)
		case c == '&':
			var err error
			if dst, j, err = e.appendReference(dst, text, j, where, offset); err != nil {
				return dst, i, err
			}
		case where == inValue && lex.IsSpace(c):
			dst, j = append(dst, ' '), j+1
		default:
			dst, j = append(dst, c), j+1
		}
	}
	return dst, end + 1, nil
}

// appendCharacter expands the character reference at b[i].
func appendCharacter(dst, b []byte, i int) ([]byte, int, error) {
	end := (lex.Letter | lex.Digit).Span(b, i+2)
	digits, hex := bytes.CutPrefix(b[i+2:end], []byte("x"))
	base := 10
	if hex {
		base = 16
	}
	n, err := strconv.ParseUint(string(digits), base, 31)
	r := rune(n)
	if err != nil || end == len(b) || b[end] != ';' || !utf8.ValidRune(r) || r|1 == 0xffff || r < ' ' && !lex.IsSpace(byte(r)) {
		return dst, end, fmt.Errorf("%s is not a reference to a character that XML allows", lex.Quote(b[i:end]))
	}
	return utf8.AppendRune(dst, r), end + 1, nil
}

// doctype scans a document type declaration and keeps its entities.
func (r *Reader) doctype(b []byte, i int) (_ int, err error) {
	r.entities.text = map[string][]byte{}
	if i = markupEnd(b, i, "[>"); i == len(b) {
		return i, errShort
	} else if b[i] == '>' {
		return i + 1, nil
	}
	for i++; err == nil; {
		i = skipSpace(b, i)
		rest, end := b[i:], 0
		switch {
		case bytes.HasPrefix(rest, []byte("]")):
			if i = skipSpace(b, i+1); i == len(b) || b[i] != '>' {
				return i, errors.New("expected '>' to end the DOCTYPE")
			}
			return i + 1, nil
		case bytes.HasPrefix(rest, []byte("<!--")):
			end = after(b, i+4, "-->")
		case bytes.HasPrefix(rest, []byte("<?")):
			end = after(b, i+2, "?>")
		case bytes.HasPrefix(rest, []byte("%")):
			return i, errors.New("parameter entities are not supported")
		case !bytes.HasPrefix(rest, []byte("<!")):
			return i, fmt.Errorf("expected a declaration in the DOCTYPE, found %s", lex.Found(b, i))
		default:
			if end = markupEnd(b, i, ">") + 1; end <= len(b) {
				err = r.entities.declare(b[i : end-1])
			}
		}
		if end < 0 || end > len(b) {
			return len(b), errShort
		} else if err == nil {
			i = end
		}
	}
	return i, err
}

// markupEnd returns the index of the first of the stop bytes outside quotes, or len(b).
func markupEnd(b []byte, i int, stop string) int {
	for {
		n := bytes.IndexAny(b[i:], stop+`"'`)
		if n < 0 {
			return len(b)
		}
		if i += n; b[i] != '"' && b[i] != '\'' {
			return i
		}
		if i = after(b, i+1, string(b[i])); i < 0 {
			return len(b)
		}
	}
}

// declare takes one declaration, without its '>'.
func (e *entities) declare(b []byte) error {
	if bytes.HasPrefix(b, []byte("<!ATTLIST")) && bytes.ContainsAny(b, `"'`) {
		return errors.New("default values for attributes are not supported")
	}
	b, isEntity := bytes.CutPrefix(b, []byte("<!ENTITY"))
	start := skipSpace(b, 0)
	end := nameChars.Span(b, start)
	name := string(b[start:end])
	if _, declared := e.text[name]; !isEntity || declared || name == "" { // the first declaration holds
		return nil
	}
	if b = bytes.TrimSpace(b[end:]); len(b) < 2 || b[0] != '"' && b[0] != '\'' {
		e.text[name] = nil
		return nil
	}
	literal, err := normalize(b[1 : len(b)-1])
	text := make([]byte, 0, len(literal))
	for i := 0; i < len(literal) && err == nil; {
		if bytes.HasPrefix(literal[i:], []byte("&#")) {
			text, i, err = appendCharacter(text, literal, i)
		} else {
			text, i = append(text, literal[i]), i+1
		}
	}
	e.text[name] = text
	return err
}
